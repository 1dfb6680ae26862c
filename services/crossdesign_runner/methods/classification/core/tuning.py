"""The inner cross-validation loop, and the output that every classifier returns."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from crossdesign.contracts.arrays import Bools, Floats, Ints
from crossdesign.contracts.data import Dataset
from crossdesign.contracts.outputs import Fit, Prediction
from crossdesign.numerics.folds import stratified_folds


def inner_folds(codes: Ints, wanted: int, rng: np.random.Generator) -> Ints:
    """Stratified, and few enough that each fold holds every class."""
    return stratified_folds(codes, max(min(wanted, int(np.bincount(codes).min())), 2), rng)


def fold_note(folds: Ints, wanted: int) -> str:
    return "A class has fewer samples than the inner loop has folds, so fewer were used." * bool(
        folds.max() + 1 < wanted
    )


def cross_validate(
    values: Floats, codes: Ints, folds: Ints, scores: Callable[[Floats, Ints, Floats], Floats]
) -> Floats:
    """Candidates x samples x classes, from ``scores(training values, their codes, held-out values)`` of each fold."""
    tests = [folds == fold for fold in np.unique(folds)]
    found = [scores(values.compress(~test, axis=1), codes[~test], values.compress(test, axis=1)) for test in tests]
    return np.concatenate(found, axis=1)[:, np.argsort(np.argsort(folds, kind="stable"))]


def errors(scores: Floats, codes: Ints) -> Ints:
    counts: Ints = (scores.argmax(axis=-1) != codes).sum(axis=-1)
    return counts


def single_loop(scores: Floats, folds: Ints) -> dict[str, Any]:
    """The chosen candidate's scores in the inner loop, as the criteria read them from ``details``."""
    return {"single_loop": {"scores": np.ascontiguousarray(scores), "folds": folds}}


def classifier(
    data: Dataset,
    scores: Callable[[Floats], Floats],
    selected: Bools,
    *,
    weights: Floats | None = None,
    details: Mapping[str, Any],
    notes: Iterable[str] = (),
    steps: Mapping[str, Any],
) -> Fit:
    classes = data.groups.levels

    def predict(new: Dataset) -> Prediction:
        found = scores(new.layer.values)
        return Prediction(value=classes[found.argmax(axis=1)], classes=classes, probabilities=found)

    known = {**details, "notes": [note for note in notes if note]}
    return Fit(predict=predict, selected=selected, coefficients=weights, details=known, steps=steps)
