"""Backward elimination by AIC."""

from collections.abc import Sequence
from typing import NamedTuple

from crossdesign_aggregator.meta.models import Model, Models, Terms


class Step(NamedTuple):
    """``margin`` is how close the decision was, in AIC."""

    current: Model
    without: dict[str, Model]
    dropped: str | None
    margin: float


def less(terms: Terms, dropped: str) -> Terms:
    return tuple(term for term in terms if term != dropped)


def eliminate(models: Models, terms: Terms, forced: Terms, left_out: Sequence[int | None]) -> list[list[Step]]:
    """A path for each group of studies left out. The paths advance together, so that their models share batches."""
    current = dict(zip(left_out, models.fit([(terms, group) for group in left_out]), strict=True))
    paths: dict[int | None, list[Step]] = {group: [] for group in left_out}
    while current:
        tried = [
            (group, term)
            for group, model in current.items()
            for term in model.terms
            if group is None or term not in forced
        ]
        keys = [(less(current[group].terms, term), group) for group, term in tried]
        without: dict[int | None, dict[str, Model]] = {group: {} for group in current}
        for (group, term), model in zip(tried, models.fit(keys, [current[group] for group, _ in tried]), strict=True):
            without[group][term] = model
        steps = {group: _decide(model, without[group], forced) for group, model in current.items()}
        for group, step in steps.items():
            paths[group].append(step)
        current = {group: step.without[step.dropped] for group, step in steps.items() if step.dropped is not None}
    return list(paths.values())


def _decide(current: Model, without: dict[str, Model], forced: Terms) -> Step:
    """A factor that the others determine goes first: it changes nothing, and would shield its twin from any test."""
    open_terms = [term for term in without if term not in forced]
    if aliased := [term for term in open_terms if without[term].n_parameters == current.n_parameters]:
        return Step(current, without, aliased[-1], float("inf"))
    if not open_terms:
        return Step(current, without, None, float("inf"))
    best, *others = sorted(open_terms, key=lambda term: round(without[term].aic, 6))
    gain = current.aic - without[best].aic
    if gain <= 0:
        return Step(current, without, None, -gain)
    return Step(current, without, best, min([gain, *(without[term].aic - without[best].aic for term in others)]))
