"""Permutation tests of cluster labels. Many shuffles lie side by side, as the columns of patients x lanes."""

from collections.abc import Callable

import numpy as np
from scipy.special import betaincinv

from crossdesign.contracts.arrays import Floats, Ints
from crossdesign.numerics.kernels import kernel

LANES = 256
Statistic = Callable[[Ints], Floats]


class PermutationTest:
    """Counts the shuffles of ``labels`` (from 0) whose statistic is at least the observed one."""

    def __init__(self, statistic: Statistic, labels: Ints, rng: np.random.Generator) -> None:
        self._statistic, self._rng = statistic, rng
        self._lanes = np.repeat(labels.astype(np.int32)[:, None], LANES, axis=1)
        self.observed = float(statistic(self._lanes)[0])
        self.extreme = self.shuffles = 0

    def run(self, shuffles: int) -> None:
        # Tied statistics are common and must count, also where they were summed in another order.
        threshold = self.observed - 1e-10 * max(self.observed, 1)
        seeds = self._rng.integers(2**64, size=-(-shuffles // LANES), dtype=np.uint64)
        for done, seed in zip(range(0, shuffles, LANES), seeds, strict=True):
            _shuffle(self._lanes, seed)
            self.extreme += int(np.count_nonzero(self._statistic(self._lanes)[: shuffles - done] >= threshold))
        self.shuffles += shuffles

    def p_value(self, count_observed: bool) -> float:
        return (self.extreme + count_observed) / (self.shuffles + count_observed)

    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's 95% interval."""
        extreme, others = self.extreme, self.shuffles - self.extreme
        low = betaincinv(extreme, others + 1, 0.025) if extreme else 0.0
        return float(low), float(betaincinv(extreme + 1, others, 0.975) if others else 1.0)

    def decides(self, level: float) -> bool:
        low, high = self.interval()
        return not low < level < high


@kernel
def _shuffle(lanes: Ints, seed: np.uint64) -> None:
    """Fisher-Yates in every lane. The draws are SplitMix64 of a counter, so a whole row of them is made at once."""
    partners = np.empty(LANES, np.uint64)
    for i in range(len(lanes) - 1, 0, -1):
        for lane in range(LANES):
            bits = seed + np.uint64(i * LANES + lane) * np.uint64(0x9E3779B97F4A7C15)
            bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            partners[lane] = ((bits >> np.uint64(24)) * np.uint64(i + 1)) >> np.uint64(40)
        for lane in range(LANES):
            other = partners[lane]
            lanes[i, lane], lanes[other, lane] = lanes[other, lane], lanes[i, lane]
