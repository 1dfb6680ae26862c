"""Methods compared over all the settings of a design: mean ranks, tests across data sets, and any winner."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from crossdesign.contracts.arrays import Floats
from crossdesign_aggregator import uncertainty
from crossdesign_aggregator.cubes import RULES, Shelf
from crossdesign_aggregator.ranks import SIGN, allowing_gaps, pool_over_settings, ranks, standings, win_shares
from crossdesign_aggregator.summary import leads_in_draws

MOST_METHODS_TESTED = 40


@dataclass(frozen=True)
class Overall:
    shelf: Shelf

    def _overall(self, merits: Floats) -> tuple[Floats, Floats]:
        """From (..., settings, methods): what orders the methods over all settings, and their mean or pooled rank."""
        criterion = self.shelf.criterion
        if criterion.pool:
            merit = pool_over_settings(merits * SIGN[criterion.direction], criterion.pool, criterion.direction).merit
            return merit, ranks(merit)
        with allowing_gaps():
            return np.nanmean(standings(merits), axis=-2), np.nanmean(ranks(merits), axis=-2)

    @cached_property
    def _draws(self) -> tuple[Floats, Floats]:
        return self._overall(self.shelf.resampled(self.shelf.draws))

    @cached_property
    def _observed(self) -> Floats:
        return self.shelf.stacked([cube.draws[0] for cube in self.shelf.cubes])

    @cached_property
    def table(self) -> pd.DataFrame:
        """Best first. The interval and the chance come from resampling settings and repetitions."""
        merit, rank = self._draws
        known = 0.0 if self.shelf.has_uncertainty else np.nan
        low, high = uncertainty.interval(rank[1:])
        with allowing_gaps():
            chance = np.nanmean(win_shares(merit[1:]), axis=0)
        columns = {"design": self.shelf.design, "criterion": self.shelf.criterion.label, "method": self.shelf.methods}
        numbers = {"mean_rank": rank[0], "low": low + known, "high": high + known, "chance_best": chance + known}
        table = pd.DataFrame(columns | numbers | {"settings": (~np.isnan(self._observed)).sum(axis=0)})
        return table.iloc[np.argsort(-merit[0], kind="stable")].dropna(subset="mean_rank")

    @cached_property
    def friedman(self) -> tuple[float, int]:
        """The p-value among the methods that are ranked in every setting, and their number."""
        complete = self._observed[:, ~np.isnan(self._observed).any(axis=0)]
        if len(complete) < 2 or complete.shape[1] < 3:
            return np.nan, complete.shape[1]
        with allowing_gaps():
            return float(stats.friedmanchisquare(*ranks(complete).T).pvalue), complete.shape[1]

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Wilcoxon's signed-rank test of every pair on the settings that both are ranked in, with Holm's correction."""
        order = list(self.table.index[:MOST_METHODS_TESTED])
        both = np.array(list(itertools.combinations(order, 2)), dtype=int).reshape(-1, 2)
        gaps = (self._observed[:, both[:, 0]] - self._observed[:, both[:, 1]]).T
        shared = (~np.isnan(gaps)).sum(axis=1)
        both, gaps, shared = both[shared > 1], np.nan_to_num(gaps[shared > 1]), shared[shared > 1]
        p_values, ahead = np.ones(len(gaps)), np.zeros(len(gaps), dtype=bool)
        with allowing_gaps():
            for at, gap in enumerate(gaps):
                if len(gap := gap[gap != 0]):
                    method = "exact" if len(gap) <= 50 and len(np.unique(np.abs(gap))) == len(gap) else "asymptotic"
                    p_values[at] = stats.wilcoxon(gap, correction=True, method=method).pvalue
                    ahead[at] = np.sign(gap) @ stats.rankdata(np.abs(gap)) > 0
        labels = np.array(self.shelf.methods, dtype=object)
        columns = {"design": self.shelf.design, "criterion": self.shelf.criterion.label}
        names = {"better": labels[np.where(ahead, *both.T)], "worse": labels[np.where(~ahead, *both.T)]}
        numbers = {"settings": shared, "p_value": p_values, "p_holm": uncertainty.holm(p_values)}
        return pd.DataFrame(columns | names | numbers)

    @cached_property
    def winner(self) -> str | None:
        """The leader, if it beats every other method across the settings, or beyond Monte Carlo error in each."""
        if len(self.table) < 2:
            return None
        leader, shelf = str(self.table["method"].iloc[0]), self.shelf
        if shelf.criterion.pool:
            return leader if leads_in_draws(self._draws[0], len(shelf.cubes)).any() else None
        if 1 < len(shelf.cubes) < 6:
            return leader if self._leads_over_repetitions() else None
        if all(cube.winners[cube.criteria[shelf.criterion.label]] == leader for cube in shelf.cubes):
            return leader
        beaten = self.pairs[(self.pairs["better"] == leader) & (self.pairs["p_holm"] < uncertainty.LEVEL)]
        return leader if len(beaten) == min(len(self.table), MOST_METHODS_TESTED) - 1 else None

    def _leads_over_repetitions(self) -> bool:
        """For settings too few to test across: a paired test of each repetition's standing, averaged over them."""
        count = min(cube.setting.repetitions for cube in self.shelf.cubes)
        merits = self.shelf.stacked([np.moveaxis(cube.merits()[..., :count], -1, 0) for cube in self.shelf.cubes])
        with allowing_gaps():
            own = np.nanmean(standings(merits), axis=1).T[self.table.index]
        return bool((uncertainty.lead_p_values((own[0] - own[1:])[None], np.array([False])) < uncertainty.LEVEL).all())

    def under_failure_rules(self) -> pd.DataFrame:
        shelf = self.shelf
        names = {"design": shelf.design, "criterion": shelf.criterion.label, "method": shelf.methods}
        lapses = shelf.stacked([cube.lapses.mean(axis=-1) for cube in shelf.cubes])
        by_rule = {
            rule: self._overall(shelf.stacked([cube.aggregated(rule) for cube in shelf.cubes]))[1] for rule in RULES
        }
        return pd.DataFrame(names | {"share failed": np.nanmean(lapses, axis=0)} | by_rule).loc[self.table.index]
