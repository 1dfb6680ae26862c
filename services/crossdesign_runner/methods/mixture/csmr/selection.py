"""CSMR's selection step for the samples of one component: a lasso pre-screen, then the adaptive lasso by BIC."""

import numpy as np

from crossdesign.contracts.arrays import Floats, Ints
from crossdesign.errors import MethodError
from crossdesign_runner.methods.common.lasso import lasso_path, lasso_path_of_gram, standardise
from crossdesign_runner.methods.mixture.core.least_squares import solve


def select(x: Floats, y: Floats, screen_steps: int) -> Floats:
    """The shrunken slopes. With ``screen_steps`` features or more, only those on the lasso path by then compete."""
    z, _, scale = standardise(x)
    centred = y - y.mean()
    kept = screen(z, centred, screen_steps)
    slopes = np.zeros(len(x))
    if len(kept):
        slopes[kept] = adaptive_lasso(z[kept], centred) / scale[kept]
    return slopes


def screen(z: Floats, centred: Floats, steps: int) -> Ints:
    if len(z) < steps:
        return np.flatnonzero(z.any(axis=1))
    return np.flatnonzero(lasso_path(z, centred, steps).slopes[-1])


def adaptive_lasso(z: Floats, centred: Floats) -> Floats:
    """The knot of least BIC on the path whose penalties are the inverse least-squares slopes (Wang and Leng)."""
    features, samples = z.shape
    gram, products, full = z @ z.T, z @ centred, np.empty(features)
    equations = np.zeros((features + 1, features + 1))
    equations[:-1, :-1], equations[:-1, -1] = gram, products
    if solve(equations, features, full) < features:
        raise MethodError("The features are collinear within a component; remove duplicates, or use csmr_steady.")
    residuals = centred - full @ z
    variance = residuals @ residuals / (samples - features - 1)
    if not variance > 1e-24 * (centred @ centred):
        raise MethodError("A component collapsed: its features fit its responses exactly.")
    sizes = np.abs(full)
    path = lasso_path_of_gram(gram * sizes * sizes[:, None], products * sizes, 8 * features)
    bic = np.log(samples) * (path.slopes != 0).sum(axis=1) - path.explained / variance
    slopes: Floats = path.slopes[bic.argmin()] * sizes
    return slopes
