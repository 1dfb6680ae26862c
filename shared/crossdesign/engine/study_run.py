"""One study on its way from a plan to a report: which jobs are ready, and what follows from each outcome."""

import itertools
import uuid
from collections import Counter
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any, Literal

from crossdesign.contracts.jobs import (
    AggregateJob,
    Block,
    EvaluateJob,
    Job,
    Outcome,
    PrepareJob,
    RunJob,
    Scored,
    SimulateJob,
)
from crossdesign.contracts.plan import Plan, PlannedSetting, Recipe
from crossdesign.engine.backlog import Backlog, Lane, Sample, Span, failed_pieces, runs_folder, scores_folder
from crossdesign.plugins.catalogue import engine_version
from crossdesign.store import Store, digest
from crossdesign.store.series import Piece
from crossdesign.tasks import TASKS

State = Literal["running", "done", "failed", "cancelled"]
Flow = Generator[list[Job], list[Outcome], None]
"""A sequence of stages: it yields jobs that can run side by side, and is sent their outcomes."""

MOST_REMAKES = 3
"""Surveys in a row that a missing artifact may cause, beyond one for each method whose outputs may be damaged."""


@dataclass
class _Stage:
    flow: Flow
    jobs: list[Job] = field(default_factory=list)
    unsent: list[Job] = field(default_factory=list)
    outcomes: dict[str, Outcome] = field(default_factory=dict)


def base_folder(recipe: Recipe) -> str | None:
    return f"bases/{digest(engine_version(), recipe.key)}" if recipe.sources else None


def notes_key(recipe: Recipe) -> str:
    """What was decided in reading the data. It is kept with the scores, since a report needs it after a ``gc``."""
    return f"scores/notes/{recipe.key}"


class StudyRun:
    """Holds no state that the store lacks: a new one for the same plan goes on where this one stopped.

    With a ``sample``, only those repetitions are scored, and there is no report.
    """

    def __init__(
        self,
        plan: Plan,
        store: Store,
        report_version: str,
        *,
        name: str | None = None,
        retry_failed: bool = False,
        sample: Sample | None = None,
    ) -> None:
        self.plan, self.store, self._report_version = plan, store, report_version
        self.name = name or uuid.uuid4().hex
        self._sample = sample
        self.state: State = "running"
        self.message = ""
        self.report = ""
        """The key of the report, once the study is done."""
        self.failures: Counter[str] = Counter()
        self._ignored = failed_pieces(plan, store) if retry_failed else set()
        self._ids = (f"{prefix}-{number}" for prefix in [uuid.uuid4().hex[:12]] for number in itertools.count())
        self._stages: list[_Stage] = []
        self._sent: dict[str, _Stage] = {}
        self._remakes, self._stale = 0, False
        self._survey()
        self.runs_cached = plan.runs - self.runs_left

    @property
    def scratch(self) -> str:
        return f"scratch/{self.name}"

    @property
    def queues(self) -> set[str]:
        """The queues that the study's open jobs are for."""
        return {job.queue for stage in self._stages for job in stage.jobs if job.id not in stage.outcomes}

    @property
    def scores(self) -> dict[str, list[Piece]]:
        """By series, where the scores were at the last survey. Settings with the same data can differ in length."""
        found: dict[str, list[Piece]] = {}
        for lane in sorted(self._backlog.lanes, key=lambda lane: lane.setting.repetitions):
            found |= {series: pieces for series, pieces in lane.scores.items() if pieces}
        return found

    @property
    def remark(self) -> str:
        failed = f"{self.failures.total():,} failed" if self.failures else ""
        return "writing the report" if "aggregator" in self.queues else "reading the data" if self._bases else failed

    def next_job(self, has_room: Callable[[str], bool], window: int) -> Job | None:
        """The oldest ready job whose queue has room. At most ``window`` blocks are open at a time."""
        while self.state == "running":
            for stage in self._stages:
                for job in stage.unsent:
                    if has_room(job.queue):
                        stage.unsent.remove(job)
                        self._sent[job.id] = stage
                        return job
            if len(self._stages) >= window or not (flow := self._next_flow(has_room)):
                break
            self._stages.append(_Stage(flow))
            self._advance(self._stages[-1], None)
        return None

    def finish(self, job: Job, outcome: Outcome) -> None:
        if self.state != "running" or not (stage := self._sent.pop(job.id, None)):
            return
        if outcome.state == "missing" and self._remakes > MOST_REMAKES + max(
            len(one.methods) for one in self.plan.settings
        ):
            return self.end("failed", f"{outcome.message} Do all the workers use the same store?")
        if outcome.state in ("refused", "unavailable"):
            return self.end("failed", outcome.message)
        if outcome.state == "lost" and job.kind != "run":
            return self.end("failed", f"The {job.queue} failed: {outcome.message}")
        stage.outcomes[job.id] = outcome
        if len(stage.outcomes) == len(stage.jobs):
            self._advance(stage, [stage.outcomes[one.id] for one in stage.jobs])

    def end(self, state: State, message: str = "") -> None:
        self.state, self.message = state, message

    def _advance(self, stage: _Stage, outcomes: list[Outcome] | None) -> None:
        try:
            if outcomes and any(outcome.state == "missing" for outcome in outcomes):
                self._remakes += not self._stale
                self._stale = True
                raise StopIteration
            stage.jobs = next(stage.flow) if outcomes is None else stage.flow.send(outcomes)
            stage.unsent, stage.outcomes = list(stage.jobs), {}
        except StopIteration:
            self._stages.remove(stage)

    def _survey(self) -> None:
        self._backlog = Backlog.of(self.plan, self.store, self._ignored, self._sample)
        self.runs_left = self._backlog.runs
        bases = {base_folder(lane.setting.base): lane.setting.base for lane in self._backlog.lanes if lane.spans}
        self._bases = {
            folder: recipe
            for folder, recipe in bases.items()
            if folder and not {"layers", "truth"} <= set(self.store.names(folder))
        }
        self._stale = False

    def _next_flow(self, has_room: Callable[[str], bool]) -> Flow | None:
        """Data that are made once come first, then the blocks, then the report; after any change, a new survey."""
        if self._stale and not self._stages:
            self._survey()
        if self._stale:
            return None
        if self._bases:
            return None if self._stages else self._prepare()
        if lane := self._backlog.next_lane():
            return self._score(lane, lane.take()) if has_room("simulator") or not self._stages else None
        if self._stages:
            return None
        if any(lane.started for lane in self._backlog.lanes):
            self._stale = True
            return self._next_flow(has_room)
        return self._aggregate()

    def _header(self, queue: str) -> dict[str, Any]:
        return {"id": next(self._ids), "study": self.name, "queue": queue, "limits": self.plan.study.limits}

    def _prepare(self) -> Flow:
        yield [PrepareJob(**self._header("simulator"), recipe=one, folder=key) for key, one in self._bases.items()]
        self._bases = {}

    def _score(self, lane: Lane, span: Span) -> Flow:
        setting = lane.setting
        block = Block(
            start=span.start,
            stop=span.stop,
            seed=self.plan.study.seed,
            stream=setting.stream,
            base=base_folder(setting.base),
            scratch=f"{self.scratch}/{next(self._ids)}",
            limits_tag=self.plan.limits_tag,
        )
        visible = self._visible(setting)
        outcomes = yield [
            SimulateJob(
                **self._header("simulator"),
                block=block,
                recipe=setting.each,
                resample=setting.resample,
                visible=visible,
            )
        ]
        keys = {need.method.series: need.stored for need in span.needs}
        lost: dict[str, str] = {}
        if methods := [need.method for need in span.needs if not need.stored]:
            ran = yield [
                RunJob(
                    **self._header(f"method-{self.plan.card(method.call).plugin}"),
                    block=block,
                    method=method,
                    restarts=setting.restarts,
                    folder=runs_folder(setting) if setting.keep_outputs else block.scratch,
                )
                for method in methods
            ]
            for method, outcome in zip(methods, ran, strict=True):
                keys[method.series], lost[method.series] = outcome.artifact, outcome.message
                failures = outcome.failures if outcome.artifact else {outcome.message: len(block.repetitions)}
                self.failures.update({f"{method.label}: {message}": count for message, count in failures.items()})
            outcomes += ran
        scored = [
            Scored(
                label=need.method.label,
                runs=Piece(key, span.start, span.stop) if (key := keys[need.method.series]) else None,
                lost=lost.get(need.method.series, ""),
                scorings=need.scorings,
            )
            for need in span.needs
        ]
        outcomes += yield [
            EvaluateJob(**self._header("evaluator"), block=block, methods=scored, folder=scores_folder(setting))
        ]
        self.runs_left -= span.runs(setting)
        self._remakes = 0
        lane.learn(len(block.repetitions), max(one.seconds for one in outcomes), sum(one.size for one in outcomes))
        self.store.remove(block.scratch)

    def _visible(self, setting: PlannedSetting) -> list[str]:
        names: set[str] = set()
        for method in setting.methods:
            card = self.plan.card(method.call)
            names.update(TASKS[card.task].sees if card.task else (), card.needs, method.given.values())
        return sorted(names)

    def _aggregate(self) -> Flow:
        if self._sample is not None:
            return self.end("done")
        scores = self.scores
        report = f"reports/{digest(self.plan.model_dump_json(), scores, self._report_version)}"
        if not self.store.exists(report):
            (outcome,) = yield [
                AggregateJob(**self._header("aggregator"), plan=self.plan, scores=scores, report=report)
            ]
            if outcome.repetitions:
                grown = zip(self.plan.settings, outcome.repetitions, strict=True)
                settings = [setting.model_copy(update={"repetitions": count}) for setting, count in grown]
                self.plan, self._stale = self.plan.model_copy(update={"settings": settings}), True
                return
        self.report = report
        self.end("done")
