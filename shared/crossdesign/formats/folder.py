"""A data folder: one table per omics layer, a sample sheet, and optionally a feature table."""

from pathlib import Path

import numpy as np
import pandas as pd

from crossdesign.contracts.arrays import Array
from crossdesign.contracts.data import Dataset, Layer

LAYERS = ("counts", "expression", "methylation", "mirna")


def _column(name: str, cells: pd.Series) -> Array:
    text: Array = cells.to_numpy(dtype=np.str_)
    if name == "group":
        return text
    try:
        numbers = np.where(np.isin(text, ("", "NA")), "nan", text).astype(np.float64)
    except ValueError:
        return text
    return numbers == 1 if name.startswith("is_") else numbers


def read_folder(folder: str | Path) -> Dataset:
    def read(name: str) -> pd.DataFrame | None:
        files = sorted(Path(folder).glob(f"{name}.tsv*"))
        return pd.read_csv(files[0], sep="\t", dtype=str, keep_default_na=False, index_col=0) if files else None

    sheet, features = read("samples"), read("features")
    assert sheet is not None
    layers = {}
    for name in LAYERS:
        if (table := read(name)) is not None:
            table = table[[sample for sample in sheet.index if sample in table]]
            known = (
                {} if features is None else features[features["layer"] == name].loc[table.index].drop(columns="layer")
            )
            columns = {key: _column(key, cells) for key, cells in known.items()}
            layers[name] = Layer(
                table.replace("NA", "nan").to_numpy(dtype=np.float64), table.index, table.columns, columns
            )
    return Dataset(layers, sheet.index, {key: _column(key, cells) for key, cells in sheet.items()})
