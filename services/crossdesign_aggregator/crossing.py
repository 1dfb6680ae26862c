"""Each method of interest under each origin of the data, the competitors and the criteria."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from crossdesign.contracts.arrays import Floats
from crossdesign.contracts.plan import Plan, PlannedSetting
from crossdesign_aggregator.ranks import POOLED, SIGN, pooled, rank_range

CROSSING_COLUMNS = [
    "method", "home", "data_from", "competitors_from", "criteria_from", "data", "criterion",
    "estimate", "rank_min", "rank_mean", "rank_max", "out_of",
]  # fmt: skip
Standings = dict[tuple[str, str, str, str], float]


def subjects(plan: Plan) -> dict[str, str | None]:
    """The methods that the findings are about, with their own designs: those of interest, else the proposed ones."""
    proposed = {
        method.label: setting.design
        for setting in plan.settings
        for method in setting.methods
        if method.label not in setting.competitors_of[setting.design]
    }
    if not plan.interests:
        return dict(proposed)
    owners = {
        entry.label or entry.use: name for name, one in plan.designs.items() for entry in one.methods if entry.proposed
    }
    return {label: home or owners.get(label) for label, home in plan.interests.items()}


def crossing(plan: Plan, summary: pd.DataFrame) -> pd.DataFrame:
    """One row per setting and criterion, or per criterion if it pools the settings. Every run is used again."""
    keys = zip(*(summary[name] for name in ("design", "data", "method", "criterion")), strict=True)
    standings: Standings = dict(zip(keys, summary["standing"], strict=True))
    rows = []
    for (method, home), design in itertools.product(subjects(plan).items(), plan.designs):
        settings = [
            one for one in plan.settings if one.design == design and any(m.label == method for m in one.methods)
        ]
        origins = list(plan.designs) if plan.study.cross else [design]
        for competitors, criteria in itertools.product(origins, origins):
            cell = (method, home, design, competitors, criteria)
            rows += [cell + row for row in _ranks(method, settings, competitors, criteria, standings)]
    return pd.DataFrame(rows, columns=CROSSING_COLUMNS)


def _ranks(
    method: str, settings: list[PlannedSetting], competitors: str, criteria: str, standings: Standings
) -> Iterator[tuple[Any, ...]]:
    planned = {
        one.label: one for setting in settings for one in setting.criteria if one.label in setting.criteria_of[criteria]
    }
    for label, criterion in planned.items():
        if criterion.direction == "none":
            continue
        by_setting = {
            setting.name: {
                one: standings[setting.design, setting.name, one, label]
                for one in dict.fromkeys([method, *setting.competitors_of[competitors]])
            }
            for setting in settings
            if label in setting.criteria_of[criteria]
        }
        if criterion.pool:
            table = pooled(pd.DataFrame.from_dict(by_setting, orient="index"), criterion.pool, criterion.direction)
            yield POOLED, label, table["estimate"].iloc[0], *_own_rank(table["merit"].to_numpy(dtype=float))
            continue
        for name, own in by_setting.items():
            yield name, label, own[method], *_own_rank(np.array(list(own.values())) * SIGN[criterion.direction])


def _own_rank(merits: Floats) -> tuple[float, float, float, int]:
    """Of the first entry."""
    best, worst = rank_range(merits)
    return best[0], (best[0] + worst[0]) / 2, worst[0], int((~np.isnan(merits)).sum())
