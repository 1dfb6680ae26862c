"""Fisher's one-sided test, for many sets at once."""

import numpy as np
from scipy.special import gammaln

from crossdesign.contracts.arrays import Floats, Ints


def over_representation(hits: Ints, sizes: Ints, selected: int, universe: int) -> Floats:
    """Per set, the chance of that many hits or more if ``selected`` of the ``universe`` are drawn at random."""
    log_factorial = gammaln(np.arange(universe + 1) + 1.0)

    def log_choose(n: Ints | int, k: Ints | int) -> Floats:
        ways: Floats = log_factorial[n] - log_factorial[k] - log_factorial[n - k]
        return ways

    p_values = np.ones(len(hits))
    for size in np.unique(sizes[hits > 0]):
        possible = np.arange(max(selected + size - universe, 0), min(size, selected) + 1)
        ways = log_choose(size, possible) + log_choose(universe - size, selected - possible)
        tails = np.exp(ways - ways.max())[::-1].cumsum()[::-1]
        p_values[sizes == size] = tails[hits[sizes == size] - possible[0]] / tails[0]
    return p_values
