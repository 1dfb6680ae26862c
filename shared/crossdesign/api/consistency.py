"""Checking whether one method agrees with itself on the user's data."""

from collections.abc import Mapping
from typing import Any

from crossdesign.api.result import Result
from crossdesign.api.studies import run
from crossdesign.errors import InputError
from crossdesign.plugins import Method, registry
from crossdesign.tasks import TASKS, OutputKind

RESTARTS = 20
_BESIDE: dict[OutputKind, tuple[str, ...]] = {
    "ranking": ("n_selected", "selection_frequency"),
    "clustering": ("n_clusters",),
    "fit": ("n_clusters", "n_selected", "selection_frequency"),
}


def consistency(
    method: str,
    data: Any,
    *,
    restarts: int | None = None,
    params: Mapping[str, Any] | None = None,
    **options: Any,
) -> Result:
    """Run ``method`` on one data set ``restarts`` times (20 by default), and compare all pairs of the results.

    ``result.table("consistency")`` has the mean agreement with its standard error. ``data`` and the other options, such
    as ``samples``, ``group`` and ``reference``, are those of :func:`run`.
    """
    return run(consistency_design(method, params), data=[data], restarts=checked_restarts(restarts), **options)


def checked_restarts(restarts: int | None) -> int | None:
    if restarts is not None and restarts < 2:
        raise InputError(f"Consistency needs at least 2 restarts; got {restarts}.")
    return restarts


def consistency_design(method: str, params: Mapping[str, Any] | None) -> dict[str, Any]:
    task = registry.find(Method, method).task
    return {
        "name": "consistency",
        "task": task,
        "restarts": RESTARTS,
        "data": [{"source": "user"}],
        "methods": [{"use": method, "params": dict(params or {})}],
        "criteria": ["consistency", *({"use": name, "primary": False} for name in _BESIDE[TASKS[task].output])],
    }
