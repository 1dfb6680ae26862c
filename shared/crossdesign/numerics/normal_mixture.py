"""Observed values under a mixture of normal predictions. All arrays but ``observed`` are samples x components."""

import numpy as np

from crossdesign.contracts.arrays import Floats


def log_terms(observed: Floats, means: Floats, sds: Floats, weights: Floats) -> Floats:
    """The logarithm of each component's weight times its density."""
    with np.errstate(divide="ignore"):
        terms: Floats = np.log(weights / (sds * np.sqrt(2 * np.pi))) - 0.5 * ((observed[:, None] - means) / sds) ** 2
    return terms


def log_densities(observed: Floats, means: Floats, sds: Floats, weights: Floats) -> Floats:
    densities: Floats = np.logaddexp.reduce(log_terms(observed, means, sds, weights), axis=1)
    return densities


def likeliest_means(observed: Floats, means: Floats, sds: Floats, weights: Floats) -> Floats:
    """Per sample, the mean of the component that best explains its observed value. This is no prediction."""
    picked: Floats = means[np.arange(len(means)), log_terms(observed, means, sds, weights).argmax(axis=1)]
    return picked
