"""From scores to an estimate, its uncertainty and a rank, per setting, method and criterion."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from crossdesign.contracts.arrays import Array, Floats
from crossdesign_aggregator import uncertainty
from crossdesign_aggregator.cubes import Cube, Shelf
from crossdesign_aggregator.ranks import POOLED, SIGN, allowing_gaps, pool_over_settings, ranks, win_shares

SUMMARY_COLUMNS = [
    "design", "data", "method", "criterion", "estimate", "mcse", "rank", "failures", "not_applicable", "repetitions",
    "low", "high", "rank_low", "rank_high", "chance_best", "clear_winner",
]  # fmt: skip


def summarise(cubes: Sequence[Cube], shelves: Sequence[Shelf]) -> pd.DataFrame:
    """``estimate`` is over the runs that gave a value; ``rank`` counts a failure as the worst value."""
    parts = [*map(_setting_rows, cubes), *(_pooled_rows(shelf) for shelf in shelves if shelf.criterion.pool)]
    return _table(parts)[SUMMARY_COLUMNS]


def _table(parts: Sequence[dict[str, Any]]) -> pd.DataFrame:
    """Each part's columns are broadcast against each other."""
    flat = [dict(zip(part, map(np.ravel, np.broadcast_arrays(*part.values())), strict=True)) for part in parts]
    return pd.DataFrame({name: np.concatenate([part[name] for part in flat]) for name in flat[0]})


def _names(cube: Cube) -> dict[str, Array]:
    names = {
        "design": cube.setting.design,
        "data": cube.setting.name,
        "method": list(cube.methods),
        "criterion": [[label] for label in cube.criteria],
    }
    return {key: np.array(value, dtype=object) for key, value in names.items()}


def rank_uncertainty(draws: Floats, known: bool) -> dict[str, Floats]:
    """From merits as observed and in bootstrap draws: the rank, its 95% interval, and the chance of being best."""
    rank = ranks(draws[0])
    if not known:
        return {"rank": rank, **dict.fromkeys(("rank_low", "rank_high", "chance_best"), rank + np.nan)}
    low, high = uncertainty.interval(ranks(draws[1:]))
    with allowing_gaps():
        return {
            "rank": rank,
            "rank_low": low,
            "rank_high": high,
            "chance_best": np.nanmean(win_shares(draws[1:]), axis=0),
        }


def _setting_rows(cube: Cube) -> dict[str, Any]:
    names, (estimate, mcse, low, high) = _names(cube), cube.estimates
    return {
        **names,
        "estimate": estimate,
        "mcse": mcse,
        "low": low,
        "high": high,
        **rank_uncertainty(cube.draws, cube.setting.repetitions > 1),
        "clear_winner": names["method"] == np.array(cube.winners, dtype=object)[:, None],
        "failures": cube.failed.sum(axis=-1),
        "not_applicable": cube.inapplicable.sum(axis=-1),
        "repetitions": cube.setting.repetitions,
    }


def _pooled_rows(shelf: Shelf) -> dict[str, Any]:
    """Their intervals come from resampling the data sets as well as the repetitions."""
    criterion, cubes = shelf.criterion, shelf.cubes
    assert criterion.pool
    shown = pool_over_settings(
        shelf.stacked([cube.estimates.value for cube in cubes]), criterion.pool, criterion.direction
    )
    values = shelf.draws * SIGN[criterion.direction]
    within = pool_over_settings(values[1:], criterion.pool, criterion.direction).estimate
    drawn = pool_over_settings(shelf.resampled(values), criterion.pool, criterion.direction)
    flags = {
        "failures": [cube.failed for cube in cubes],
        "not_applicable": [cube.inapplicable for cube in cubes],
        "repetitions": [np.ones_like(cube.failed) for cube in cubes],
    }
    counts = {
        name: np.nansum(shelf.stacked([one.sum(axis=-1) for one in own]), axis=0).astype(int)
        for name, own in flags.items()
    }
    usable = np.where((counts["failures"] == 0) & shelf.has_uncertainty, 0.0, np.nan)
    low, high = uncertainty.interval(drawn.estimate[1:])
    repeated = any(cube.setting.repetitions > 1 for cube in cubes)
    names = {"design": shelf.design, "data": POOLED, "method": shelf.methods, "criterion": criterion.label}
    with allowing_gaps():
        mcse = within.std(axis=0) + usable if repeated else np.nan
    return {
        **{key: np.array(value, dtype=object) for key, value in names.items()},
        "estimate": shown.estimate,
        "mcse": mcse,
        "low": low + usable,
        "high": high + usable,
        **rank_uncertainty(drawn.merit, shelf.has_uncertainty),
        "clear_winner": leads_in_draws(drawn.merit, len(cubes)),
        **counts,
    }


def leads_in_draws(merits: Floats, data_sets: int) -> Array:
    """Per method: alone at the top in 99% of the draws. With under six data sets the bootstrap is too sure."""
    alone = (win_shares(merits) == 1) & ((~np.isnan(merits)).sum(axis=-1, keepdims=True) > 1)
    return np.asarray(alone[0] & (alone[1:].mean(axis=0) >= 0.99) & (data_sets >= 6))


def differences(cubes: Sequence[Cube]) -> pd.DataFrame:
    """Each method's paired difference from the leader of its setting, in the criterion's own units."""
    parts = []
    for cube in cubes:
        leading = cube.values[np.arange(len(cube.leaders)), cube.leaders][:, None]
        with allowing_gaps():
            difference, mcse, low, high = uncertainty.mean(cube.values - leading)
        names = _names(cube)
        parts.append(
            names
            | {"leader": names["method"][cube.leaders][:, None], "ranked": ~np.isnan(cube.draws[0])}
            | {"difference": difference, "mcse": mcse, "low": low, "high": high, "p_value": cube.p_behind_leader}
        )
    table = _table(parts)
    return table[table.pop("ranked") & (table["method"] != table["leader"])]
