"""Ranks with ties, within a setting or pooled over the settings of a design. Rank 1 is best."""

import numpy as np
import pandas as pd

from crossdesign.contracts.arrays import Floats
from crossdesign.contracts.study import Pool
from crossdesign.plugins.declarations import Direction

POOLED = "(all)"
"""The ``data`` of a row that pools a design's settings."""
SIGN: dict[Direction, float] = {"higher": 1.0, "lower": -1.0, "none": np.nan}
TIE = 1e-12


def rank_range(merit: Floats) -> tuple[Floats, Floats]:
    """The best and the worst rank that each entry's ties allow, along the last axis. NaN is not ranked."""
    own, others = merit[..., :, None], merit[..., None, :]
    tied = np.isclose(own, others, rtol=TIE, atol=0)
    best = 1 + ((others > own) & ~tied).sum(axis=-1)
    unranked = np.where(np.isnan(merit), np.nan, 0.0)
    return best + unranked, best + tied.sum(axis=-1) - 1 + unranked


def pooled(estimates: pd.DataFrame, pool: Pool, direction: Direction) -> pd.DataFrame:
    """From settings x methods to ``estimate``, ``merit`` and ``wins`` per method. Wins depend on who competes."""
    known = estimates.notna().any()
    if pool.statistic == "count":
        counted = estimates < pool.below if pool.below is not None else estimates >= pool.at_least
        merits = estimates * SIGN[direction]
        wins = (counted & merits.eq(merits.max(axis=1), axis=0)).sum()
        estimate = counted.sum().where(known)
        more_is_better = SIGN[direction] * (-1 if pool.below is not None else 1)
        merit = estimate * more_is_better + (wins / (len(estimates) + 1) if pool.break_ties_by_wins else 0)
        return pd.DataFrame({"estimate": estimate, "merit": merit, "wins": wins if pool.break_ties_by_wins else np.nan})
    flipped = pool.transform == "neg_log10"
    with np.errstate(divide="ignore"):
        estimate = (-np.log10(estimates) if flipped else estimates).agg(pool.statistic)
    return pd.DataFrame(
        {"estimate": estimate, "merit": estimate * SIGN[direction] * (-1 if flipped else 1), "wins": np.nan}
    )
