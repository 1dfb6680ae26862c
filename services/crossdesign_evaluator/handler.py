"""The evaluator: a block's outputs and its truth in, one score per repetition, method and criterion in the store."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from statistics import fmean, stdev
from typing import Any

from crossdesign.contracts.case import Case, Score
from crossdesign.contracts.jobs import FAILURES, EvaluateJob, Outcome, Scored, Scoring
from crossdesign.contracts.outputs import Output
from crossdesign.engine.attempts import Attempts
from crossdesign.engine.binding import component_of, params_of
from crossdesign.engine.seeds import generator
from crossdesign.engine.trials import Trial, read_trials
from crossdesign.errors import MethodError, NotApplicable
from crossdesign.plugins import Criterion
from crossdesign.store import Store, codec
from crossdesign.store.series import piece_key

Row = dict[str, Any]
Restarts = list[list[Case[Output]]]


@dataclass(frozen=True)
class _Runs:
    """A method's runs in one repetition. A restart counts if all its parts are ``ok``."""

    restarts: Restarts
    about: Row


def evaluate(job: EvaluateJob, store: Store, attempts: Attempts) -> Outcome:
    block = job.block
    trials = read_trials(store, block, truth=True)
    records = {method.label: _records(method, store, len(trials)) for method in job.methods}
    judges = {scoring.series: _Judge(scoring, job, store) for method in job.methods for scoring in method.scorings}
    rows: dict[str, list[Row]] = {series: [] for series in judges}
    tokens = itertools.count()
    fixed: dict[Any, Case[Output]] = {}
    for at, (repetition, trial) in enumerate(zip(block.repetitions, trials, strict=True)):
        runs = {label: _runs(stored[at], trial, fixed) for label, stored in records.items()}
        for method in job.methods:
            own = runs[method.label]
            for scoring in method.scorings:
                row = own.about
                if own.restarts:
                    peers = {label: other.restarts for label, other in runs.items() if other is not own}
                    made = attempts.attempt(
                        next(tokens), partial(judges[scoring.series].score, repetition, own.restarts, peers)
                    )
                    row = row | (made.value or {"status": made.status, "message": made.message, "stage": "criterion"})
                rows[scoring.series].append(row)
    size = 0
    for series, scored in rows.items():
        failed = any(row["status"] in FAILURES or row.get("failed") for row in scored)
        key = piece_key(job.folder, series, block.start, block.stop, block.limits_tag if failed else None)
        size += store.write(key, _columns(scored))
    return Outcome(size=size)


def _records(method: Scored, store: Store, repetitions: int) -> list[list[Row]]:
    if method.runs is None:
        return [[{"status": "error", "message": method.lost, "seconds": 0.0}]] * repetitions
    piece = method.runs
    stored: list[list[Row]] = store.read(piece.key)
    return stored[piece.start - piece.first : piece.stop - piece.first]


def _runs(records: list[Row], trial: Trial, fixed: dict[Any, Case[Output]]) -> _Runs:
    """``fixed`` keeps the cases of fixed parts, so that what criteria derive from them is derived once."""
    restarts: Restarts = []
    parts = trial.parts
    if trial.data is not None:
        for restart in range(len(records) // len(parts)):
            own = records[restart * len(parts) : (restart + 1) * len(parts)]
            if all(record["status"] == "ok" for record in own):
                cases = [
                    Case(record["output"], trial.data, part, restart, record["seconds"])
                    for record, part in zip(own, parts, strict=True)
                ]
                restarts.append([fixed.setdefault(one.output, one) if one.part.fixed else one for one in cases])
    about: Row = {"status": "ok", "seconds": fmean(record["seconds"] for record in records)}
    if problems := [record for record in records if record["status"] != "ok"]:
        failures = [record for record in problems if record["status"] in FAILURES]
        status, message = Counter((one["status"], one["message"]) for one in failures or problems).most_common(1)[0][0]
        about |= {"status": "ok" if restarts else status, "message": message, "failed": len(failures)}
        about["stage"] = "method" if trial.data else "data"
        about["log"] = next(record.get("log", "") for record in problems if record["message"] == message)
    elif not restarts:
        about |= {"status": trial.status, "message": trial.message, "stage": "data"}
    elif log := next((record["log"] for record in records if record.get("log")), ""):
        about["log"] = log
    return _Runs(restarts, about)


class _Judge:
    """One criterion, applied as its scope says."""

    def __init__(self, scoring: Scoring, job: EvaluateJob, store: Store) -> None:
        self._criterion = criterion = component_of(Criterion, scoring.criterion)
        self._function, self._block = criterion.function, job.block
        self._params = criterion.params.model_validate(params_of(scoring.criterion, store))

    def score(self, repetition: int, restarts: Restarts, peers: dict[str, Restarts]) -> Row:
        block, scores = self._block, []
        for number, cases in enumerate(self._arguments(restarts, peers)):
            # A fixed part's case is shared within a block, so its score must not depend on where the block starts.
            drawn_for = -1 if isinstance(cases, Case) and cases.part.fixed else repetition
            rng = generator(block.seed, block.stream, drawn_for, "criterion", self._criterion.name, number)
            score = self._function(cases, self._params, rng)
            scores.append(score if isinstance(score, Score) else Score(score))
        try:
            values = [float(score.value) for score in scores]
        except (TypeError, ValueError):
            raise MethodError(f"The criterion '{self._criterion.name}' must return a number.") from None
        if any(map(math.isnan, values)):
            raise NotApplicable(f"The criterion '{self._criterion.name}' is undefined here.")
        row: Row = {"value": sum(values) / len(values)}
        if len(values) > 1:
            row["values"] = values
        if any(score.details for score in scores):
            row["details"] = [score.details for score in scores]
            next(codec.encode(row))
        if len(scores) == 1 and scores[0].se is not None:
            row["se"] = float(scores[0].se)
        elif len(restarts) > 1 and self._criterion.scope != "restarts" and all(map(math.isfinite, values)):
            each = len(values) // len(restarts)
            means = [fmean(values[at : at + each]) for at in range(0, len(values), each)]
            row["se"] = stdev(means) / math.sqrt(len(means))
        return row

    def _arguments(self, restarts: Restarts, peers: dict[str, Restarts]) -> Iterator[Any]:
        match self._criterion.scope:
            case "run":
                yield from itertools.chain(*restarts)
            case "parts":
                yield from restarts
            case "restarts":
                yield from map(list, zip(*restarts, strict=True))
            case "methods":
                by_restart = {label: {cases[0].restart: cases for cases in own} for label, own in peers.items()}
                for cases in restarts:
                    for at, case in enumerate(cases):
                        yield (
                            case,
                            {label: own[case.restart][at] for label, own in by_restart.items() if case.restart in own},
                        )


def _columns(rows: list[Row]) -> dict[str, list[Any]]:
    """Columns that no row has are left out."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}
