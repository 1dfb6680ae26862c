"""A classification tree, pruned as rpart prunes, and a random forest."""

from math import isqrt

import numpy as np

from crossdesign.contracts.arrays import Floats, Ints
from crossdesign.contracts.data import Dataset
from crossdesign.contracts.outputs import Fit
from crossdesign_runner.methods.classification.core.pipeline import select_and_fit
from crossdesign_runner.methods.classification.core.rule import Rule
from crossdesign_runner.methods.classification.learners import ForestParams, TreeParams
from crossdesign_runner.methods.common.forest import grow_forest


def tree(data: Dataset, params: TreeParams, rng: np.random.Generator) -> Fit:
    from sklearn.tree import DecisionTreeClassifier

    def learn(values: Floats, codes: Ints) -> Rule:
        centre = values.mean(axis=1)  # scikit-learn splits in single precision
        grown = DecisionTreeClassifier(
            min_samples_split=params.min_split, min_samples_leaf=params.min_leaf, max_depth=30, random_state=0
        ).fit(values.T - centre, codes)
        nodes = grown.tree_
        shares: Floats = nodes.value[:, 0]
        errors = np.round(nodes.n_node_samples * (1 - shares.max(axis=1)))
        leaves = _pruned(nodes.children_left, nodes.children_right, errors, params.complexity)
        return Rule(lambda new: shares[leaves[grown.apply(new.T - centre)]])

    return select_and_fit(learn, data, params, rng)


def forest(data: Dataset, params: ForestParams, rng: np.random.Generator) -> Fit:
    def learn(values: Floats, codes: Ints) -> Rule:
        member = np.eye(codes.max() + 1)[codes]
        return Rule(grow_forest(values, member, params.trees, isqrt(len(values)), 1, rng).predict)

    return select_and_fit(learn, data, params, rng)


def _pruned(left: Ints, right: Ints, errors: Floats, complexity: float) -> Ints:
    """Each node's leaf in the smallest subtree that minimises errors + complexity x the root's errors x splits."""
    cost, leaves, splits = errors.copy(), np.arange(len(errors)), np.flatnonzero(left > 0)
    for node in splits[::-1]:
        cost[node] = min(cost[node], cost[left[node]] + cost[right[node]] + complexity * errors[0])
    for node in splits:
        if leaves[node] != node or cost[node] == errors[node]:
            leaves[[left[node], right[node]]] = leaves[node]
    return leaves
