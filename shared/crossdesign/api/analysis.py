"""The report for scores from another tool."""

from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crossdesign.api.result import Result, prepare_folder
from crossdesign.contracts.analysis import COLUMNS, AnalysisOptions
from crossdesign.contracts.base import validated
from crossdesign.formats.sheets import LARGEST_BYTES, read_sheet, sheet_of

if TYPE_CHECKING:
    import pandas as pd


def analyze(scores: "str | Path | pd.DataFrame", *, out: str | Path | None = None, **options: Any) -> Result:
    """Ranks, their uncertainty, the multiverse and the report, for a table with a row per score.

    ``options`` are ``methods`` (of interest), ``higher`` and ``lower`` (criteria, by which way is better),
    ``aggregate`` and ``seed``.
    """
    lists = {
        name: [value]
        for name, value in options.items()
        if name in ("methods", "higher", "lower") and isinstance(value, str)
    }
    checked = validated(AnalysisOptions, options | lists)
    if out is not None:
        prepare_folder(out)
    if isinstance(scores, str | Path):
        with Path(scores).open("rb") as file:
            names = [alias for aliases in COLUMNS.values() for alias in aliases]
            sheet = read_sheet(file.read(4 * LARGEST_BYTES + 1), Path(scores).name, names, 4 * LARGEST_BYTES)
    else:
        sheet = sheet_of(scores, "The table")
    result = Result(**entry_points(group="crossdesign.analyses")["scores"].load()(sheet, checked))
    if out is not None:
        result.write(out, sparing=scores)
    return result
