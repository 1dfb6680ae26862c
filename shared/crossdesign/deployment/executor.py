"""The executor that sends jobs to workers through Celery, and sends again what has neither outcome nor lease."""

import time
from collections import Counter
from dataclasses import dataclass

from kombu.exceptions import OperationalError
from redis import RedisError

from crossdesign.contracts.jobs import Job, Outcome
from crossdesign.deployment.board import MOST_CLAIMS, Board, JobState
from crossdesign.deployment.logs import log
from crossdesign.deployment.queues import TASK, celery_app
from crossdesign.deployment.settings import Settings

CHECK_SECONDS = 1.0
GRACE_SECONDS = 2.5
"""How long a job may be in nobody's hands, as it is on its way from the queue to its lease."""
BROKER_ERRORS = (RedisError, OperationalError)


@dataclass
class _Flight:
    job: Job
    seen: float
    """When it was last known to be queued or leased."""


class CeleryExecutor:
    def __init__(self, settings: Settings, board: Board) -> None:
        self._app, self._board = celery_app(settings), board
        self._flights: dict[str, _Flight] = {}
        self._load: Counter[str] = Counter()
        self._cancelled: list[str] = []
        self._checked = 0.0
        self.workers: Counter[str] = Counter()
        """Live workers by queue."""
        self.held_up: dict[str, str] = {}
        """By study, why its jobs have to be repeated."""

    @property
    def slots(self) -> int:
        return max(self.workers.values(), default=1)

    def has_room(self, queue: str) -> bool:
        """One job waits for each worker, so that none is idle and no study builds up a lead."""
        return self._load[queue] < 2 * self.workers[queue]

    def submit(self, job: Job) -> None:
        self._flights[job.id] = _Flight(job, time.monotonic())
        self._load[job.queue] += 1
        try:
            self._send(job)
        except BROKER_ERRORS as error:  # the next check sends it
            log.warning("not sent: %s", error, extra={"study": job.study, "job": job.id})

    def cancel(self, study: str) -> None:
        self._cancelled += [self._land(job).id for job, one in list(self._flights.items()) if one.job.study == study]
        self.held_up.pop(study, None)
        self._checked = 0.0

    def collect(self, timeout: float) -> list[tuple[Job, Outcome]]:
        ended: list[tuple[Job, Outcome]] = []
        try:
            if time.monotonic() - self._checked > CHECK_SECONDS:
                self._check(ended)
            else:
                reported = [job for job in dict.fromkeys(self._board.wait(timeout)) if job in self._flights]
                for job, state in self._board.states(reported).items():
                    self._take_in(self._flights[job], state, ended)
        except BROKER_ERRORS as error:
            log.warning("Redis is out of reach: %s", error)
            time.sleep(timeout)
        return ended

    def _send(self, job: Job) -> None:
        self._board.want([job.id])
        self._app.send_task(TASK, [job.model_dump_json()], task_id=job.id, queue=job.queue, argsrepr="")

    def _land(self, job: str) -> Job:
        landed = self._flights.pop(job).job
        self._load[landed.queue] -= 1
        return landed

    def _take_in(self, flight: _Flight, state: JobState, ended: list[tuple[Job, Outcome]]) -> None:
        job, outcome = flight.job, state.outcome
        if not outcome and not state.leased and state.claims >= MOST_CLAIMS:
            outcome = Outcome(state="lost", message=f"Its worker died, {MOST_CLAIMS} times.")
        if not outcome:
            return
        if outcome.state == "unavailable":  # a full disk is nobody's failure: the job goes out again
            self.held_up[job.study], flight.seen = outcome.message, time.monotonic()
        else:
            self.held_up.pop(job.study, None)
            ended.append((self._land(job.id), outcome))
        self._board.forget(job.id)

    def _check(self, ended: list[tuple[Job, Outcome]]) -> None:
        """Reconcile what is in flight with what Redis still knows."""
        self._board.want(self._cancelled, False)
        self._cancelled.clear()
        self._board.want(self._flights)
        self.workers = Counter(worker.queue for worker in self._board.workers())
        queued = {queue: "".join(self._board.redis.lrange(queue, 0, -1)) for queue in +self._load}
        self._checked = now = time.monotonic()
        for job, state in self._board.states(list(self._flights)).items():
            flight = self._flights[job]
            if state.leased or f'"{job}"' in queued[flight.job.queue]:
                flight.seen = now
            elif now - flight.seen > GRACE_SECONDS and not state.outcome and state.claims < MOST_CLAIMS:
                log.warning("sent again", extra={"study": flight.job.study, "job": job, "queue": flight.job.queue})
                flight.seen = now
                self._send(flight.job)
            self._take_in(flight, state, ended)
