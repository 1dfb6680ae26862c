"""What methods return. Per-feature arrays run over all layers in their order.

Every output has two free mappings. ``details`` (JSON values and arrays) is stored, and criteria can read it.
``steps`` holds intermediate results for tests and for debugging; it is not stored.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from crossdesign.contracts.arrays import Array, Bools, Floats, Ints, Names
from crossdesign.contracts.data import Dataset
from crossdesign.errors import NotApplicable
from crossdesign.numerics.testing import benjamini_hochberg
from crossdesign.tasks import OutputKind


@dataclass(frozen=True, kw_only=True, eq=False)
class Output:
    kind: ClassVar[OutputKind]
    details: Mapping[str, Any] = field(default_factory=dict)
    steps: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, eq=False)
class Ranking(Output):
    """Evidence per feature; NaN where there is none. A higher ``score`` is more evidence.

    Give ``score`` only if it orders features otherwise than ``p_value`` does, and ``adjusted_p_value`` only if it is
    not the Benjamini-Hochberg adjustment of ``p_value``.
    """

    kind: ClassVar[OutputKind] = "ranking"
    log2_fold_change: Floats | None = None
    statistic: Floats | None = None
    p_value: Floats | None = None
    adjusted_p_value: Floats | None = None
    score: Floats | None = None
    selected: Bools | None = None

    @cached_property
    def evidence(self) -> Floats:
        """What features are ranked by: the score, else minus the p-value, else the selection."""
        if self.score is not None:
            return self.score
        if self.p_value is not None:
            # Tails that sum to 1 miss it in the last digit, by chance. That must not order the features.
            return np.where(self.p_value > 1 - 1e-13, -1.0, -self.p_value)
        return np.asarray(self.selected, dtype=np.float64)

    @cached_property
    def order(self) -> Ints:
        """Features from the most evidence to the least. Ties keep row order; missing values come last."""
        return np.argsort(-self.evidence, kind="stable")

    @cached_property
    def adjusted(self) -> Floats | None:
        """The method's adjusted p-values, else those of Benjamini and Hochberg, if it has p-values."""
        if self.adjusted_p_value is None and self.p_value is not None:
            return benjamini_hochberg(self.p_value)
        return self.adjusted_p_value

    def called(self, level: float | None = None) -> Bools:
        """The features with an adjusted p-value of at most ``level``; a method without p-values gives its selection.

        With no level, the method's own selection comes first, and then the level 0.05.
        """
        if self.selected is not None and (level is None or self.adjusted is None):
            return self.selected
        if self.adjusted is None:
            raise NotApplicable("the method gives neither p-values nor a selection")
        return self.adjusted <= (0.05 if level is None else level)


@dataclass(frozen=True, kw_only=True, eq=False)
class Clustering(Output):
    """A whole number per sample, in the order of ``Dataset.samples``."""

    kind: ClassVar[OutputKind] = "clustering"
    labels: Ints


@dataclass(frozen=True, kw_only=True, eq=False)
class Prediction:
    """A response or a group name per sample.

    A classifier adds ``probabilities`` (or any scores; samples x ``classes``). A regression that has a predictive
    distribution adds it as a normal mixture: ``means``, ``sds`` and ``weights``, each samples x components.
    """

    value: Array
    classes: Names | None = None
    probabilities: Floats | None = None
    means: Floats | None = None
    sds: Floats | None = None
    weights: Floats | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Fit(Output):
    """A fitted predictor, with the training samples' ``fitted`` values and cluster ``labels`` if it has them.

    The runner calls ``predict`` on the held-out samples, which carry no response, and stores that as ``held_out``.
    """

    kind: ClassVar[OutputKind] = "fit"
    predict: Callable[[Dataset], Prediction] | None = None
    held_out: Prediction | None = None
    fitted: Array | None = None
    labels: Ints | None = None
    selected: Bools | None = None
    coefficients: Floats | None = None
