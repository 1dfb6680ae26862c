"""Running jobs in a reused child process, under a time and a memory limit for each run."""

import os
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil
from pydantic_core import PydanticSerializationError

from crossdesign.contracts.jobs import Envelope, Job, Outcome, Status, Verdict
from crossdesign.engine.attempts import BOARD, IDLE, read_log

MOST_ATTEMPTS = 3
POLL_SECONDS = 0.05
RETIRE_ABOVE_MB = 1024
LARGEST_LOG_BYTES = 1 << 30
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# Without these, glibc hands each large array back to the system, and the next one pays for its pages again.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}


class Cancelled(Exception):
    """The job is no longer wanted."""


class _Child:
    def __init__(self, folder: Path) -> None:
        self.folder, self.jobs = folder, 0
        (folder / "tmp").mkdir(parents=True)
        (folder / "board").write_bytes(BOARD.pack(*IDLE))
        with (folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-m", "crossdesign.engine.child", str(folder)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=_KEEP_FREED_MEMORY | dict(os.environ) | _ONE_THREAD | {"TMPDIR": str(folder / "tmp")},
                start_new_session=True,
            )
        self.replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._family = [psutil.Process(self.process.pid)]
        self._family_seen = time.monotonic()
        threading.Thread(target=self._listen, args=(self.process.stdout,), daemon=True).start()

    def _listen(self, stream: IO[bytes]) -> None:
        with stream:
            for line in stream:
                self.replies.put(line)
        self.replies.put(b"")

    def send(self, envelope: Envelope) -> None:
        assert self.process.stdin
        self.jobs += 1
        with suppress(OSError):  # it has died, which the wait for its reply finds out
            self.process.stdin.write(envelope.model_dump_json().encode() + b"\n")
            self.process.stdin.flush()

    def running(self) -> tuple[int, float, int]:
        """The current call's token, its seconds, and where its log starts."""
        token, seconds, since, log_start = BOARD.unpack((self.folder / "board").read_bytes())
        return token, seconds + (time.monotonic() - since if since else 0.0), log_start

    def megabytes(self) -> float:
        """Memory of the process and its children, without mapped files."""
        if time.monotonic() - self._family_seen > 10 * POLL_SECONDS:
            self._look_for_children()
        total = 0
        for process in self._family:
            with suppress(psutil.Error):
                memory = process.memory_info()
                total += memory.rss - getattr(memory, "shared", 0)
        return total / 2**20

    def _look_for_children(self) -> None:
        with suppress(psutil.Error):
            self._family[1:] = self._family[0].children(recursive=True)
        self._family_seen = time.monotonic()

    def kill(self) -> None:
        if sys.platform == "win32":
            self._look_for_children()
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
        for process in self._family:
            with suppress(psutil.Error):
                process.kill()
        self.process.wait()
        with suppress(OSError):
            assert self.process.stdin
            self.process.stdin.close()


class Supervisor:
    """Starts its child on the first job. ``most_mb`` caps the memory limit that a study asks for."""

    def __init__(self, store: str, most_mb: int | None = None) -> None:
        self._store, self._most_mb = store, most_mb
        self._child: _Child | None = None
        self._folder: Path | None = None

    def run(self, job: Job, wanted: Callable[[], bool] = lambda: True) -> Outcome:
        """Raises ``Cancelled`` as soon as ``wanted`` says no."""
        try:
            return self._run(job, wanted)
        except OSError as error:
            self.close()
            return Outcome(state="unavailable", message=f"The worker cannot start a process or use its disk: {error}.")
        except PydanticSerializationError as error:
            return Outcome(state="refused", message=f"The study holds a path or text that is not Unicode ({error}).")

    def _run(self, job: Job, wanted: Callable[[], bool]) -> Outcome:
        verdicts: dict[int, Verdict] = {}
        crashes: Counter[int] = Counter()
        while True:
            child = self._started()
            child.send(Envelope(job=job, store=self._store, verdicts=verdicts))
            ending = self._wait(child, job, wanted)
            if isinstance(ending, Outcome):
                if child.megabytes() > RETIRE_ABOVE_MB:
                    self.close()
                return ending
            token, verdict = ending
            self._discard_child()
            if verdict.status == "error":  # the cause may lie outside, as when somebody kills the process
                crashes[token] += 1
                if crashes[token] < MOST_ATTEMPTS:
                    continue
            if verdict.status == "out_of_memory" and child.jobs > 1:  # earlier jobs may have left memory behind
                continue
            if token < 0:
                return Outcome(state="lost", message=f"{verdict.message} {verdict.log[-1000:]}".strip())
            verdicts[token] = verdict

    def _wait(self, child: _Child, job: Job, wanted: Callable[[], bool]) -> Outcome | tuple[int, Verdict]:
        most_mb = min(job.limits.memory_mb, self._most_mb or job.limits.memory_mb)
        while True:
            reply = None
            with suppress(queue.Empty):
                reply = child.replies.get(timeout=POLL_SECONDS)
            if reply and reply.endswith(b"\n"):
                return Outcome.model_validate_json(reply)
            if not wanted():
                self.close()
                raise Cancelled
            token, seconds, log_start = child.running()
            status: Status
            if reply is not None or child.process.poll() is not None:
                child.kill()
                status, message = "error", f"Its process {_ending(child.process.returncode)}, {MOST_ATTEMPTS} times."
            elif token < 0:
                continue
            elif seconds > job.limits.seconds and job.kind == "run":
                status, message = "timeout", f"It ran past the limit of {job.limits.seconds:g} s."
            elif seconds > max(job.limits.seconds, 3600):  # a tight limit is meant for methods
                status, message = "timeout", f"It ran for {seconds:.0f} s."
            elif job.kind == "run" and child.megabytes() > most_mb:
                status, message = "out_of_memory", f"It passed the limit of {most_mb:,} MB."
            elif (child.folder / "log").stat().st_size > LARGEST_LOG_BYTES:
                status, message = "error", f"It printed more than {LARGEST_LOG_BYTES >> 30} GB."
            else:
                continue
            log = read_log(child.folder / "log", log_start)
            return token, Verdict(status=status, message=message, seconds=seconds, log=log)

    def _started(self) -> _Child:
        if self._child and self._child.process.poll() is not None:
            self._discard_child()
        if not self._child:
            self._folder = self._folder or Path(tempfile.mkdtemp(prefix="crossdesign-"))
            shutil.rmtree(self._folder / "tmp", ignore_errors=True)
            self._child = _Child(self._folder)
        return self._child

    def _discard_child(self) -> None:
        if self._child:
            self._child.kill()
            self._child = None

    def close(self) -> None:
        """Stop the child and give its memory back. The next job starts another."""
        self._discard_child()
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder = None


def _ending(code: int) -> str:
    return f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
