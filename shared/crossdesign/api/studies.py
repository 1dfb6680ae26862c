"""Running and crossing designs."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from crossdesign.api.own_data import with_own_data
from crossdesign.api.result import Result, prepare_folder
from crossdesign.contracts.base import validated
from crossdesign.contracts.plan import Plan
from crossdesign.contracts.study import Design, Interest, Study
from crossdesign.engine.backlog import Backlog, failed_pieces
from crossdesign.engine.loading import REGISTRATION, load, localised, registered_in
from crossdesign.engine.local import LocalExecutor
from crossdesign.engine.planner import make_plan
from crossdesign.engine.scheduler import Scheduler
from crossdesign.engine.study_run import StudyRun
from crossdesign.errors import CrossdesignError, InputError
from crossdesign.plugins.catalogue import Catalogue
from crossdesign.plugins.own.objects import with_files
from crossdesign.store import Missing, Store

Target = str | Path | Study | Design | dict[str, Any]
Progress = Callable[[int, int, str], None]
"""Called with the runs done, the runs in all, and a remark."""
_ADDED = ("methods", "criteria", "options")


@dataclass(frozen=True)
class Workload:
    """What a study would run. ``settings`` has (design, setting, runs, runs still needed)."""

    runs: int
    cached: int
    settings: list[tuple[str, str, int, int]]

    @property
    def needed(self) -> int:
        return self.runs - self.cached


def run(
    study: Target,
    *,
    out: str | Path | None = None,
    workers: int | None = None,
    store: str | Path | None = None,
    server: str | None = None,
    retry_failed: bool = False,
    progress: Progress | None = None,
    **changes: Any,
) -> Result:
    """Run a study, and write its tables and report to ``out`` if that is given.

    Parameters
    ----------
    study
        A built-in design's name, a study or design file, or the same as a mapping.
    workers
        Processes on this machine; by default one per core.
    store
        Where runs are cached; by default ``CROSSDESIGN_STORE``, else the user's cache folder.
    server
        The address of a deployment to run on, with the token in ``CROSSDESIGN_TOKEN``.
    retry_failed
        Run again what failed in an earlier study, rather than take the failure from the store.
    changes
        Keys of a study file, such as ``seed``, ``repetitions``, ``only`` and ``data``. ``methods``, ``criteria`` and
        ``options`` are added to the study's own; the others replace them. ``data`` may also be a
        DataFrame or an AnnData object, and ``samples``, ``group`` and ``reference`` are those of :func:`inspect`.
    """
    catalogue = Catalogue()
    resolved = compose(study, changes, catalogue)
    if out is not None:
        resolved = registered_in(resolved, Path(out, REGISTRATION))
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1; got {workers}.")
    plan = None if server else make_plan(resolved, catalogue)
    if out is not None:
        prepare_folder(out)
    if plan:
        result = _run_here(plan, Store(store), catalogue, workers, retry_failed, progress)
    else:
        from crossdesign.api.client import Client

        result = Client(str(server)).run(resolved, catalogue, retry_failed, progress)
    if out is not None:
        result.write(out)
    if result.problem and not progress:
        warnings.warn(result.problem, stacklevel=2)
    return result


def cross(*methods: str | dict[str, Any], designs: Sequence[str | Path] = (), **options: Any) -> Result:
    """Evaluate each ``method@design`` under every design, and with data, competitors and criteria swapped alone.

    ``designs`` adds designs that no method calls its own. The other options are those of :func:`run`.
    """
    return run(crossing_of(methods, designs), **options)


def crossing_of(methods: Sequence[str | dict[str, Any]], designs: Sequence[str | Path] = ()) -> Study:
    interests = [validated(Interest, with_files(method), f"methods[{at}]") for at, method in enumerate(methods)]
    named = list(dict.fromkeys([*(one.home for one in interests if one.home), *map(str, designs)]))
    if len(named) < 2:
        raise InputError("A crossing needs two designs: name each method as method@design, or add one with --design.")
    return validated(Study, {"designs": named, "methods": interests, "cross": True})


def dry_run(study: Target, *, store: str | Path | None = None, retry_failed: bool = False, **changes: Any) -> Workload:
    """Check a study and count its runs, without running any."""
    catalogue, opened = Catalogue(), Store(store)
    plan = make_plan(compose(study, changes, catalogue), catalogue)
    backlog = Backlog.of(plan, opened, failed_pieces(plan, opened) if retry_failed else ())
    settings = [
        (lane.setting.design, lane.setting.name, lane.setting.runs, sum(span.runs(lane.setting) for span in lane.spans))
        for lane in backlog.lanes
    ]
    return Workload(plan.runs, plan.runs - backlog.runs, settings)


def compose(target: Target, changes: dict[str, Any], catalogue: Catalogue) -> Study:
    """The study with the caller's changes, whose paths are relative to the working folder."""
    study, changes = load(with_files(target), catalogue), with_files(with_own_data(changes))
    given = {key: value for key, value in changes.items() if value is not None and value not in ([], (), {})}
    for key in given.keys() & {*_ADDED, "only", "data", "settings"}:
        items = given[key] if isinstance(given[key], list | tuple) else [given[key]]
        given[key] = [str(item) if isinstance(item, Path) else item for item in items]
        given[key] = [*getattr(study, key), *given[key]] if key in _ADDED else given[key]
    if isinstance(given.get("registration"), str | Path):
        if not (path := Path(given.pop("registration"))).is_file():
            raise InputError(f"There is no registration {path}.")
        study = registered_in(study.model_copy(update={"registration": None}), path)
    if isinstance(given.get("limits"), dict):
        given["limits"] = study.limits.model_dump() | given["limits"]
    return localised(validated(Study, dict(study) | given), Path(), catalogue) if given else study


def _run_here(
    plan: Plan, store: Store, catalogue: Catalogue, workers: int | None, retry_failed: bool, progress: Progress | None
) -> Result:
    study = StudyRun(plan, store, catalogue.report_version, retry_failed=retry_failed)
    complete(study, workers, progress)
    try:
        return replace(Result(**store.read(study.report)), runs=study.plan.runs, cached=study.runs_cached)
    except Missing:  # it was damaged, and is now gone
        return _run_here(plan, store, catalogue, workers, False, progress)


def complete(study: StudyRun, workers: int | None, progress: Progress | None) -> None:
    """Drive a study to its end on this machine."""
    executor = LocalExecutor(study.store.location, workers)
    scheduler = Scheduler(executor)
    scheduler.add(study)
    try:
        while not scheduler.step(timeout=0.2):
            if progress:
                progress(study.plan.runs - study.runs_left, study.plan.runs, study.remark)
    finally:
        executor.close()
        if study.name in scheduler.studies:
            scheduler.drop(study)
    if study.state != "done":
        raise CrossdesignError(study.message)
