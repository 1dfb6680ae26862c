"""Empirical Bayes moderation of gene-wise variances (Smyth 2004), with the results of limma 3.54's ``squeezeVar``."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, zeta

from crossdesign.contracts.arrays import Bools, Floats, Ints


class Moderated(NamedTuple):
    """``prior_variance`` is a number, or one per gene if there is a covariate. ``prior_df`` may be infinite."""

    posterior: Floats
    prior_variance: float | Floats
    prior_df: float


def moderate(variances: Floats, df: float | Floats | Ints, covariate: Floats | None = None) -> Moderated:
    """Shrink each variance toward a scaled inverse chi-square prior that is fitted to all genes.

    ``df`` is the residual degrees of freedom, for all genes or for each. A gene without any, or with a missing
    variance, takes no part in the fit. With a finite ``covariate`` the prior variance follows a spline in it.
    """
    degrees = np.asarray(df, dtype=np.float64)
    if degrees.ndim:
        variances = np.where(degrees > 0, variances, 0.0)
    used = np.isfinite(variances) & (degrees > 0)
    if np.count_nonzero(used) < 2:
        alone = float(variances[used][0]) if used.any() else math.nan
        return Moderated(np.where(used, variances, np.nan), alone, 0.0)
    prior_variance, prior_df = _fit_prior(variances, degrees, covariate, used)
    if math.isinf(prior_df):
        return Moderated(np.full(len(variances), prior_variance), prior_variance, prior_df)
    posterior = (degrees * variances + prior_df * prior_variance) / (degrees + prior_df)
    return Moderated(posterior, prior_variance, prior_df)


def _fit_prior(variances: Floats, df: Floats, covariate: Floats | None, used: Bools) -> tuple[float | Floats, float]:
    """Match the mean and variance of the log variances."""
    floored = _floored(variances[used])
    bias, sampling_variance = _log_chi_square_moments(df[used] if df.ndim else df)
    logs = np.log(floored) - bias
    basis = None if covariate is None else _spline_basis(covariate, used)
    centre: float | Floats
    if basis is None:
        centre, columns = float(logs.mean()), 1
        residuals = logs - centre
    else:
        design = basis.compress(used, axis=1)
        coefficients, _, rank, _ = np.linalg.lstsq(design @ design.T, design @ logs)
        centre, columns = coefficients @ basis, int(rank)
        residuals = logs - coefficients @ design
    excess = float(residuals @ residuals) / (len(logs) - columns) - sampling_variance
    if not excess > 0:
        return (float(floored.mean()) if basis is None else np.exp(centre)), math.inf
    half_df = _inverse_trigamma(excess)
    return np.exp(centre + digamma(half_df) - math.log(half_df)), 2 * half_df


def _floored(variances: Floats) -> Floats:
    """At least 1e-5 of the median, so that constant genes have a logarithm."""
    ordered = np.sort(variances)
    median = (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2
    floored: Floats = np.maximum(variances, 1e-5 * (median if median > 0 else 1.0))
    return floored


def _log_chi_square_moments(df: Floats) -> tuple[Floats, float]:
    """The mean of log(chi-square / df) for each gene, and its variance averaged over the genes."""
    if not df.ndim:
        return digamma(df / 2) - np.log(df / 2), float(zeta(2, df / 2))
    distinct, counts = np.unique(df, return_counts=True)
    means = digamma(distinct / 2) - np.log(distinct / 2)
    return means[np.searchsorted(distinct, df)], float(zeta(2, distinct / 2) @ counts / len(df))


def _spline_basis(covariate: Floats, used: Bools) -> Floats | None:
    """Rows that span the natural cubic splines with knots at quantiles of the used genes; None if they allow none."""
    ordered = np.sort(covariate[used])
    genes, distinct = len(ordered), 1 + np.count_nonzero(np.diff(ordered))
    columns = min(1 + (genes >= 3) + (genes >= 6) + (genes >= 30), int(distinct))
    if columns < 2:
        return None
    lowest, span = ordered[0], ordered[-1] - ordered[0]
    quantiles = np.interp(np.arange(columns) * (genes - 1) / (columns - 1), np.arange(genes), ordered)
    x, knots = (covariate - lowest) / span, np.unique((quantiles - lowest) / span)
    beyond = np.maximum(x - knots[:, None], 0.0)
    cubes = beyond * beyond * beyond
    pieces = (cubes[:-1] - cubes[-1]) / (1 - knots[:-1, None])
    rows = np.vstack([np.ones_like(x), x, pieces[:-1] - pieces[-1]])
    # Orthonormal rows keep the normal equations exact when the knots lie close together.
    for at, row in enumerate(rows):
        row -= (rows[:at] @ row) @ rows[:at]
        row /= math.sqrt(row @ row)
    return rows


def _inverse_trigamma(target: float) -> float:
    """Newton's method on 1 / trigamma, which is nearly linear. Trigamma is the Hurwitz zeta function at 2."""
    if target > 1e7:
        return 1 / math.sqrt(target)
    if target < 1e-6:
        return 1 / target
    root = 0.5 + 1 / target
    for _ in range(50):
        trigamma = float(zeta(2, root))
        step = trigamma * (trigamma / target - 1) / (2 * float(zeta(3, root)))
        root += step
        if abs(step) < 1e-8 * root:
            break
    return root
