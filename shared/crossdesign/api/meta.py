"""Meta-regression of reported accuracies."""

import json
from collections.abc import Callable
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from crossdesign.api.result import Result, prepare_folder
from crossdesign.contracts.base import validated
from crossdesign.contracts.meta import MetaLimits, MetaOptions
from crossdesign.errors import InputError
from crossdesign.formats.sheets import LARGEST_BYTES, Sheet, read_sheet, sheet_of

if TYPE_CHECKING:
    import pandas as pd

SUMMARY = "meta.json"


def meta(
    table: "str | Path | pd.DataFrame", *, out: str | Path | None = None, server: str | None = None, **options: Any
) -> Result:
    """Which factors drive the accuracies in ``table``, a file or DataFrame with a row per reported model?

    ``options`` are the fields of ``crossdesign.contracts.meta.MetaOptions``, such as ``study="paper"`` or
    ``ignore=["year"]``. The result has the tables ``coefficients``, ``single_factor``, ``elimination``,
    ``explained_variation`` and ``jackknife``; its ``findings`` end with all that was flagged.
    """
    for name in ("forced", "factors", "ignore", "categorical", "by"):
        if isinstance(options.get(name), str):
            options[name] = [options[name]]
    checked = validated(MetaOptions, options)
    if out is not None:
        prepare_folder(out)
    if isinstance(table, str | Path):
        with Path(table).open("rb") as file:
            raw, name = file.read(LARGEST_BYTES + 1), Path(table).name
        result = _remote(server, raw, name, checked) if server else meta_of_file(raw, name, checked, MetaLimits())
    elif not hasattr(table, "columns"):
        raise InputError(f"The table must be a path or a pandas DataFrame, not {type(table).__name__}.")
    elif server:
        named_index = any(level is not None and level not in table.columns for level in table.index.names)
        result = _remote(server, table.to_csv(index=named_index).encode(), "The table", checked)
    else:
        result = _local(sheet_of(table, "The table"), checked, MetaLimits())
    if out is not None:
        result.write(out, sparing=table)
    return result


def meta_of_file(raw: bytes, name: str, options: MetaOptions, limits: MetaLimits) -> Result:
    expected = (options.study, options.correct, options.incorrect, options.accuracy, options.n)
    return _local(read_sheet(raw, name, expected, limits.megabytes << 20), options, limits)


def _local(sheet: Sheet, options: MetaOptions, limits: MetaLimits) -> Result:
    analyse: Callable[..., dict[str, bytes]] = entry_points(group="crossdesign.analyses")["meta"].load()
    with threadpool_limits(1):
        return _result(analyse(sheet, options, limits))


def _remote(server: str, raw: bytes, name: str, options: MetaOptions) -> Result:
    from crossdesign.api.client import Client, unzipped

    query = options.model_dump(exclude_defaults=True) | {"name": name}
    if options.forced == []:
        query["forced"] = ["none"]
    return _result(unzipped(Client(server).request("POST", "/meta", params=query, content=raw)))


def _result(files: dict[str, bytes]) -> Result:
    summary = json.loads(files[SUMMARY])
    return Result(files, [*summary["findings"], *summary["flags"]])
