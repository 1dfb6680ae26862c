"""Writing tables and data folders. Text stays text when a spreadsheet opens them."""

from pathlib import Path

import numpy as np
import pandas as pd

from crossdesign.contracts.data import Dataset
from crossdesign.contracts.outputs import Clustering, Fit, Output, Ranking
from crossdesign.errors import InputError
from crossdesign.formats.sheets import FORMULA
from crossdesign.store.backends import write_atomically


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def table_bytes(frame: pd.DataFrame, separator: str = ",") -> bytes:
    """CSV or TSV. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = frame.rename(columns=_inert)
    for at, (_, column) in enumerate(frame.items()):
        if column.dtype.kind in "OU":
            changed = {cell: _inert(cell) for cell in pd.unique(column) if _inert(cell) is not cell}
            if changed:
                safe.isetitem(at, column.astype(object).replace(changed))
    text: str = safe.to_csv(sep=separator, index=False, lineterminator="\n", na_rep="" if separator == "," else "NA")
    return text.encode()


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Parquet for ``.parquet``, commas for ``.csv``, else tabs."""
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        write_atomically(path, [frame.to_parquet(index=False)])
    else:
        write_atomically(path, [table_bytes(frame, "," if suffix == ".csv" else "\t")])


def output_table(output: Output, data: Dataset) -> pd.DataFrame:
    """A method's output with a row per feature or, for a method that clusters, per sample."""
    if isinstance(output, Clustering) or (isinstance(output, Fit) and output.labels is not None):
        assert output.labels is not None
        return pd.DataFrame({"sample": data.samples, "cluster": np.unique(output.labels, return_inverse=True)[1] + 1})
    layers = data.layers.values()
    columns = {"feature": np.concatenate([layer.features for layer in layers])}
    if len(layers) > 1:
        columns["layer"] = np.repeat(list(data.layers), [len(layer.features) for layer in layers])
    if isinstance(output, Ranking):
        known = {
            "log2_fold_change": output.log2_fold_change,
            "statistic": output.statistic,
            "p_value": output.p_value,
            "adjusted_p_value": output.adjusted,
            "score": output.score,
            "selected": output.selected,
        }
    elif isinstance(output, Fit) and output.selected is not None:
        single = output.coefficients is not None and output.coefficients.shape == output.selected.shape
        known = {"statistic": output.coefficients if single else None, "selected": output.selected}
    else:
        return pd.DataFrame({"sample": data.samples, "fitted": getattr(output, "fitted", None)})
    return _with_flags_as_digits(pd.DataFrame(columns | {name: one for name, one in known.items() if one is not None}))


def _with_flags_as_digits(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype(dict.fromkeys(frame.select_dtypes(bool), int))


def write_folder(data: Dataset, folder: Path, layer_suffix: str = ".tsv") -> None:
    """A data folder that ``read_folder`` reads back. A folder that already holds other files is left alone."""
    marker = folder / ".simulated"
    if folder.is_dir() and any(folder.iterdir()):
        if not marker.exists():
            raise InputError(f"{folder} already holds files; name a new or empty folder.")
        for name in marker.read_text().split():
            (folder / Path(name).name).unlink(missing_ok=True)
    tables = {"samples": pd.DataFrame({"sample": data.samples, **data.columns})}
    for name, layer in data.layers.items():
        whole = np.array_equal(layer.values, np.round(layer.values)) and np.abs(layer.values).max() < 2**53
        tables[name] = pd.DataFrame(layer.values.astype(np.int64) if whole else layer.values, columns=layer.samples)
        tables[name].insert(0, "feature", layer.features, allow_duplicates=True)
    if any(layer.columns for layer in data.layers.values()):
        known = [{"feature": one.features, "layer": name, **one.columns} for name, one in data.layers.items()]
        tables["features"] = pd.concat([_with_flags_as_digits(pd.DataFrame(columns)) for columns in known])
    files = {name: name + (layer_suffix if name in data.layers else ".tsv") for name in tables}
    write_atomically(marker, ["".join(f"{name}\n" for name in files.values()).encode()])
    for name, table in tables.items():
        write_table(_with_flags_as_digits(table), folder / files[name])
