"""The predictions that a classifier is judged on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crossdesign.contracts.arrays import Floats, Ints
from crossdesign.contracts.case import Case
from crossdesign.contracts.outputs import Fit
from crossdesign.errors import MethodError, NotApplicable


class Fold(NamedTuple):
    """Classes are coded as in the whole data set. ``scores`` is samples x classes, if the method gives any."""

    samples: Ints
    truth: Ints
    predicted: Ints
    scores: Floats | None


def folds_of(cases: Sequence[Case[Fit]], estimate: str) -> list[Fold]:
    if estimate == "single_loop":
        whole = [case for case in cases if case.part.test is None]
        return [fold for case in whole or cases for fold in _inner(case)]
    folds = [_held_out(case, case.part.test) for case in cases if case.part.test is not None]
    if not folds:
        raise NotApplicable("Nothing is held out. Give the setting a resampler, such as 'folds'.")
    return folds


def _held_out(case: Case[Fit], test: Ints) -> Fold:
    prediction, groups = case.output.held_out, case.parent.groups
    if prediction is None:
        raise NotApplicable("The method predicts nothing.")
    matches = np.asarray(prediction.value, dtype=np.str_)[:, None] == groups.levels
    if not (known := matches.any(axis=1)).all():
        raise MethodError(f"The method predicts '{prediction.value[known.argmin()]}', which is not a group's name.")
    scores = None
    if prediction.probabilities is not None and prediction.classes is not None:
        scores = _over(case, prediction.classes, prediction.probabilities)
    return Fold(test, groups.codes[test], matches.argmax(axis=1), scores)


def _inner(case: Case[Fit]) -> list[Fold]:
    if (loop := case.output.details.get("single_loop")) is None:
        raise NotApplicable("The method tuned nothing here, so it has no single-loop estimate.")
    codes = case.parent.groups.codes
    samples = np.arange(len(codes)) if case.part.train is None else case.part.train
    scores = _over(case, case.data.groups.levels, loop["scores"])
    tests = [loop["folds"] == fold for fold in np.unique(loop["folds"])]
    return [Fold(samples[test], codes[samples[test]], scores[test].argmax(axis=1), scores[test]) for test in tests]


def _over(case: Case[Fit], classes: np.ndarray, scores: Floats) -> Floats:
    """With a column for each class of the whole data set. One that the method never saw scores lowest."""
    levels = case.parent.groups.levels
    own, whole = np.nonzero(np.asarray(classes, dtype=np.str_)[:, None] == levels)
    placed = np.full((len(scores), len(levels)), -np.inf)
    placed[:, whole] = np.asarray(scores)[:, own]
    return placed
