"""From scores to an estimate, its Monte Carlo standard error and a rank, per setting, method and criterion."""

import numpy as np
import pandas as pd
from scipy.special import betainc

from crossdesign.contracts.arrays import Floats
from crossdesign.contracts.jobs import FAILURES
from crossdesign.contracts.plan import Plan, PlannedCriterion
from crossdesign_aggregator.ranks import POOLED, SIGN, pooled, rank_range

SUMMARY_COLUMNS = [
    "design", "data", "method", "criterion", "estimate", "mcse", "rank", "failures", "not_applicable", "repetitions",
]  # fmt: skip


def summarise(plan: Plan, scores: pd.DataFrame) -> pd.DataFrame:
    """``estimate`` is over the runs that gave a value. ``standing``, which is ranked, counts a failure as the worst."""
    values, errors = scores["value"].to_numpy(), scores["se"].to_numpy()
    failed, inapplicable = scores["status"].isin(FAILURES).to_numpy(), (scores["status"] == "not_applicable").to_numpy()
    rows, start = [], 0
    for setting in plan.settings:
        shape = (len(setting.methods), len(setting.criteria), setting.repetitions)
        cells = slice(start, start := start + int(np.prod(shape)))
        value, error, fail, skip = (column[cells].reshape(shape) for column in (values, errors, failed, inapplicable))
        for at, criterion in enumerate(setting.criteria):
            standings = _standings(value[:, at], fail[:, at], criterion)
            ranks = np.mean(rank_range(standings * SIGN[criterion.direction]), axis=0)
            for own, method in enumerate(setting.methods):
                known = ~np.isnan(value[own, at])
                estimate, mcse = _estimate(value[own, at][known], error[own, at][known], criterion.aggregate)
                counts = fail[own, at].sum(), skip[own, at].sum(), setting.repetitions
                names = setting.design, setting.name, method.label, criterion.label
                rows.append((*names, estimate, mcse, ranks[own], *counts, standings[own]))
    summary = pd.DataFrame(rows, columns=[*SUMMARY_COLUMNS, "standing"])
    return pd.concat([summary, *_pooled_rows(plan, summary)], ignore_index=True)


def _estimate(values: Floats, errors: Floats, aggregate: str) -> tuple[float, float]:
    count = len(values)
    if count < 2:
        return (values[0], errors[0]) if count else (np.nan, np.nan)
    with np.errstate(invalid="ignore"):
        if aggregate == "mean":
            return values.mean(), values.std(ddof=1) / np.sqrt(count)
        # Maritz and Jarrett: the bootstrap's standard error of the median, without drawing.
        ordered = np.sort(values)
        weights = np.diff(betainc((count + 1) / 2, (count + 1) / 2, np.arange(count + 1) / count))
        return float(np.median(ordered)), np.sqrt(weights @ (ordered - weights @ ordered) ** 2)


def _standings(values: Floats, failed: np.ndarray, criterion: PlannedCriterion) -> Floats:
    """Per method, the aggregate with each failure scored just below the worst that any method did in this setting."""
    sign = np.nan_to_num(SIGN[criterion.direction], nan=1.0)
    merits = values * sign
    if not np.isnan(merits).all():
        worst = np.nanmin(merits)
        merits = np.where(failed, worst - 1e-9 * max(abs(worst), 1.0), merits)
    aggregate = np.mean if criterion.aggregate == "mean" else np.median
    return np.array([sign * aggregate(row[~np.isnan(row)]) if not np.isnan(row).all() else np.nan for row in merits])


def _pooled_rows(plan: Plan, summary: pd.DataFrame) -> list[pd.DataFrame]:
    criteria = {(setting.design, one.label): one for setting in plan.settings for one in setting.criteria if one.pool}
    frames = []
    for (design, label), criterion in criteria.items():
        assert criterion.pool
        rows = summary[(summary["design"] == design) & (summary["criterion"] == label)]
        shown, ranked = (
            pooled(rows.pivot(index="data", columns="method", values=column), criterion.pool, criterion.direction)
            for column in ("estimate", "standing")
        )
        frame = rows.groupby("method", sort=False)[["failures", "not_applicable", "repetitions"]].sum()
        rank = pd.Series(np.mean(rank_range(ranked["merit"].to_numpy(dtype=float)), axis=0), ranked.index)
        frame = frame.assign(estimate=shown["estimate"], standing=ranked["estimate"], rank=rank, mcse=np.nan)
        frames.append(frame.reset_index().assign(design=design, data=POOLED, criterion=label))
    return frames
