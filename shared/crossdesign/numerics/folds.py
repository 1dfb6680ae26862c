"""Dealing samples into folds."""

import numpy as np

from crossdesign.contracts.arrays import Ints


def stratified_folds(strata: Ints, folds: int, rng: np.random.Generator) -> Ints:
    """A fold number per sample. The folds' sizes differ by at most one, overall and within each stratum."""
    shuffled = rng.permutation(len(strata))
    assigned = np.empty(len(strata), dtype=np.int64)
    assigned[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata)) % folds
    return assigned
