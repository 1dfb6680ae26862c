"""What a plan still lacks in the store, handed out in blocks of repetitions."""

import itertools
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from crossdesign.contracts.jobs import Scoring
from crossdesign.contracts.plan import Plan, PlannedMethod, PlannedSetting
from crossdesign.store import Store
from crossdesign.store.series import Piece, cover, survey

Sample = Mapping[int, Sequence[int]]
"""Some repetitions (from 0) of some settings, by their position in the plan."""

BLOCK_SECONDS = 2.0
BLOCK_BYTES = 48 << 20
BLOCK_REPETITIONS = 1000


def runs_folder(setting: PlannedSetting) -> str:
    return f"runs/{setting.key}"


def scores_folder(setting: PlannedSetting) -> str:
    return f"scores/{setting.key}"


@dataclass(frozen=True)
class Need:
    """Scores that a method lacks, and the key of its runs if those are stored."""

    method: PlannedMethod
    scorings: list[Scoring]
    stored: str | None


@dataclass(frozen=True)
class Span:
    """Repetitions that all lack the same things."""

    start: int
    stop: int
    needs: list[Need]

    def runs(self, setting: PlannedSetting) -> int:
        return (self.stop - self.start) * setting.restarts * sum(need.stored is None for need in self.needs)


@dataclass
class Lane:
    """One setting's open work. Its first block is one repetition, whose cost sets the size of the next."""

    setting: PlannedSetting
    spans: deque[Span]
    scores: dict[str, list[Piece]]
    size: int | None = None
    started: bool = False

    def learn(self, repetitions: int, seconds: float, size: int) -> None:
        """``seconds`` is the time of the block's slowest job, and ``size`` the bytes of all its artifacts."""
        share = min(BLOCK_SECONDS / max(seconds, 1e-6), BLOCK_BYTES / max(size, 1))
        self.size = max(1, min(int(repetitions * share), BLOCK_REPETITIONS))

    def take(self) -> Span:
        self.started = True
        span = self.spans.popleft()
        stop = min(span.stop, span.start + (self.size or 1))
        if stop < span.stop:
            self.spans.appendleft(replace(span, start=stop))
        return replace(span, stop=stop)


@dataclass
class Backlog:
    lanes: list[Lane] = field(default_factory=list)

    @classmethod
    def of(cls, plan: Plan, store: Store, ignored: Collection[str] = (), sample: Sample | None = None) -> "Backlog":
        lanes = []
        for at, setting in enumerate(plan.settings):
            wanted = (
                [range(setting.repetitions)] if sample is None else [range(one, one + 1) for one in sample.get(at, ())]
            )
            lanes.append(_lane(setting, wanted, store, plan.limits_tag, ignored))
        return cls(lanes)

    @property
    def runs(self) -> int:
        """Runs that have yet to be made."""
        return sum(span.runs(lane.setting) for lane in self.lanes for span in lane.spans)

    def next_lane(self) -> Lane | None:
        """The first setting with work, passing over those whose first block is still being timed."""
        waiting = None
        for lane in self.lanes:
            if lane.spans and (lane.size or not lane.started):
                return lane
            waiting = waiting or (lane if lane.spans else None)
        return waiting


def failed_pieces(plan: Plan, store: Store) -> set[str]:
    folders = [folder(setting) for setting in plan.settings for folder in (runs_folder, scores_folder)]
    surveys = (survey(store, folder, plan.limits_tag) for folder in folders)
    return {piece.key for found in surveys for pieces in found.values() for piece in pieces if piece.has_failures}


def _lane(
    setting: PlannedSetting, wanted: list[range], store: Store, limits_tag: str, ignored: Collection[str]
) -> Lane:
    stored_scores = survey(store, scores_folder(setting), limits_tag, ignored)
    methods = {method.series: method for method in reversed(setting.methods)}
    scores: dict[str, list[Piece]] = {}
    lacking: list[tuple[str, Scoring, list[range]]] = []
    for method, criterion in itertools.product(setting.methods, setting.criteria):
        if (series := setting.score_series(method, criterion)) not in scores:
            covers = [cover(stored_scores.get(series, ()), span.start, span.stop) for span in wanted]
            scores[series] = [piece for pieces, _ in covers for piece in pieces]
            if gaps := [gap for _, own in covers for gap in own]:
                scoring = Scoring(criterion=criterion.call, scope=criterion.scope, series=series)
                lacking.append((method.series, scoring, gaps))
    if not lacking:
        return Lane(setting, deque(), scores)

    stored_runs = survey(store, runs_folder(setting), limits_tag, ignored)
    runs = {series: cover(stored_runs.get(series, ()), 0, setting.repetitions)[0] for series in methods}
    edges: list[range | Piece] = [*(gap for *_, gaps in lacking for gap in gaps), *itertools.chain(*runs.values())]
    spans: deque[Span] = deque()
    for start, stop in itertools.pairwise(sorted({cut for edge in edges for cut in (edge.start, edge.stop)})):
        scorings: dict[str, list[Scoring]] = {}
        for series, scoring, gaps in lacking:
            if any(start in gap for gap in gaps):
                scorings.setdefault(series, []).append(scoring)
        if any(scoring.scope == "methods" for listed in scorings.values() for scoring in listed):
            scorings = {series: scorings.get(series, []) for series in methods}
        needs = [
            Need(
                methods[series], listed, next((one.key for one in runs[series] if one.start <= start < one.stop), None)
            )
            for series, listed in scorings.items()
        ]
        if needs and spans and (spans[-1].stop, spans[-1].needs) == (start, needs):
            spans[-1] = replace(spans[-1], stop=stop)
        elif needs:
            spans.append(Span(start, stop, needs))
    return Lane(setting, spans, scores)
