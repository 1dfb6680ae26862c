"""The spectral baseline of Rappoport and Shamir (2018)."""

import numpy as np

from crossdesign.contracts.data import Dataset
from crossdesign.contracts.outputs import Clustering
from crossdesign_runner.methods.subtyping.core.features import joint_gram, prepare
from crossdesign_runner.methods.subtyping.core.partitions import clustering
from crossdesign_runner.methods.subtyping.networks import SpectralParams
from crossdesign_runner.methods.subtyping.networks.graph import affinity, cluster_network, neighbor_count


def spectral(data: Dataset, params: SpectralParams, rng: np.random.Generator) -> Clustering:
    neighbours = neighbor_count(params.neighbours, len(data.samples))
    gram = joint_gram(prepare(data, params.top_features, params.standardize))
    network = affinity(gram, neighbours, params.sigma)
    labels, eigenvalues = cluster_network(network, params)
    return clustering(labels, network=network, eigenvalues=eigenvalues)
