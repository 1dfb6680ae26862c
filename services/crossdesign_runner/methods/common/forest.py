"""Breiman's random forest, as R's randomForest grows it. Features are in rows.

Splits minimise the summed squares of the ``targets`` (samples x columns): one column for a regression, or an indicator
per class, which gives the Gini index.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from crossdesign.contracts.arrays import Floats, Ints
from crossdesign.numerics.kernels import kernel

TIE = 1 + 1e-9
"""Of splits that are equally good but for rounding, the first one tried is kept."""


class Tree(NamedTuple):
    """Per node: its feature (-1 in a leaf) and the first of its two children; its threshold; its mean targets."""

    links: Ints
    thresholds: Floats
    means: Floats

    def predict(self, values: Floats) -> Floats:
        return self.means[_leaves(self.links, self.thresholds, _as_layer(values))]


class Forest(NamedTuple):
    """``out_of_bag`` is each training sample's mean over the trees that did not draw it; NaN if all did."""

    trees: list[Tree]
    out_of_bag: Floats

    def predict(self, values: Floats) -> Floats:
        values, total = _as_layer(values), np.zeros((values.shape[1], self.out_of_bag.shape[1]))
        for tree in self.trees:
            total += tree.predict(values)
        return total / len(self.trees)


def grow_forest(
    values: Floats, targets: Floats, trees: int, candidates: int, node_size: int, rng: np.random.Generator
) -> Forest:
    """Each split tries ``candidates`` random features. A node of up to ``node_size`` drawn samples is a leaf."""
    values, targets, n = _as_layer(values), np.array(targets, dtype=np.float64, order="C"), len(targets)
    order = np.argsort(values, axis=1).astype(np.uint32)
    ranks = np.argsort(order, axis=1).astype(np.uint32)
    grown, sums, counts = [], np.zeros_like(targets), np.zeros((n, 1))
    for _ in range(trees):
        drawn = np.bincount(rng.integers(n, size=n), minlength=n)
        room = Tree(np.empty((2 * n, 2), np.int64), np.empty(2 * n), np.empty((2 * n, targets.shape[1])))
        members, seed = np.flatnonzero(drawn), int(rng.integers(2**62))
        nodes = _grow(values, order, ranks, targets, drawn.astype(float), members, candidates, node_size, seed, *room)
        grown.append(tree := Tree(room.links[:nodes].copy(), room.thresholds[:nodes].copy(), room.means[:nodes].copy()))
        counts += (absent := (drawn == 0)[:, None])
        sums += absent * tree.predict(values)
    with np.errstate(invalid="ignore"):
        return Forest(grown, sums / counts)


def _as_layer(values: Floats) -> Floats:
    """One array type, so that the kernels compile once."""
    view = np.ascontiguousarray(values, dtype=np.float64).view()
    view.flags.writeable = False
    return view


@kernel
def _grow(
    values: Floats,
    order: Ints,
    ranks: Ints,
    targets: Floats,
    drawn: Floats,
    members: Ints,
    candidates: int,
    node_size: int,
    seed: int,
    links: Ints,
    thresholds: Floats,
    means: Floats,
) -> int:
    """A node's samples are put in a feature's order by setting the bits of their ranks, which needs no sorting."""
    (p, n), columns = values.shape, targets.shape[1]
    spans, pool = np.empty((len(links), 2), np.int64), np.arange(p)
    bits, left, deviations = np.zeros(n // 64 + 1, np.uint64), np.empty(columns), np.empty((n, columns))
    spans[0, 0], spans[0, 1], nodes, node, state, one = 0, len(members), 1, -1, np.uint64(seed), np.uint64(1)
    while node + 1 < nodes:
        node += 1
        own = members[spans[node, 0] : spans[node, 1]]
        size = _centre(own, targets, drawn, means[node], deviations)
        links[node, 0], best = -1, 0.0
        for tried in range(candidates if size > node_size else 0):
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            pick = tried + (np.int64(state >> np.uint64(33)) * (p - tried) >> 31)
            feature = pool[pick]
            pool[pick], pool[tried] = pool[tried], feature
            for sample in own:
                rank = np.uint64(ranks[feature, np.uint64(sample)])
                bits[rank >> np.uint64(6)] |= one << (rank & np.uint64(63))
            weight, squares, last = 0.0, 0.0, np.inf
            for c in range(columns):
                left[c] = 0.0
            for at in range(len(bits)):
                word, bits[at] = bits[at], 0
                while word:
                    sample = order[feature, np.uint64(64 * at) + trailing_zeros(word)]  # type: ignore[index, call-arg]
                    word &= word - one
                    value = values[feature, sample]
                    if squares > best * weight * (size - weight) and value > last:
                        best, middle = TIE * squares / (weight * (size - weight)), (last + value) / 2
                        links[node, 0], thresholds[node] = feature, middle if middle < value else last
                    weight, squares, last = weight + drawn[sample], 0.0, value
                    for c in range(columns):
                        left[c] += deviations[sample, c]
                        squares += left[c] * left[c]
        if links[node, 0] >= 0:
            below = 0
            for at in range(len(own)):
                if values[links[node, 0], own[at]] <= thresholds[node]:
                    own[below], own[at] = own[at], own[below]
                    below += 1
            spans[nodes, 0], spans[nodes + 1, 1] = spans[node, 0], spans[node, 1]
            spans[nodes, 1] = spans[nodes + 1, 0] = spans[node, 0] + below
            links[node, 1], nodes = nodes, nodes + 2
    return nodes


@kernel
def _centre(own: Ints, targets: Floats, drawn: Floats, mean: Floats, deviations: Floats) -> float:
    """Fills in a node's mean and its weighted deviations. Returns its size, or 0 if its targets are all equal."""
    size, varies = 0.0, False
    for sample in own:
        size += drawn[sample]
    for c in range(len(mean)):
        total = 0.0
        for sample in own:
            total += drawn[sample] * targets[sample, c]
            varies |= targets[sample, c] != targets[own[0], c]
        mean[c] = total / size
        for sample in own:
            deviations[sample, c] = drawn[sample] * (targets[sample, c] - mean[c])
    return size if varies else 0.0


@kernel
def _leaves(links: Ints, thresholds: Floats, values: Floats) -> Ints:
    leaves = np.empty(values.shape[1], np.int64)
    for sample in range(len(leaves)):
        node = 0
        while links[node, 0] >= 0:
            node = links[node, 1] + (1 if values[links[node, 0], sample] > thresholds[node] else 0)
        leaves[sample] = node
    return leaves
