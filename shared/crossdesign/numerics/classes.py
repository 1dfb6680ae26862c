"""Means and spread of features within classes. Features are in rows."""

from typing import NamedTuple

import numpy as np

from crossdesign.contracts.arrays import Floats, Ints


class ClassMoments(NamedTuple):
    """``means`` and ``squares`` (summed about the class mean) are features x classes."""

    sizes: Ints
    means: Floats
    squares: Floats

    @property
    def overall(self) -> Floats:
        return self.means @ self.sizes / float(self.sizes.sum())

    @property
    def pooled_variance(self) -> Floats:
        variance: Floats = self.squares.sum(axis=1) / max(self.sizes.sum() - len(self.sizes), 1)
        return variance


def class_moments(values: Floats, codes: Ints) -> ClassMoments:
    """``codes`` counts from 0, and every class has a sample."""
    sizes = np.bincount(codes)
    member = np.eye(len(sizes))[codes]
    shifted = values - values[:, :1]  # makes a constant feature exactly 0
    means = shifted @ member / sizes
    shifted -= means @ member.T
    shifted *= shifted
    return ClassMoments(sizes, means + values[:, :1], shifted @ member)


def f_statistic(values: Floats, codes: Ints) -> Floats:
    """The one-way ANOVA F of each feature. A constant feature has 0."""
    moments = class_moments(values, codes)
    apart = moments.means - moments.means[:, :1]
    between = (apart - (apart @ moments.sizes / len(codes))[:, None]) ** 2 @ moments.sizes / (len(moments.sizes) - 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(between > 0, between / moments.pooled_variance, 0.0)
