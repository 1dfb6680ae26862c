"""The last step of the projection methods."""

from typing import Any

import numpy as np

from crossdesign.contracts.arrays import Floats
from crossdesign.contracts.outputs import Clustering
from crossdesign.errors import NotApplicable
from crossdesign_runner.methods.subtyping.core.choice import candidates, kmeans_by_silhouette
from crossdesign_runner.methods.subtyping.core.kmeans import distances_between
from crossdesign_runner.methods.subtyping.core.partitions import clustering
from crossdesign_runner.methods.subtyping.projections import ProjectionParams


def dimensions_to_fit(params: ProjectionParams, available: int) -> int:
    if params.dimensions and params.dimensions > available:
        raise NotApplicable(f"is asked for {params.dimensions} dimensions, but the data give only {available}")
    return params.dimensions or min(params.max_dimensions, available)


def cluster_embedding(points: Floats, params: ProjectionParams, rng: np.random.Generator, **steps: Any) -> Clustering:
    ks, smallest = candidates(params, len(points)), params.silhouette == "smallest"
    labels, widths = kmeans_by_silhouette(distances_between(points), ks, params.starts, rng, smallest)
    return clustering(labels, embedding=points, silhouette=widths, **steps)
