"""How much each feature varies, without a copy of the layer."""

import numpy as np

from crossdesign.contracts.arrays import Bools, Floats, Ints
from crossdesign.numerics.kernels import kernel


def feature_variances(values: Floats, samples: Ints | None = None) -> Floats:
    """The variance of each row over ``samples`` (default: all). It is exactly 0 for a constant row."""
    view = values.view()
    view.flags.writeable = False
    return _variances(view, np.arange(values.shape[1]) if samples is None else samples)


def among_largest(spread: Floats, count: int) -> Bools:
    """The ``count`` largest values, and any that tie with the last of them."""
    if len(spread) <= count:
        return np.ones(len(spread), dtype=np.bool_)
    kept: Bools = spread >= np.partition(spread, -count)[-count]
    return kept


@kernel(fastmath={"reassoc", "contract"})
def _variances(values: Floats, samples: Ints) -> Floats:
    variances = np.empty(len(values))
    n = len(samples)
    for j in range(len(values)):
        row = values[j]
        first, total, squares = row[samples[0]], 0.0, 0.0
        for i in range(n):
            shifted = row[np.uint64(samples[i])] - first
            total += shifted
            squares += shifted * shifted
        variances[j] = (squares - total * total / n) / (n - 1)
    return variances
