"""LRAcluster (Wu et al. 2015) for Gaussian layers.

On complete data its iteration converges to the singular value decomposition with the values shrunk by the first one
left out, so one eigendecomposition serves every rank.
"""

import numpy as np

from crossdesign.contracts.data import Dataset
from crossdesign.contracts.outputs import Clustering
from crossdesign_runner.methods.subtyping.core.choice import elbow
from crossdesign_runner.methods.subtyping.core.features import joint_gram, prepare, principal_axes
from crossdesign_runner.methods.subtyping.projections import ProjectionParams
from crossdesign_runner.methods.subtyping.projections.embedding import cluster_embedding, dimensions_to_fit


def lracluster(data: Dataset, params: ProjectionParams, rng: np.random.Generator) -> Clustering:
    singular, axes = principal_axes(joint_gram(prepare(data, params.top_features)))
    ranks = np.arange(1, dimensions_to_fit(params, len(singular) - 1) + 1)
    squares = singular**2
    potential = (squares.cumsum()[ranks - 1] - ranks * squares[ranks]) / squares.sum()
    rank = params.dimensions or elbow(potential)
    return cluster_embedding(axes[:, :rank] * (singular[:rank] - singular[rank]), params, rng, potential=potential)
