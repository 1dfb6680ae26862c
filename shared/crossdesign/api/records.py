"""Before and after a study: registering it, and archiving, verifying and exporting its results."""

import csv
import hashlib
import io
import json
import math
import random
import tempfile
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crossdesign.api.result import LOCK, Result
from crossdesign.api.studies import Progress, Target, complete, compose
from crossdesign.contracts.plan import Plan
from crossdesign.engine.loading import REGISTRATION, registered_in, registration_beside
from crossdesign.engine.planner import make_plan
from crossdesign.engine.protocol import protocol
from crossdesign.engine.registration import outline, registration_of
from crossdesign.engine.study_run import StudyRun
from crossdesign.errors import InputError
from crossdesign.formats.latex import tabular
from crossdesign.plugins.catalogue import Catalogue
from crossdesign.store import Store
from crossdesign.store.backends import write_atomically

LARGEST_ARCHIVE_BYTES = 8 << 30
MOST_EXPORTED_ROWS = 2000
TOLERANCE = 1e-6
"""Relative. Another processor or library build moves the last digits."""


def register(study: Target, *, out: str | Path | None = None, **changes: Any) -> Path:
    """Freeze a study, write its protocol, and return the path of the registration.

    It is kept beside a study file and in ``out``. A later run of that file, or into that folder, finds it there and
    reports every amendment. An earlier registration is never overwritten.
    """
    catalogue = Catalogue()
    plan = make_plan(compose(study, changes, catalogue), catalogue)
    places = [registration_beside(Path(study))] if isinstance(study, str | Path) and Path(study).is_file() else []
    places = [Path(out, REGISTRATION), *places] if out is not None else places or [Path(REGISTRATION)]
    registration, blank = registration_of(plan), plan.study.model_copy(update={"registration": None})
    for place in places:
        if earlier := registered_in(blank, place).registration:
            if earlier.outline != outline(plan):
                raise InputError(f"{place} already registers another plan; run the study to report the amendments.")
            registration = earlier
    for place in places:
        write_atomically(place, [registration.model_dump_json(indent=1).encode()])
    text = places[0].with_name(places[0].name.replace(REGISTRATION, "protocol.md"))
    if not text.exists():
        write_atomically(text, [protocol(plan, registration).encode()])
    return places[0]


def _files(results: str | Path) -> dict[str, bytes]:
    """The lock file and what it lists, from a folder or an archive."""
    path = Path(results)
    try:
        root = zipfile.Path(path) if path.is_file() else path
        if (
            isinstance(root, zipfile.Path)
            and sum(one.file_size for one in root.root.infolist()) > LARGEST_ARCHIVE_BYTES
        ):
            raise InputError(f"{path} holds more than {LARGEST_ARCHIVE_BYTES >> 30} GB.")
        lock = (root / LOCK).read_bytes()
        names = [
            name for name in json.loads(lock)["files"] if ".." not in name.split("/") and not Path(name).is_absolute()
        ]
        return {LOCK: lock} | {name: (root / name).read_bytes() for name in names if (root / name).is_file()}
    except (OSError, KeyError, ValueError, TypeError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a folder or archive of results: {error}.") from None


def _altered(files: dict[str, bytes]) -> list[str]:
    listed = json.loads(files[LOCK])["files"]
    return [name for name in listed if name not in files or hashlib.sha256(files[name]).hexdigest() != listed[name]]


def archive(results: str | Path, *, out: str | Path | None = None) -> Path:
    """Pack the lock file, the scores, the report and all else that a run wrote into one zip file."""
    files, folder = _files(results), Path(results).resolve()
    if altered := _altered(files):
        raise InputError(f"{altered[0]} is missing or has changed since the run; run the study again to restore it.")
    files |= {name: (folder / name).read_bytes() for name in (REGISTRATION, "protocol.md") if (folder / name).is_file()}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    write_atomically(target := Path(out or folder.with_name(f"{folder.name}.zip")), [buffer.getvalue()])
    return target


@dataclass(frozen=True)
class Verification:
    """``problems`` is empty if every file has its checksum and every score that was run again came out the same."""

    compared: int
    problems: list[str] = field(default_factory=list)
    changed_code: list[str] = field(default_factory=list)


def verify(
    results: str | Path,
    *,
    sample: int = 10,
    seed: int | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    **changes: Any,
) -> Verification:
    """Check the files of a folder or archive, and run ``sample`` of its data sets again, in an empty store.

    A study that names method files runs them, so verify only what you trust. ``data`` says where its data are now.
    """
    files, catalogue = _files(results), Catalogue()
    problems = [f"{name} is missing or does not match its checksum." for name in _altered(files)]
    if "scores.csv" not in files:
        return Verification(0, problems)
    lock = json.loads(files[LOCK])
    plan = make_plan(compose(lock, changes, catalogue), catalogue)
    if [(one.design, one.name) for one in plan.settings] != [(one["design"], one["name"]) for one in lock["settings"]]:
        raise InputError("The study no longer has the settings of its lock file; data folders must keep their names.")
    units = [(at, repetition) for at, one in enumerate(lock["settings"]) for repetition in range(one["repetitions"])]
    chosen: dict[int, list[int]] = {}
    for at, repetition in sorted(random.Random(seed).sample(units, min(max(sample, 1), len(units)))):
        chosen.setdefault(at, []).append(repetition)
    counts = zip(plan.settings, lock["settings"], strict=True)
    plan = plan.model_copy(
        update={"settings": [one.model_copy(update={"repetitions": old["repetitions"]}) for one, old in counts]}
    )
    again = _scores_again(plan, chosen, workers, progress)
    stored = Result(files, ()).scores.set_index(["design", "data", "repetition", "method", "criterion"]).sort_index()
    for key, (status, value) in again.items():
        old: Any = stored.loc[key] if key in stored.index else {"status": "absent", "value": math.nan}
        if old["status"] != status or (
            status == "ok" and not math.isclose(old["value"], value, rel_tol=TOLERANCE, abs_tol=1e-12)
        ):
            then, now = (
                number if state == "ok" else state for state, number in ((old["status"], old["value"]), (status, value))
            )
            problems.append(f"{key[4]} of {key[3]} on {key[1]}, repetition {key[2]}, was {then} and is now {now}.")
    versions = {one["call"]["version"] for old in lock["settings"] for one in (*old["methods"], *old["criteria"])}
    changed = {
        one.call.name for setting in plan.settings for one in setting.methods if one.call.version not in versions
    }
    return Verification(len(again), problems, sorted(changed))


def _scores_again(
    plan: Plan, sample: dict[int, list[int]], workers: int | None, progress: Progress | None
) -> dict[tuple[str, str, int, str, str], tuple[str, float]]:
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        study = StudyRun(plan, Store(folder), "", sample=sample)
        complete(
            study,
            workers,
            progress
            and (lambda done, _, remark: progress(done - study.runs_cached, plan.runs - study.runs_cached, remark)),
        )
        pieces = study.scores
        for setting in (plan.settings[at] for at in sample):
            for method in setting.methods:
                for criterion in (one for one in setting.criteria if one.call.name != "seconds"):
                    for piece in pieces[setting.score_series(method, criterion)]:
                        stored, row = study.store.read(piece.key), piece.start - piece.first
                        key = setting.design, setting.name, piece.start + 1, method.label, criterion.label
                        found[key] = stored["status"][row], stored["value"][row] if "value" in stored else math.nan
    return found


def export(results: str | Path, *, out: str | Path | None = None) -> list[Path]:
    """Write each figure as ``figures/<name>.pdf``, and each table of up to 2,000 rows as ``tables/<name>.tex``."""
    import vl_convert

    source, written = Path(results), []
    if not (source / "report.html").is_file():
        raise InputError(f"{source} is not a folder of results: it has no report.html.")
    target = Path(out or source)
    for figure in sorted(source.glob("figures/*.svg")):
        written.append(target / "figures" / f"{figure.stem}.pdf")
        write_atomically(written[-1], [vl_convert.svg_to_pdf(figure.read_text(encoding="utf-8"))])
    for path in sorted(source.glob("*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            if path.stem == "scores" or any(at > MOST_EXPORTED_ROWS for at, _ in enumerate(csv.reader(file))):
                continue
        table = Result({path.name: path.read_bytes()}, ()).table(path.stem).drop(columns="log", errors="ignore")
        written.append(target / "tables" / f"{path.stem}.tex")
        write_atomically(written[-1], [tabular(list(table), list(table.itertuples(index=False))).encode()])
    return written
