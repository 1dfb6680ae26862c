"""Declaring and finding plugins. Nothing here imports numeric code."""

from crossdesign.plugins.declarations import (
    Criterion,
    DataPath,
    Method,
    Params,
    Reference,
    Resampler,
    Section,
    Source,
    Step,
    original_bug,
)

__all__ = [
    "Criterion",
    "DataPath",
    "Method",
    "Params",
    "Reference",
    "Resampler",
    "Section",
    "Source",
    "Step",
    "original_bug",
]
