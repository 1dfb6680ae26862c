"""k nearest neighbours, with R's handling of ties."""

import numpy as np
from scipy.spatial.distance import cdist

from crossdesign.contracts.arrays import Floats, Ints
from crossdesign.contracts.data import Dataset
from crossdesign.contracts.outputs import Fit
from crossdesign_runner.methods.classification.core.pipeline import select_and_fit
from crossdesign_runner.methods.classification.core.rule import Rule
from crossdesign_runner.methods.classification.learners import KnnParams


def knn(data: Dataset, params: KnnParams, rng: np.random.Generator) -> Fit:
    def learn(values: Floats, codes: Ints) -> Rule:
        last, member = min(params.neighbours, len(codes)) - 1, np.eye(codes.max() + 1)[codes]

        def scores(new: Floats) -> Floats:
            distances = cdist(new.T, values.T, "sqeuclidean")
            reach = np.partition(distances, last, axis=1)[:, last, None]
            votes: Floats = (distances <= reach * (1 + 1e-9)) @ member
            leading = votes == votes.max(axis=1, keepdims=True)
            votes += 1e-9 * rng.random(votes.shape) * (leading & (leading.sum(axis=1, keepdims=True) > 1))
            shares: Floats = votes / votes.sum(axis=1, keepdims=True)
            return shares

        return Rule(scores)

    return select_and_fit(learn, data, params, rng)
