"""Selected features, and the pathways that they point to, against the truth."""

import math

import numpy as np

from crossdesign.contracts.arrays import Bools, Floats
from crossdesign.contracts.case import Case
from crossdesign.contracts.data import Dataset, is_missing
from crossdesign.contracts.outputs import Ranking
from crossdesign.numerics.testing import benjamini_hochberg
from crossdesign.plugins import Params
from crossdesign_evaluator.criteria.gene_sets.fisher import over_representation
from crossdesign_evaluator.criteria.recovery import PathwayMccParams


def feature_mcc(case: Case[Ranking], params: Params, rng: np.random.Generator) -> float:
    return matthews(case.output.called(), case.parent.feature_flags("is_signal"))


def pathway_mcc(case: Case[Ranking], params: PathwayMccParams, rng: np.random.Generator) -> float:
    p_values, perturbed = pathway_tests(case.parent, case.output.called())
    return matthews(benjamini_hochberg(p_values) < params.level, perturbed)


def pathway_tests(data: Dataset, selected: Bools) -> tuple[Floats, Bools]:
    """Each pathway's p-value and whether it is perturbed. The universe is all features of all layers."""
    pathway, perturbed = data.feature_column("pathway"), data.feature_flags("pathway_perturbed")
    known = ~is_missing(pathway)
    codes = np.unique(pathway[known], return_inverse=True)[1]
    hits = np.bincount(codes, selected[known]).astype(np.int64)
    p_values = over_representation(hits, np.bincount(codes), int(selected.sum()), len(selected))
    return p_values, np.bincount(codes, perturbed[known]) > 0


def matthews(called: Bools, truth: Bools) -> float:
    """It is 0 if nothing or everything is called, or true."""
    total, hits, calls, true = len(truth), int((called & truth).sum()), int(called.sum()), int(truth.sum())
    return (total * hits - calls * true) / (math.sqrt(calls * (total - calls) * true * (total - true)) or 1.0)
