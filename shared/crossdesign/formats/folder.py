"""A data folder: one table per omics layer, a sample sheet, and optionally a feature table."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from crossdesign.contracts.arrays import Array
from crossdesign.contracts.data import Dataset, Layer
from crossdesign.errors import InputError

LAYERS = ("counts", "expression", "methylation", "mirna")


def _column(name: str, cells: pd.Series) -> Array:
    text: Array = cells.to_numpy(dtype=np.str_)
    if name == "group":
        return text
    try:
        numbers = np.where(np.isin(text, ("", "NA")), "nan", text).astype(np.float64)
    except ValueError:
        return text
    return numbers == 1 if name.startswith("is_") or name == "pathway_perturbed" else numbers


def _read(folder: Path, name: str) -> pd.DataFrame | None:
    files = sorted(folder.glob(f"{name}.tsv*"))
    return pd.read_csv(files[0], sep="\t", dtype=str, keep_default_na=False, index_col=0) if files else None


def read_folder(path: str | Path, *, group: str | None = None, reference: str | None = None) -> Dataset:
    """``group`` names the sample column that holds the groups, and ``reference`` the group to compare with."""
    folder = Path(path)
    sheet, features = _read(folder, "samples"), _read(folder, "features")
    if sheet is None:
        raise InputError(f"{folder} has no samples.tsv.")
    layers = {}
    for name in LAYERS:
        if (table := _read(folder, name)) is not None:
            if strangers := [sample for sample in table if sample not in sheet.index]:
                raise InputError(f"The sample '{strangers[0]}' of layer '{name}' is not in samples.tsv.")
            table = table[[sample for sample in sheet.index if sample in table]]
            layers[name] = Layer(table.replace("NA", "nan").to_numpy(dtype=np.float64), table.index, table.columns)
            if features is not None:
                known = features[features["layer"] == name].loc[table.index].drop(columns="layer")
                layers[name] = replace(layers[name], columns={key: _column(key, one) for key, one in known.items()})
    if group:
        sheet["group"] = sheet[group]
    return Dataset(layers, sheet.index, {key: _column(key, cells) for key, cells in sheet.items()}, reference=reference)
