"""A study's scores as tables: what the report and its sections read."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crossdesign.contracts.plan import Plan, PlannedCriterion, PlannedMethod, PlannedSetting
from crossdesign.engine.study_run import notes_key
from crossdesign.store import Missing, Store
from crossdesign.store.series import Piece, cover
from crossdesign_aggregator.crossing import crossing, optimism
from crossdesign_aggregator.cubes import Cube, Shelf, cubes_of, shelves_of
from crossdesign_aggregator.overall import Overall
from crossdesign_aggregator.summary import summarise

SCORE_COLUMNS = ["design", "data", "repetition", "method", "criterion", "value", "status", "seconds"]
STORED = ("value", "status", "seconds", "se", "failed", "message", "stage", "log", "values", "details")


class Detail(NamedTuple):
    """The ``details`` of one ``Score``. ``number`` counts the calls of the criterion within the repetition."""

    design: str
    data: str
    repetition: int
    method: str
    criterion: str
    number: int
    details: Mapping[str, Any]


def _reading(plan: Plan, store: Store) -> list[str]:
    notes: dict[str, None] = {}
    for key in dict.fromkeys(notes_key(setting.base) for setting in plan.settings):
        with suppress(Missing):
            notes |= dict.fromkeys(store.read(key))
    return list(notes)


@dataclass(frozen=True)
class Results:
    """``scores`` has a row per repetition, method and criterion, with the columns of ``scores.csv`` and these:

    ``se``: the value's standard error over restarts. ``values``: the list that ``value`` is the mean of, if the
    criterion was called for several parts or restarts. ``failed``, ``message``, ``stage``: the runs that failed, why,
    and whether in the data, the method or the criterion. ``log``: what the method printed. ``details``.

    ``reading`` says what was decided or left out when the user's data were read.
    """

    plan: Plan
    scores: pd.DataFrame
    reading: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, plan: Plan, pieces: Mapping[str, list[Piece]], store: Store) -> "Results":
        columns: dict[str, list[Any]] = {name: [] for name in STORED}
        series = []
        for setting in plan.settings:
            for method in setting.methods:
                for criterion in setting.criteria:
                    series.append((setting.design, setting.name, method.label, criterion.label, setting.repetitions))
                    for piece in cover(pieces[setting.score_series(method, criterion)], 0, setting.repetitions)[0]:
                        stored = store.read(piece.key)
                        rows = slice(piece.start - piece.first, piece.stop - piece.first)
                        for name, column in columns.items():
                            column += stored[name][rows] if name in stored else [None] * (piece.stop - piece.start)
        *names, lengths = zip(*series, strict=True)
        keys = ("design", "data", "method", "criterion")
        frame = {key: np.repeat(np.array(one, dtype=object), lengths) for key, one in zip(keys, names, strict=True)}
        frame["repetition"] = np.concatenate([np.arange(1, length + 1) for length in lengths])
        for name, column in columns.items():
            numeric = name in ("value", "seconds", "se", "failed")
            frame[name] = np.array(column, dtype=float) if numeric else np.fromiter(column, object, len(column))
        order = [*SCORE_COLUMNS, *(name for name in STORED if name not in SCORE_COLUMNS)]
        return cls(plan, pd.DataFrame({name: frame[name] for name in order}), _reading(plan, store))

    @cached_property
    def cubes(self) -> list[Cube]:
        return cubes_of(self.plan, self.scores)

    @cached_property
    def shelves(self) -> list[Shelf]:
        return shelves_of(self.cubes)

    @cached_property
    def overall(self) -> list[Overall]:
        """Per design and primary criterion."""
        return [Overall(one) for one in self.shelves if one.criterion.primary and one.criterion.direction != "none"]

    @cached_property
    def optimism(self) -> pd.DataFrame:
        return optimism(self.plan, self.shelves)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The rows of ``summary.csv``."""
        return summarise(self.cubes, self.shelves)

    @cached_property
    def crossing(self) -> pd.DataFrame:
        """The rows of ``crossing.csv``: each method of interest under each origin of the design's components."""
        return crossing(self.plan, self.shelves)

    @cached_property
    def settings(self) -> pd.DataFrame:
        """``design``, ``data`` and each setting's tags and grid values, to merge with the other tables."""
        return pd.DataFrame([{**one.tags, "design": one.design, "data": one.name} for one in self.plan.settings])

    @cached_property
    def methods(self) -> list[str]:
        """All labels, with the methods of interest first."""
        labels = [method.label for setting in self.plan.settings for method in setting.methods]
        return sorted(dict.fromkeys(labels), key=lambda label: label not in self.plan.interests)

    def criteria(self, *names: str) -> dict[str, PlannedCriterion]:
        """By label, the study's criteria that are one of the named components; all of them without a name."""
        listed = (criterion for setting in self.plan.settings for criterion in setting.criteria)
        return {one.label: one for one in listed if not names or one.call.name in names}

    def planned_methods(self) -> Iterator[tuple[PlannedSetting, PlannedMethod]]:
        return ((setting, method) for setting in self.plan.settings for method in setting.methods)

    def details(self, *names: str) -> Iterator[Detail]:
        """What the named criteria returned beside their values."""
        rows = self.scores[self.scores["criterion"].isin(self.criteria(*names)) & self.scores["details"].notna()]
        for row in rows.itertuples():
            for number, details in enumerate(row.details):
                yield Detail(row.design, row.data, row.repetition, row.method, row.criterion, number, details)
