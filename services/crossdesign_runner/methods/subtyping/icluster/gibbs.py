"""iClusterBayes' draws for each feature, given the latent values.

These are centred and orthogonal, with sums of squares ``spans``. So a feature enters only through its ``products`` with
them, and its intercept and loadings are independent. Each has a standard normal prior.
"""

import numpy as np

from crossdesign.contracts.arrays import Floats
from crossdesign.numerics.kernels import kernel

INCLUDED, VARIANCE, OFFSET, LOADINGS = range(4)
"""The columns of a chain's state. The offset is the intercept minus the feature's mean."""


@kernel(fastmath={"contract"})
def draw_features(
    values: Floats,
    means: Floats,
    squares: Floats,
    products: Floats,
    spans: Floats,
    axes: Floats,
    prior_odds: float,
    original: bool,
    state: Floats,
    state_sum: Floats,
    keep: bool,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Update ``state`` and return the linear and quadratic terms of the latent values' log posterior.

    The state's loadings belong to the latent values before they were turned by ``axes``.
    """
    dimensions, n = len(spans), values.shape[1]
    evidence, precision = np.zeros((dimensions, n), np.float32), np.zeros((dimensions, dimensions))
    turned = np.empty(dimensions)
    for j in range(len(values)):
        fresh = state[j, VARIANCE] == 0
        included = fresh or state[j, INCLUDED] == 1
        residual = squares[j] + n * state[j, OFFSET] ** 2
        if included:
            for a in range(dimensions):
                loading = 0.0
                for b in range(dimensions):
                    loading += axes[b, a] * state[j, LOADINGS + b]
                residual -= loading * (2 * products[a, j] - loading * spans[a])
        weight = rng.standard_gamma(1 + n / 2) / (1 + max(residual, 0.0) / 2)
        if original:
            weight = 1 / weight
        # Included if the log odds pass a logistic draw.
        uniform = rng.random()
        needed = np.log(uniform / (1 - uniform)) - prior_odds

        shrink = 1 / (n * weight + 1)
        offset = rng.standard_normal() * np.sqrt(shrink)
        if original:
            offset -= means[j] * (shrink if included else 1.0)
        if original and not included:
            # Loadings come from the prior. Drawing stops once the best of the remaining ones could not get it in.
            reachable = 0.0
            for a in range(dimensions):
                reachable += products[a, j] * products[a, j] / spans[a]
            for a in range(dimensions):
                if reachable * weight / 2 <= needed:
                    break
                turned[a] = rng.standard_normal()
                reachable -= (products[a, j] - turned[a] * spans[a]) ** 2 / spans[a]
            included = reachable * weight / 2 > needed
        else:
            if not original:
                # The loadings are integrated out, so that a feature can enter without a lucky draw from the prior.
                fit, volume = 0.0, 1.0
                for a in range(dimensions):
                    fit += (products[a, j] * weight) ** 2 / (spans[a] * weight + 1)
                    volume *= spans[a] * weight + 1
                included = (fit - np.log(volume)) / 2 > needed
            if included:
                gain = 0.0
                for a in range(dimensions):
                    variance = 1 / (spans[a] * weight + 1)
                    turned[a] = products[a, j] * weight * variance + rng.standard_normal() * np.sqrt(variance)
                    gain += turned[a] * (2 * products[a, j] - turned[a] * spans[a])
                included = not original or gain * weight / 2 > needed

        state[j, INCLUDED], state[j, VARIANCE], state[j, OFFSET] = included, 1 / weight, offset
        if included:
            for a in range(dimensions):
                loading = 0.0
                for b in range(dimensions):
                    loading += axes[a, b] * turned[b]
                state[j, LOADINGS + a] = loading
                pull, shift = np.float32(loading * weight), np.float32(offset)
                for i in range(n):
                    evidence[a, i] += pull * (values[j, i] - shift)
                for b in range(a + 1):
                    precision[a, b] += loading * weight * state[j, LOADINGS + b]
        if keep:
            for column in range(state.shape[1] if included else LOADINGS):
                state_sum[j, column] += state[j, column]
    for a in range(dimensions):
        precision[a, a] += 1
        for b in range(a):
            precision[b, a] = precision[a, b]
    return evidence, precision
