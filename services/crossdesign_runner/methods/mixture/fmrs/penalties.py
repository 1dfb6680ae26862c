"""The derivatives of the penalties."""

from collections.abc import Callable

import numpy as np

from crossdesign.contracts.arrays import Floats
from crossdesign_runner.methods.common.lasso import standardise
from crossdesign_runner.methods.mixture.fmrs import Penalty

Derivative = Callable[[Floats, Floats], Floats]
"""Of the slopes' sizes (components x features) and a column of lambdas."""
EPSILON = 1e-8
SCAD_A = 3.7
SICA_A = 5.0


def derivative_of(penalty: Penalty, x: Floats, unpenalised: Floats) -> Derivative:
    match penalty:
        case "lasso":
            return lambda size, strength: strength + np.zeros_like(size)
        case "adaptive_lasso":
            return lambda size, strength: strength / (np.abs(unpenalised) + EPSILON)
        case "scad":
            return lambda size, strength: np.clip((SCAD_A * strength - size) / (SCAD_A - 1), 0, strength)
        case "mcp":
            z = standardise(x).values
            inverse_gamma = (1 - np.abs(np.triu(z @ z.T, 1)).max() / z.shape[1]) / 2
            return lambda size, strength: np.maximum(strength - size * inverse_gamma, 0)
        case "sica":
            return lambda size, strength: strength * SICA_A * (SICA_A + 1) / (SICA_A + size) ** 2
        case "hard":
            return lambda size, strength: 2 * np.maximum(strength - size, 0)
