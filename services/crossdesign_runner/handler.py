"""The method runner: a block's data in, one method's outputs in the store."""

import itertools
import shutil
from collections import Counter
from functools import partial
from typing import Any

from crossdesign import stopwatch
from crossdesign.contracts.data import Dataset, Part
from crossdesign.contracts.jobs import FAILURES, Outcome, RunJob
from crossdesign.contracts.outputs import Output
from crossdesign.engine.attempts import Attempts
from crossdesign.engine.binding import component_of, params_of
from crossdesign.engine.invoke import invoke, storable, with_given
from crossdesign.engine.seeds import generator
from crossdesign.engine.trials import read_trials
from crossdesign.plugins import Method
from crossdesign.store import Store, codec
from crossdesign.store.backends import write_atomically
from crossdesign.store.series import piece_key

Run = dict[str, Any]
SPOOLED_FROM_SECONDS = 0.25


def run(job: RunJob, store: Store, attempts: Attempts) -> Outcome:
    """Stores, per repetition, one record for each restart and part."""
    block = job.block
    runner = _Runner(job, store, attempts)
    repetitions: list[list[Run]] = []
    for repetition, trial in zip(block.repetitions, read_trials(store, block, truth=False), strict=True):
        if trial.data is None:
            repetitions.append([{"status": trial.status, "message": trial.message, "seconds": 0.0}])
            continue
        each = itertools.product(range(job.restarts), trial.parts)
        repetitions.append([runner.run(trial.data, repetition, restart, part) for restart, part in each])
    failures = Counter(one["message"] for runs in repetitions for one in runs if one["status"] in FAILURES)
    key = piece_key(job.folder, job.method.series, block.start, block.stop, block.limits_tag if failures else None)
    size = store.write(key, repetitions)
    runner.forget()
    return Outcome(artifact=key, size=size, failures=dict(failures.most_common(5)))


class _Runner:
    def __init__(self, job: RunJob, store: Store, attempts: Attempts) -> None:
        self._job, self._attempts = job, attempts
        self._method = component_of(Method, job.method.call)
        self._params = params_of(job.method.call, store)
        self._tokens = itertools.count()
        self._fixed: dict[tuple[Dataset, str, int], Run] = {}
        # Slow runs are set aside as they end, so that they outlive the process if a later run takes it down.
        self._spool = attempts.folder and attempts.folder / "spool" / job.id

    def run(self, data: Dataset, repetition: int, restart: int, part: Part) -> Run:
        if part.fixed and (data, part.name, restart) in self._fixed:
            return self._fixed[data, part.name, restart]
        token = next(self._tokens)
        spooled = self._spool and self._spool / str(token)
        if spooled and self._attempts.verdicts and spooled.exists():
            record: Run = codec.decode(memoryview(spooled.read_bytes()))
        else:
            made = self._attempts.attempt(
                token, partial(self._call, data, -1 if part.fixed else repetition, restart, part)
            )
            record = {"status": made.status, "message": made.message, "seconds": made.seconds, "log": made.log}
            record["output"] = made.value
            if spooled and made.seconds > SPOOLED_FROM_SECONDS:
                write_atomically(spooled, codec.encode(record))
        if part.fixed:
            self._fixed[data, part.name, restart] = record
        return record

    def _call(self, data: Dataset, repetition: int, restart: int, part: Part) -> Output:
        method, block = self._method, self._job.block
        if "function" not in vars(method):
            with stopwatch.paused():
                _ = method.function
        params = method.params.model_validate(with_given(self._params, self._job.method.given, data))
        rng = generator(block.seed, block.stream, repetition, "method", method.name, restart, part.name)
        return storable(invoke(method, data, params, rng, part))

    def forget(self) -> None:
        if self._spool:
            shutil.rmtree(self._spool.parent, ignore_errors=True)
