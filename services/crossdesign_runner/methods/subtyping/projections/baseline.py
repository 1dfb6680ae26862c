"""The k-means baseline of Rappoport and Shamir (2018)."""

import numpy as np

from crossdesign.contracts.data import Dataset
from crossdesign.contracts.outputs import Clustering
from crossdesign_runner.methods.subtyping.core.choice import candidates, elbow
from crossdesign_runner.methods.subtyping.core.features import joint_gram, prepare, squared_distances
from crossdesign_runner.methods.subtyping.core.kmeans import kmeans
from crossdesign_runner.methods.subtyping.core.partitions import clustering
from crossdesign_runner.methods.subtyping.projections import KmeansParams


def kmeans_baseline(data: Dataset, params: KmeansParams, rng: np.random.Generator) -> Clustering:
    gram = joint_gram(prepare(data, params.top_features, params.standardize))
    distances = squared_distances(gram)
    partitions = [kmeans(distances, k, params.starts, rng) for k in candidates(params, len(gram))]
    within_ss = np.array([gram.trace(), *(partition.within_ss for partition in partitions)])
    return clustering(partitions[elbow(-within_ss) - 2].labels, within_ss=within_ss)
