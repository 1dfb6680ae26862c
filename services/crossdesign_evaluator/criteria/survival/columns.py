"""Survival and clinical columns as numbers."""

import numpy as np

from crossdesign.contracts.arrays import Array, Bools, Floats
from crossdesign.contracts.data import Dataset, is_missing
from crossdesign.errors import NotApplicable

EVENT_WORDS = {"true": 1, "yes": 1, "dead": 1, "deceased": 1, "false": 0, "no": 0, "alive": 0, "living": 0}


def survival(data: Dataset) -> tuple[Floats, Floats]:
    """Time and event (1 for a death, 0 for censoring), with NaN where one is missing."""
    times, events = data.column("time"), data.column("event")
    time, event = numbers(times), numbers(events, EVENT_WORDS)
    for name, wanted, column, valid in (
        ("time", "a number", times, np.isfinite(time)),
        ("event", "1 for a death and 0 for censoring", events, np.isin(event, (0, 1))),
    ):
        if (wrong := ~valid & ~is_blank(column)).any():
            raise NotApplicable(f"needs '{name}' to be {wanted}, but {data.samples[wrong][0]} has '{column[wrong][0]}'")
    return time, event


def is_blank(column: Array) -> Bools:
    """Missing, or one of TCGA's notes in square brackets, such as ``[Not Available]``."""
    return is_missing(column) | (np.strings.startswith(column, "[") if column.dtype.kind == "U" else False)


def numbers(column: Array, words: dict[str, int] | None = None) -> Floats:
    """NaN for text that is neither a number nor one of ``words``."""

    def number(text: str) -> float:
        try:
            return float(text)
        except ValueError:
            return (words or {}).get(text.lower(), np.nan)

    return np.array([number(text) for text in column]) if column.dtype.kind == "U" else column.astype(np.float64)
