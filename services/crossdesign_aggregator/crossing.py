"""Each method of interest under each origin of the data, the competitors and the criteria, and its optimism."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from crossdesign.contracts.arrays import Bools, Floats
from crossdesign.contracts.plan import Plan
from crossdesign_aggregator import uncertainty
from crossdesign_aggregator.cubes import Cube, Shelf
from crossdesign_aggregator.ranks import POOLED, SIGN, allowing_gaps, pool_over_settings, rounded, standing
from crossdesign_aggregator.summary import leads_in_draws

COMPONENTS = ("data", "competitors", "criteria")
CROSSING_COLUMNS = [
    "method", "home", "data_from", "competitors_from", "criteria_from", "data", "criterion",
    "estimate", "rank_min", "rank_mean", "rank_max", "out_of", "clear_winner",
]  # fmt: skip
OPTIMISM_COLUMNS = ["method", "home", "component", "estimate", "low", "high", "own_standing", "other_standing"]
Origins = tuple[str, str, str]


def subjects(plan: Plan) -> dict[str, str | None]:
    """The methods that the findings are about, with their own designs: those of interest, else the proposed ones."""
    if not plan.interests:
        return {
            method.label: setting.design
            for setting in plan.settings
            for method in setting.methods
            if method.label not in setting.competitors_of[setting.design]
        }
    owners = {
        one.label or one.use: name for name, design in plan.designs.items() for one in design.methods if one.proposed
    }
    return {label: home or owners.get(label) for label, home in plan.interests.items()}


@dataclass(frozen=True)
class Contest:
    """One method against one design's competitors, on a shelf of settings. Every run is used again."""

    method: str
    competitors: str
    shelf: Shelf

    @property
    def _own(self) -> int:
        return self.shelf.methods.index(self.method)

    def _entered(self) -> Bools:
        fields = [{self.method, *cube.setting.competitors_of[self.competitors]} for cube in self.shelf.cubes]
        return np.array([[label in field for label in self.shelf.methods] for field in fields])

    def _merits(self) -> Floats:
        """Draws x settings x methods, or draws x 1 x methods if the criterion pools the settings."""
        criterion, merits = self.shelf.criterion, np.where(self._entered(), self.shelf.draws, np.nan)
        if not criterion.pool:
            return merits
        values = self.shelf.resampled(merits) * SIGN[criterion.direction]
        return pool_over_settings(values, criterion.pool, criterion.direction).merit[:, None]

    def _ranks(self, merits: Floats) -> tuple[Floats, Floats, Floats]:
        """The best and worst rank that its ties allow, and the number of methods ranked."""
        merits = rounded(merits)
        own = merits[..., self._own, None]
        unranked = np.where(np.isnan(own[..., 0]), np.nan, 0.0)
        ahead, level = (merits > own).sum(axis=-1), (merits == own).sum(axis=-1)
        return ahead + 1 + unranked, ahead + level + unranked, (~np.isnan(merits)).sum(axis=-1)

    def standings(self) -> Floats:
        """Its mean standing as observed, then in each draw of settings and repetitions."""
        best, worst, out_of = self._ranks(self._merits())
        found = standing((best + worst) / 2, out_of)
        with allowing_gaps():
            return np.asarray(np.nanmean(found if self.shelf.criterion.pool else self.shelf.resampled(found), axis=1))

    def rows(self, p_values: dict[int, Floats]) -> Iterator[tuple[Any, ...]]:
        """``p_values`` remembers, by cube, the tests of this method's leads."""
        shelf, criterion, merits = self.shelf, self.shelf.criterion, self._merits()
        estimates = shelf.stacked([cube.estimates.value for cube in shelf.cubes])
        if criterion.pool:
            estimates = pool_over_settings(estimates, criterion.pool, criterion.direction).estimate[None]
        for at, (best, worst, out_of) in enumerate(zip(*self._ranks(merits[0]), strict=True)):
            if criterion.pool:
                name, clear = POOLED, leads_in_draws(merits[:, 0], len(shelf.cubes))[self._own]
            else:
                name = shelf.cubes[at].setting.name
                clear = worst == 1 < out_of and self._beats_all(shelf.cubes[at], p_values)
            yield name, criterion.label, estimates[at, self._own], best, (best + worst) / 2, worst, out_of, bool(clear)

    def _beats_all(self, cube: Cube, p_values: dict[int, Floats]) -> bool:
        if id(cube) not in p_values:
            p_values[id(cube)] = cube.lead_p_values(np.full(len(cube.criteria), cube.methods[self.method]))
        row = cube.criteria[self.shelf.criterion.label]
        rivals = [
            cube.methods[label] for label in cube.setting.competitors_of[self.competitors] if label != self.method
        ]
        return bool(
            (np.isnan(cube.draws[0, row, rivals]) | (p_values[id(cube)][row, rivals] < uncertainty.LEVEL)).all()
        )


def _contests(method: str, origins: Origins, shelves: Sequence[Shelf]) -> Iterator[Contest]:
    data, competitors, criteria = origins
    for shelf in shelves:
        if shelf.design == data and shelf.criterion.direction != "none":
            label = shelf.criterion.label
            cubes = [one for one in shelf.cubes if method in one.methods and label in one.setting.criteria_of[criteria]]
            if cubes:
                yield Contest(method, competitors, Shelf(data, shelf.criterion, cubes))


def crossing(plan: Plan, shelves: Sequence[Shelf]) -> pd.DataFrame:
    """One row per setting and criterion, or per criterion if it pools the settings."""
    designs = list(plan.designs)
    cells = (
        list(itertools.product(designs, designs, designs)) if plan.study.cross else [(one, one, one) for one in designs]
    )
    rows = []
    for method, home in subjects(plan).items():
        p_values: dict[int, Floats] = {}
        for origins in cells:
            for contest in _contests(method, origins, shelves):
                rows += [(method, home, *origins, *row) for row in contest.rows(p_values)]
    return pd.DataFrame(rows, columns=CROSSING_COLUMNS)


def optimism(plan: Plan, shelves: Sequence[Shelf]) -> pd.DataFrame:
    """A method's standing under its own design minus that under the others, and each component's share of it.

    A share is the component's Shapley value: the loss from swapping it, averaged over the orders in which the three
    can be swapped. The shares add up to the total.
    """
    rows = []
    for method, home in subjects(plan).items():
        if not plan.study.cross or home is None:
            continue
        others = [design for design in plan.designs if design != home]
        swaps = list(itertools.product((False, True), repeat=len(COMPONENTS)))
        with allowing_gaps():
            stands = {
                swap: np.nanmean([_standing(method, home, other, swap, shelves) for other in others], axis=0)
                for swap in swaps
            }
        own, away = stands[swaps[0]], stands[swaps[-1]]
        losses = {"total": own - away}
        for at, component in enumerate(COMPONENTS):
            losses[component] = sum(
                (stands[swap] - stands[(*swap[:at], True, *swap[at + 1 :])]) / (3 * math.comb(2, sum(swap)))
                for swap in swaps
                if not swap[at]
            )
        known = 0.0 if all(shelf.has_uncertainty for shelf in shelves if shelf.criterion.primary) else np.nan
        for component, draws in losses.items():
            low, high = uncertainty.interval(draws[1:])
            rows.append((method, home, component, draws[0], low + known, high + known, own[0], away[0]))
    return pd.DataFrame(rows, columns=OPTIMISM_COLUMNS)


def _standing(method: str, home: str, other: str, swap: tuple[bool, ...], shelves: Sequence[Shelf]) -> Floats:
    data, competitors, criteria = (other if swapped else home for swapped in swap)
    found = [contest.standings() for contest in _contests(method, (data, competitors, criteria), shelves)]
    return np.asarray(np.nanmean(found, axis=0)) if found else np.full(1 + shelves[0].cubes[0].n_draws, np.nan)
