"""One method or one simulator, in this process."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from crossdesign.contracts.base import validated
from crossdesign.contracts.data import Dataset
from crossdesign.engine.invoke import invoke
from crossdesign.engine.seeds import generator
from crossdesign.errors import CrossdesignError, MethodError, NotApplicable
from crossdesign.formats.folder import read_data
from crossdesign.formats.writing import output_table, write_folder, write_table
from crossdesign.plugins import Method, Source, registry
from crossdesign.plugins.own.objects import with_files

if TYPE_CHECKING:
    import pandas as pd


def apply(
    method: Any,
    data: Any,
    *,
    params: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    seed: int = 0,
    samples: Any = None,
    group: str | None = None,
    reference: str | None = None,
) -> "pd.DataFrame":
    """Run one method on one data set: a row per feature or, for a method that clusters, per sample.

    ``data``, ``samples`` and ``group`` are those of :func:`inspect`, and fold changes are against ``reference``.
    The table's ``attrs["groups"]`` lists the groups as they were taken, the reference first, and ``attrs["notes"]``
    says what was decided or left out in reading the data.
    """
    found = registry.find(Method, str(with_files(method)))
    checked = validated(found.params, dict(params or {}), "params")
    dataset = read_data(data, samples=samples, group=group, reference=reference)
    notes = list(dataset.facts.get("reading", ()))
    try:
        with threadpool_limits(1):  # as in a study, so that both give the same digits
            output = invoke(found, dataset, checked, generator(seed, "", 0, "method", found.name))
    except NotApplicable as reason:
        hints = [note for note in notes if note.startswith("No groups") and "'group'" in str(reason)]
        raise NotApplicable(" ".join([str(reason), *hints])) from None
    except CrossdesignError:
        raise
    except Exception as error:
        raise MethodError(f"{found.name} failed: {type(error).__name__}: {error}") from error
    table = output_table(output, dataset)
    table.attrs["notes"] = notes
    if found.groups:
        table.attrs["groups"] = dataset.groups.levels.tolist()
    if out is not None:
        write_table(table, Path(out))
    return table


def simulate(
    source: Any, *, params: Mapping[str, Any] | None = None, out: str | Path | None = None, seed: int = 0
) -> Dataset:
    """Make one data set, and write it to the folder ``out`` if that is given."""
    found = registry.find(Source, str(with_files(source, "source")))
    checked = validated(found.params, dict(params or {}), "params")
    data: Dataset = found.function(checked, generator(seed, "", 0, "source", found.name))
    if out is not None:
        write_folder(data, Path(out))
    return data
