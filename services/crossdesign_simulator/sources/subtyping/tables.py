"""Text tables as TCGA benchmarks distribute them: any common separator, and perhaps R's header, one cell short."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crossdesign.contracts.data import Layer
from crossdesign.errors import InputError


def read_layer(path: Path) -> Layer:
    """Features in rows and samples in columns. Sample names may repeat."""
    names, table = _read(path, dtype={0: str}, na_values=["", "NA", "NaN"])
    for name, (_, cells) in zip(names, table.items(), strict=True):
        if cells.dtype.kind not in "fi":
            wrong = cells[pd.to_numeric(cells, errors="coerce").isna() & cells.notna()]
            example = f", such as '{wrong.iloc[0]}' for {wrong.index[0]}" if len(wrong) else ""
            raise InputError(f"{path.name}: column '{name}' holds values that are no numbers{example}.")
    return Layer(table.to_numpy(np.float64), table.index.to_numpy(np.str_), np.array(names))


def read_sheet(path: Path) -> pd.DataFrame:
    """Cells as text, by the first column. An empty cell and ``NA`` stay apart."""
    names, table = _read(path, dtype=str)
    table = table.set_axis(names, axis="columns").loc[:, ~pd.Index(names).duplicated()]
    return table.fillna("").map(str.strip)


def _read(path: Path, **options: Any) -> tuple[list[str], pd.DataFrame]:
    try:
        # With a separator that no text has, this is the first line, also of a compressed file.
        line = pd.read_csv(path, sep="\x1f", header=None, nrows=1, quoting=3, dtype=str).iloc[0, 0]
        separator = next((one for one in "\t;," if one in line), r"\s+")
        common = {"sep": separator, "header": None, "keep_default_na": False, "skipinitialspace": True}
        header = pd.read_csv(path, nrows=1, dtype=str, **common).iloc[0].str.strip().tolist()
        table = pd.read_csv(path, skiprows=1, index_col=0, low_memory=False, **common, **options)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path.name} is no readable table with one header line: {str(error).strip()}.") from None
    if table.empty or len(header) - table.shape[1] not in (0, 1):
        raise InputError(
            f"{path.name}: its first line has {len(header)} cells, but its rows have {table.shape[1] + 1}."
        )
    table.index = table.index.fillna("").astype(str).str.strip()
    names = np.array(header[-table.shape[1] :])
    if table.loc[:, names == ""].replace("", None).notna().any(axis=None):
        raise InputError(f"{path.name} has a column without a name. Its first line must be the header, with no title.")
    return names[names != ""].tolist(), table.loc[table.index != "", names != ""]
