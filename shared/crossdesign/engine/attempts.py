"""Calling plugin code inside a worker, so that whatever it does costs only that one call.

Exceptions are caught here. For the rest (a hang, a crash, too much memory) the call is announced in a small shared
file, which the supervisor watches. It kills this process and sends the job again with its verdict on that call.
"""

import mmap
import os
import struct
import sys
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from crossdesign import stopwatch
from crossdesign.contracts.jobs import FAILURES, Status, Verdict
from crossdesign.errors import CrossdesignError, NotApplicable
from crossdesign.store import Missing, StoreUnavailable

T = TypeVar("T")
BOARD = struct.Struct("<qddq")
"""The running call's token (or -1), its seconds so far, since when its clock runs (or 0), and where its log starts."""
IDLE = (-1, 0.0, 0.0, 0)
LONGEST_LOG = 8000
LONGEST_MESSAGE = 1000


@dataclass(frozen=True)
class Attempt(Generic[T]):
    value: T | None
    status: Status
    message: str = ""
    seconds: float = 0.0
    log: str = ""

    @property
    def failed(self) -> bool:
        return self.status in FAILURES


def read_log(path: Path, start: int) -> str:
    """The end of what was printed since ``start``."""
    with path.open("rb") as file:
        file.seek(max(start, path.stat().st_size - LONGEST_LOG))
        return file.read(LONGEST_LOG).decode(errors="replace")


class Attempts:
    """Without a ``folder`` nobody watches, and nothing that is printed is kept."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self.verdicts: Mapping[int, Verdict] = {}
        self.seconds = 0.0
        self._token, self._started, self._log_start = -1, 0.0, 0
        if folder:
            with (folder / "board").open("r+b") as file:
                self._board = mmap.mmap(file.fileno(), BOARD.size)
            stopwatch.listeners.append(self._announce)

    def begin(self, verdicts: Mapping[int, Verdict]) -> None:
        """Start on a job."""
        self.verdicts, self.seconds = verdicts, 0.0
        if self.folder:
            os.ftruncate(1, 0)

    def attempt(self, token: int, call: Callable[[], T]) -> Attempt[T]:
        """``token`` names this call within its job, the same on every try."""
        if verdict := self.verdicts.get(token):
            self.seconds += verdict.seconds
            return Attempt(None, verdict.status, verdict.message, verdict.seconds, verdict.log)
        self._token, self._log_start, self._started = token, self._printed(), stopwatch.now()
        self._announce()
        value, message, trace = None, "", ""
        status: Status = "ok"
        try:
            value = call()
        except (Missing, StoreUnavailable):
            raise
        except NotApplicable as reason:
            status, message = "not_applicable", str(reason)
        except MemoryError:
            status, message = "out_of_memory", "It asked for more memory than there is."
        except CrossdesignError as error:
            status, message = "error", str(error)
        except BaseException as error:  # plugin code may call sys.exit
            if isinstance(error, KeyboardInterrupt) and not self.folder:
                raise
            status, message, trace = "error", f"{type(error).__name__}: {error}", traceback.format_exc(limit=-8)
        finally:
            seconds = stopwatch.now() - self._started
            self._token = -1
            self._announce()
        self.seconds += seconds
        printed = (
            read_log(self.folder / "log", self._log_start) if self.folder and self._printed() > self._log_start else ""
        )
        # A message may quote a file name that is not Unicode, which no report could hold.
        message, log = (text.encode(errors="replace").decode() for text in (message, printed + trace))
        return Attempt(value, status, message[:LONGEST_MESSAGE], seconds, log[-LONGEST_LOG:])

    def _printed(self) -> int:
        if not self.folder:
            return 0
        sys.stdout.flush()
        return os.fstat(1).st_size

    def _announce(self) -> None:
        if self.folder:
            since = time.monotonic() if stopwatch.is_running() else 0.0
            # One copy: pack_into would blank the board first, and the supervisor could read that.
            self._board[:] = BOARD.pack(self._token, stopwatch.now() - self._started, since, self._log_start)
