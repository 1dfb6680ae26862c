"""Each gene's mean and spread in two groups."""

from dataclasses import dataclass

import numpy as np

from crossdesign.contracts.arrays import Floats
from crossdesign.contracts.data import Dataset
from crossdesign.numerics.kernels import kernel

ROUNDING = 1e-12
"""A spread or a difference below this share of the mean is rounding error, and counts as 0."""


@dataclass(frozen=True)
class Moments:
    """``counts`` of observed values, ``means`` and ``squares`` about the means are 2 x genes, the reference first."""

    counts: Floats
    means: Floats
    squares: Floats
    difference: Floats
    complete: bool

    @property
    def sizes(self) -> Floats:
        """The two group sizes: numbers if no value is missing, else one per gene."""
        return self.counts[:, 0] if self.complete else self.counts

    @property
    def df(self) -> Floats:
        """Residual degrees of freedom. A group with no observed value has no mean to estimate."""
        df: Floats = np.maximum(self.sizes - 1, 0).sum(axis=0)
        return df

    @property
    def variance(self) -> Floats:
        """Pooled over both groups."""
        with np.errstate(invalid="ignore"):
            variance: Floats = (self.squares[0] + self.squares[1]) / self.df
        return variance

    def standard_error(self, variance: Floats) -> Floats:
        """Of the difference, if both groups have this variance."""
        with np.errstate(divide="ignore", invalid="ignore"):
            error: Floats = np.sqrt(variance * (1 / self.sizes).sum(axis=0))
        return error

    def pooled(self) -> Floats:
        """Student's t, with the pooled variance."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.difference / self.standard_error(self.variance)

    def welch(self) -> tuple[Floats, Floats]:
        """Welch's t and its degrees of freedom. Both are missing for a gene that is constant within both groups."""
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = self.squares / (self.counts * (self.counts - 1))
            total = shares[0] + shares[1]
            df = total**2 / (shares**2 / (self.counts - 1)).sum(axis=0)
            return np.where(total > 0, self.difference / np.sqrt(total), np.nan), df


def group_moments(data: Dataset) -> Moments:
    values = data.layer.values
    counts, means, squares = np.empty((3, 2, len(values)))
    difference = np.empty(len(values))
    missing = _accumulate(values, data.groups.codes.astype(np.float64), counts, means, squares, difference)
    return Moments(counts, means, squares, difference, complete=not missing)


@kernel(fastmath={"reassoc", "contract"})
def _accumulate(
    values: Floats, second: Floats, counts: Floats, means: Floats, squares: Floats, difference: Floats
) -> bool:
    """Fill the four results and say whether a value is missing. ``second`` is 1 for the second group's samples."""
    genes, samples = values.shape
    size = 0.0
    for sample in range(samples):
        size += second[sample]
    missing = False
    for gene in range(genes):
        count_a, count_b, sum_a, sum_b = samples - size, size, 0.0, 0.0
        for sample in range(samples):
            sum_a += values[gene, sample] * (1 - second[sample])
            sum_b += values[gene, sample] * second[sample]
        if np.isnan(sum_a):
            missing, sum_a, sum_b = True, 0.0, 0.0
            for sample in range(samples):
                if np.isnan(values[gene, sample]):
                    count_a -= 1 - second[sample]
                    count_b -= second[sample]
                else:
                    sum_a += values[gene, sample] * (1 - second[sample])
                    sum_b += values[gene, sample] * second[sample]
        mean_a, mean_b, squares_a, squares_b = sum_a / count_a, sum_b / count_b, 0.0, 0.0
        for sample in range(samples):
            residual = values[gene, sample] - (mean_b if second[sample] else mean_a)
            square = 0.0 if np.isnan(residual) else residual * residual
            squares_a += square * (1 - second[sample])
            squares_b += square * second[sample]
        counts[0, gene], counts[1, gene], means[0, gene], means[1, gene] = count_a, count_b, mean_a, mean_b
        squares[0, gene] = squares_a if squares_a > count_a * (ROUNDING * mean_a) ** 2 else 0.0
        squares[1, gene] = squares_b if squares_b > count_b * (ROUNDING * mean_b) ** 2 else 0.0
        difference[gene] = 0.0 if abs(mean_b - mean_a) < ROUNDING * abs(mean_a) else mean_b - mean_a
    return missing
