"""A worker: it takes jobs from one queue, holds a lease on each, and runs it in a supervised process."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path

from celery import signals
from pydantic import TypeAdapter
from redis import RedisError

from crossdesign.contracts.jobs import Job, Outcome
from crossdesign.deployment.board import WANTED_SECONDS, Board, Worker
from crossdesign.deployment.logs import log, log_as
from crossdesign.deployment.queues import TASK, celery_app
from crossdesign.deployment.settings import Settings, from_environment
from crossdesign.engine.supervisor import Cancelled, Supervisor
from crossdesign.errors import CrossdesignError, InputError
from crossdesign.plugins.files import is_file
from crossdesign.plugins.registry import PLUGIN_FILES
from crossdesign.store import store_location

FINISH_SECONDS = 5.0
"""After a request to stop, a job has this long to finish before it is handed back."""


class _Lease:
    """Renewed while the supervisor polls, so it does not depend on the method giving way."""

    def __init__(self, board: Board, job: str, seconds: float) -> None:
        self._board, self._job, self._every = board, job, min(seconds / 3, 1.0)
        self._token = uuid.uuid4().hex
        self._renewed = self._asked_for = time.monotonic()

    def claim(self) -> bool:
        return self._board.claim(self._job, self._token)

    def holds(self) -> bool:
        if (now := time.monotonic()) - self._renewed > self._every:
            with suppress(RedisError):  # the work goes on through an outage
                if not (answer := self._board.renew(self._job, self._token)):
                    return False
                self._asked_for = now if answer == 1 else self._asked_for
            self._renewed = time.monotonic()
        return now - self._asked_for < 10 * WANTED_SECONDS

    def release(self) -> None:
        with suppress(RedisError):
            self._board.release(self._job, self._token)


class QueueWorker:
    def __init__(self, queue: str, settings: Settings) -> None:
        self._settings, self._board = settings, Board(settings)
        if is_file(queue):  # the processes that this one starts then find its methods by name
            queue = str(Path(queue).resolve())
            os.environ[PLUGIN_FILES] = os.pathsep.join([os.environ.get(PLUGIN_FILES, ""), queue])
        self._cards = _cards(queue)
        if is_file(queue):
            queue = f"method-{json.loads(self._cards[0])['plugin']}"
        versions = {f"{card['kind']}:{card['name']}": card["version"] for card in map(json.loads, self._cards)}
        self._me = Worker(name=f"{socket.gethostname()}-{uuid.uuid4().hex[:6]}", queue=queue, versions=versions)
        self._supervisor = Supervisor(store_location(settings.store), settings.most_memory_mb)
        self._jobs: TypeAdapter[Job] = TypeAdapter(Job)
        self._busy = threading.Lock()
        self._last_job = time.monotonic()
        self._stop_by = float("inf")
        self._stopped = threading.Event()

    def serve(self) -> None:
        """Until SIGTERM or Ctrl-C."""
        log_as(self._me.queue)
        app = celery_app(self._settings)
        app.task(name=TASK, typing=False)(self._handle)
        signals.setup_logging.connect(lambda **_: None, weak=False)
        signals.worker_shutting_down.connect(self._stop_soon, weak=False)
        announcer = threading.Thread(target=self._keep_announcing, daemon=True)
        announcer.start()
        quiet = dict.fromkeys(("without_gossip", "without_mingle", "without_heartbeat", "quiet"), True)
        try:
            app.Worker(queues=[self._me.queue], pool="solo", concurrency=1, hostname=self._me.name, **quiet).start()
        finally:
            self._stopped.set()
            announcer.join()
            self._supervisor.close()
            with suppress(RedisError):
                self._board.withdraw(self._me.name)

    def _stop_soon(self, **_: object) -> None:
        self._stop_by = time.monotonic() + FINISH_SECONDS

    def _handle(self, message: str) -> None:
        job = self._jobs.validate_json(message)
        about = {"study": job.study, "job": job.id}
        lease = _Lease(self._board, job.id, self._settings.lease_seconds)
        if not lease.claim():
            log.info("skipped: done, cancelled or in other hands", extra=about)
            return
        log.info("started", extra=about)
        self._me = self._me.model_copy(update={"study": job.study})
        started = time.monotonic()
        try:
            with self._busy:
                outcome = self._supervisor.run(job, lambda: time.monotonic() < self._stop_by and lease.holds())
        except Cancelled:
            lease.release()
            log.info("handed back", extra=about)
            return
        finally:
            self._last_job = time.monotonic()
            self._me = self._me.model_copy(update={"study": None, "jobs": self._me.jobs + 1})
        seconds = round(time.monotonic() - started, 3)
        log.info(outcome.message or "finished", extra=about | {"state": outcome.state, "seconds": seconds})
        self._report(job.id, outcome)

    def _report(self, job: str, outcome: Outcome) -> None:
        """If Redis stays away, the scheduler sends the job again."""
        until = time.monotonic() + WANTED_SECONDS
        while time.monotonic() < min(until, self._stop_by):
            with suppress(RedisError):
                return self._board.report(job, outcome)
            time.sleep(0.5)

    def _keep_announcing(self) -> None:
        known = False
        while not self._stopped.is_set():
            with suppress(RedisError, OSError):
                known = self._board.announce(self._me, () if known else self._cards)
                if self._settings.alive_file:
                    self._settings.alive_file.touch()
            if time.monotonic() - self._last_job > self._settings.idle_seconds and self._busy.acquire(blocking=False):
                self._supervisor.close()
                self._busy.release()
            self._stopped.wait(self._settings.lease_seconds / 4)


def _cards(queue: str) -> list[str]:
    """From another process, so that this one never loads a plugin and stays small."""
    command = [sys.executable, "-P", "-m", "crossdesign.deployment.served", queue]
    listed = subprocess.run(command, capture_output=True, text=True, check=False)
    if listed.returncode:
        raise InputError(listed.stderr.strip())
    return [line for line in listed.stdout.splitlines() if line.startswith('{"kind"')]


if __name__ == "__main__":
    try:
        QueueWorker(sys.argv[1], from_environment()).serve()
    except (CrossdesignError, OSError) as error:
        sys.exit(f"error: {error}")
