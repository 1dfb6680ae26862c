"""An interpreter that stays alive from run to run, with one function loaded."""

import os
import shutil
import subprocess
import sys
import tempfile
import uuid
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from crossdesign import stopwatch
from crossdesign.errors import InputError, MethodError, NotApplicable

BRIDGES = {
    "r": Path(__file__).parents[1] / "bridges/bridge.R",
    "python": Path(__file__).parents[1] / "bridges/bridge.py",
}
INSTALL_R = "Install R (on Debian: apt-get install r-base-core)"


def _stop(process: subprocess.Popen[bytes], folder: Path) -> None:
    process.kill()
    with suppress(OSError), process:
        pass
    shutil.rmtree(folder, ignore_errors=True)


class Session:
    """Starts on first use, and again if a run ended the interpreter. What it prints is printed here."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str], load: dict[str, Any]) -> None:
        self._command, self._environment, self._load = command, environment, load
        self._process: subprocess.Popen[bytes] | None = None
        self._loaded: dict[str, Any] = {}
        self._mark = uuid.uuid4().hex.encode() + b"\n"

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def started(self) -> dict[str, Any]:
        """What the bridge says of the function."""
        if not self._process:
            with stopwatch.paused():
                self._start()
        return self._loaded

    def _start(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="crossdesign-"))
        try:
            self._process = subprocess.Popen(
                [*self._command, str(self._folder)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env={**os.environ, "TMPDIR": str(self._folder), **self._environment},
            )
        except OSError as error:
            self._folder.rmdir()
            advice = f" {INSTALL_R}, or name it in a line '#| interpreter: ...'." * (self._command[0] == "Rscript")
            raise InputError(f"{self._command[0]} cannot be started: {error.strerror}.{advice}") from None
        self._close = weakref.finalize(self, _stop, self._process, self._folder)
        printed: list[str] = []
        try:
            self._loaded = self._ask({"do": "load", **self._load}, printed.append)
        except MethodError as error:
            self._end()
            ending = "".join(printed[-5:]).strip() if "ended" in str(error) else ""
            raise InputError(f"{self._load['file']} could not be loaded: {error} {ending}".strip()) from None

    def call(self, arguments: dict[str, Any], seed: int) -> Any:
        self.started()
        return self._ask({"do": "call", "arguments": arguments, "seed": seed}, sys.stdout.write)

    def _ask(self, request: dict[str, Any], show: Any) -> Any:
        from crossdesign.plugins.bridges import wire

        process = self._process
        assert process and process.stdin and process.stdout
        # A new file each time: some file systems write a truncated one to disk at once.
        for name in ("request", "reply"):
            (self._folder / name).unlink(missing_ok=True)
        with (self._folder / "request").open("wb") as file:
            wire.write(file, request)
        try:
            with suppress(BrokenPipeError):
                process.stdin.write(self._mark)
                process.stdin.flush()
            while not (line := process.stdout.readline().replace(b"\r\n", b"\n")).endswith(self._mark):
                if not line:
                    raise MethodError(f"{Path(self._command[0]).name} ended with code {process.wait()}.")
                show(line.decode(errors="replace"))
        except BaseException:
            self._end()
            raise
        show(line.removesuffix(self._mark).decode(errors="replace"))
        with (self._folder / "reply").open("rb") as answer:
            reply = wire.read(
                answer, lambda new: self._ask({"do": "predict", "new": new, "seed": request["seed"]}, show)
            )
        for name, failure in (("not_applicable", NotApplicable), ("error", MethodError)):
            if name in reply:
                raise failure(str(scalar(reply[name])).strip())
        return reply["value"]

    def _end(self) -> None:
        self._close()
        self._process = None


def scalar(value: Any) -> Any:
    """R has no scalars, only vectors of one."""
    return value.item() if hasattr(value, "item") else value
