"""Sparse multiple CCA (Witten and Tibshirani 2009), as Rappoport and Shamir (2018) use it for clustering."""

import numpy as np

from crossdesign.contracts.arrays import Floats
from crossdesign.contracts.data import Dataset
from crossdesign.contracts.outputs import Clustering
from crossdesign_runner.methods.common.sparse_cca import fit_components, scores_of
from crossdesign_runner.methods.subtyping.core.choice import elbow
from crossdesign_runner.methods.subtyping.core.features import prepare
from crossdesign_runner.methods.subtyping.projections import MccaParams
from crossdesign_runner.methods.subtyping.projections.embedding import cluster_embedding, dimensions_to_fit


def mcca(data: Dataset, params: MccaParams, rng: np.random.Generator) -> Clustering:
    layers = [layer.matrix() for layer in prepare(data, params.top_features, standardize=True)]
    components = dimensions_to_fit(params, min(len(data.samples) - 1, *map(len, layers)))
    # With three layers the starts' signs decide the optimum. LAPACK's for patients x features are those of PMA.
    starts = [np.linalg.svd(layer.T, full_matrices=False)[2][:components] for layer in layers]
    weights = fit_components(layers, starts, [params.bound] * len(layers))
    scores = scores_of(weights[0], layers[0]).T
    variance = _variance_curve(scores, params)
    dimensions = params.dimensions or elbow(variance)
    return cluster_embedding(scores[:, :dimensions], params, rng, weights=weights, variance=variance)


def _variance_curve(scores: Floats, params: MccaParams) -> Floats:
    if params.elbow_over == "components":
        curve: Floats = scores.var(axis=0, ddof=1).cumsum()
        return curve
    return np.array([np.nan, *(scores[:i].var(axis=0, ddof=1).sum() for i in range(2, scores.shape[1] + 1))])
