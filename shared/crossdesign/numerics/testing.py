"""Multiple testing."""

import numpy as np

from crossdesign.contracts.arrays import Floats


def benjamini_hochberg(p_values: Floats) -> Floats:
    """Adjusted p-values. Missing values stay missing and do not count as tests."""
    tests = int(np.count_nonzero(~np.isnan(p_values)))
    descending = np.argsort(p_values)[:tests][::-1]
    adjusted = np.full(len(p_values), np.nan)
    scaled = tests / np.arange(tests, 0, -1) * p_values[descending]
    adjusted[descending] = np.minimum(np.minimum.accumulate(scaled), 1.0)
    return adjusted
