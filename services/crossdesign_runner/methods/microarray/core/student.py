"""The tail of Student's t, for thousands of statistics at once.

With x = df / (df + t^2) the tail is x^(df/2) times a smooth factor, much like Mills' ratio. When all statistics share
their degrees of freedom, a polynomial through a few exact values gives that factor to about 1e-11, many times faster
than an incomplete beta function for each.
"""

import math

import numpy as np
from numpy.polynomial import chebyshev
from scipy.special import stdtr

from crossdesign.contracts.arrays import Floats
from crossdesign.numerics.kernels import kernel

_NODES = chebyshev.chebpts1(16)
_TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1))
_BEND = 4.0
"""The polynomial is one in u / (u + _BEND), with u = |t| sqrt(x)."""
_SMALLEST_LOG = -690.0
"""The polynomial stops where the tail is about to underflow."""


def tail(t: Floats, df: float | Floats) -> Floats:
    """The probability of a value above ``abs(t)``."""
    size = np.abs(t)
    if np.ndim(df) or not df >= 1:
        exact: Floats = stdtr(df, -size)
        return exact
    df = float(df)
    widest = math.sqrt(-df * math.expm1(2 * _SMALLEST_LOG / df))
    end = widest / (widest + _BEND)
    position = (_NODES + 1) * (end / 2)
    squares = (_BEND * position / (1 - position)) ** 2
    ratios = squares / (df - squares)
    factors = stdtr(df, -np.sqrt(df * ratios)) * np.exp(df / 2 * np.log1p(ratios))
    with np.errstate(over="ignore"):
        ratio = size * size / df
    tails: Floats = np.exp(-df / 2 * np.log1p(ratio))
    _times_factor(tails, ratio, df, end, tuple(_TO_COEFFICIENTS @ factors))
    return tails


@kernel(fastmath={"contract"})
def _times_factor(tails: Floats, ratio: Floats, df: float, end: float, coefficients: tuple[float, ...]) -> None:
    """Clenshaw's recurrence. A tuple has a fixed length, so the inner loop unrolls and the outer one vectorises."""
    for at in range(len(tails)):
        u = math.sqrt(df / (1 + 1 / ratio[at]))
        z = min(2 * u / ((u + _BEND) * end) - 1, 1.0)
        last, before = 0.0, 0.0
        for term in range(len(coefficients) - 1, 0, -1):
            last, before = 2 * z * last + (coefficients[term] - before), last
        value = tails[at] * (z * last - before + coefficients[0])
        tails[at] = 0.5 if value > 0.5 or ratio[at] == 0 else value
