"""One of our methods beside its original in R, on the user's data."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crossdesign.api.single import apply
from crossdesign.errors import InputError, unknown
from crossdesign.formats.writing import write_table
from crossdesign.plugins import Method, registry
from crossdesign.plugins.own.r_packages import PREFIX
from crossdesign.plugins.own.routine import Adapter

LEVEL = 0.05
_KEYS = ("feature", "layer", "sample")


def compare(
    method: str,
    data: Any,
    *,
    against: str | None = None,
    params: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """How far a method's result lies from that of its R original, or of the method ``against``: a row per quantity.

    ``out`` gets both results side by side, and ``attrs`` has the two ``methods`` and the other's ``libraries``.
    The remaining options are those of :func:`crossdesign.apply`.
    """
    originals = {name.removeprefix(PREFIX): name for name in registry.installed(Method) if name.startswith(PREFIX)}
    if not against and method not in originals:
        raise InputError(f"There is {unknown('R original of', method, originals)} Name another method with --against.")
    against = against or originals[method]
    other = registry.find(Method, against)
    libraries = (other.run.routine.code() if isinstance(other.run, Adapter) else registry.code_of(other)).libraries
    theirs, ours = (apply(name, data, params=params, **options) for name in (against, method))
    shared = [name for name in ours if name in theirs and name not in _KEYS]
    if not shared:
        raise InputError(f"{method} and {against} give no quantity in common.")
    rows = [{"quantity": name, **_agreement(name, ours[name], theirs[name])} for name in shared]
    if "adjusted_p_value" in shared:
        calls = (table["adjusted_p_value"] <= LEVEL for table in (ours, theirs))
        rows.append({"quantity": f"called at {LEVEL:g}", **_agreement("selected", *calls)})
    if out is not None:
        beside = theirs.drop(columns=list(_KEYS), errors="ignore").add_prefix(f"{Path(against).stem}:")
        write_table(ours.join(beside), Path(out))
    table = pd.DataFrame(rows)
    table.attrs = ours.attrs | {"methods": (method, against), "libraries": libraries}
    return table


def _agreement(name: str, ours: pd.Series, theirs: pd.Series) -> dict[str, Any]:
    if name == "cluster":
        from sklearn.metrics import adjusted_rand_score

        return {"compared": len(ours), "adjusted_rand_index": adjusted_rand_score(ours, theirs)}
    if name == "selected" or ours.dtype.kind != "f":
        return {"compared": len(ours), "in_one_only": int((ours != theirs).sum())}
    both = ours.notna() & theirs.notna()
    first, second = ours[both], theirs[both]
    difference = (first - second).abs().mask(first == second, 0)
    relative = (difference / np.maximum(first.abs(), second.abs())).mask(first == second, 0)
    return {
        "compared": int(both.sum()),
        "in_one_only": int((ours.isna() != theirs.isna()).sum()),
        "largest_difference": difference.max(),
        "median_relative": relative.median(),
        "rank_correlation": first.rank().corr(second.rank()),
    }
