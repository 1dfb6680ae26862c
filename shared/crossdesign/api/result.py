"""A finished study."""

import io
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crossdesign.errors import InputError, unknown
from crossdesign.store.backends import write_atomically

if TYPE_CHECKING:
    import pandas as pd

LOCK = "study.lock.json"
_NAME_COLUMNS = ("design", "data", "method", "criterion", "home", "data_from", "competitors_from", "criteria_from")


def prepare_folder(out: str | Path) -> Path:
    """Find out before any work whether results can be written there."""
    folder = Path(out)
    try:
        write_atomically(folder / ".writable", [])
        (folder / ".writable").unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Results cannot be written to {folder}: {error.strerror}.") from None
    return folder


@dataclass(frozen=True)
class Result:
    """``files`` are those of ``--out``, by relative path. ``problem`` says why, if no run gave a score."""

    files: Mapping[str, bytes | memoryview] = field(repr=False)
    findings: Sequence[str]
    overview: Sequence[Mapping[str, Any]] = field(default=(), repr=False)
    problem: str | None = None
    runs: int = 0
    cached: int = 0

    def table(self, name: str) -> "pd.DataFrame":
        """The file ``<name>.csv``."""
        import pandas as pd

        if f"{name}.csv" not in self.files:
            raise InputError(
                f"This study has {unknown('table', name, (f[:-4] for f in self.files if f.endswith('.csv')))}"
            )
        text = io.BytesIO(self.files[f"{name}.csv"])
        names = dict.fromkeys(_NAME_COLUMNS, str)
        frame = pd.read_csv(text, dtype=names, keep_default_na=False, na_values=[""], float_precision="round_trip")
        for column in frame.columns.intersection(_NAME_COLUMNS):
            if guarded := {
                one: one[1:] for one in frame[column].dropna().unique() if one[:2] in ("'=", "'+", "'-", "'@")
            }:
                frame[column] = frame[column].replace(guarded)
        return frame

    @property
    def scores(self) -> "pd.DataFrame":
        return self.table("scores")

    @property
    def summary(self) -> "pd.DataFrame":
        return self.table("summary")

    @property
    def crossing(self) -> "pd.DataFrame":
        return self.table("crossing")

    @property
    def failures(self) -> "pd.DataFrame":
        return self.table("failures")

    def write(self, out: str | Path, sparing: object = None) -> None:
        """Replaces an earlier study's files in ``out``, and touches nothing else there, least of all ``sparing``."""
        folder = prepare_folder(out).resolve()
        if isinstance(sparing, str | Path) and Path(sparing).resolve() in {folder / name for name in self.files}:
            raise InputError(f"The results would replace {sparing}; name another folder.")
        if LOCK not in self.files and (folder / LOCK).exists():
            raise InputError(f"{out} holds a study's results, which these would replace; name another folder.")
        earlier: list[str] = []
        with suppress(OSError, ValueError, KeyError, TypeError):
            earlier = json.loads((folder / LOCK).read_bytes())["files"]
        for name in dict.fromkeys([*earlier, *self.files]):
            path = (folder / name).resolve()
            if not path.is_relative_to(folder):
                continue
            if name in self.files:
                write_atomically(path, [self.files[name]])
            else:
                path.unlink(missing_ok=True)
