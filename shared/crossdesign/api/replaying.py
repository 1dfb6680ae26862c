"""One repetition of a finished study again, in this process: the same data and seed, and the code as it is now."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from threadpoolctl import threadpool_limits

from crossdesign.api.result import LOCK
from crossdesign.contracts.outputs import Output
from crossdesign.engine.binding import params_of
from crossdesign.engine.invoke import invoke, storable, with_given
from crossdesign.engine.loading import load
from crossdesign.engine.making import Maker
from crossdesign.engine.planner import make_plan
from crossdesign.engine.seeds import generator
from crossdesign.errors import InputError, unknown
from crossdesign.plugins import Method, registry
from crossdesign.plugins.catalogue import Catalogue
from crossdesign.store import Store

T = TypeVar("T")


def replay(
    results: str | Path,
    *,
    data: str,
    method: str,
    repetition: int = 1,
    design: str | None = None,
    save: str | Path | None = None,
    store: str | Path | None = None,
) -> list[Output]:
    """The method's outputs, one per restart and part. Whatever it raises is raised here, for a debugger.

    ``results`` is a study's folder or lock file; ``data``, ``method`` and ``repetition`` are as in ``scores.csv``.
    ``save`` names a folder for the repetition's data.
    """
    lock = Path(results, LOCK) if Path(results).is_dir() else Path(results)
    if not lock.is_file():
        raise InputError(f"There is no {lock}; name the folder of a study's results, or run this inside it.")
    catalogue, opened = Catalogue(), Store(store)
    plan = make_plan(load(lock, catalogue), catalogue)
    designs = [_one("design", design, [(name, name) for name in plan.designs])] if design else plan.designs
    setting = _one("data setting", data, [(one.name, one) for one in plan.settings if one.design in designs])
    planned = _one("method", method, [(one.label, one) for one in setting.methods])
    if repetition < 1 or (repetition > setting.repetitions and not plan.study.precision):
        raise InputError(f"The setting has the repetitions 1 to {setting.repetitions}; got {repetition}.")
    at, seed, found = repetition - 1, plan.study.seed, registry.find(Method, planned.call.use)
    with threadpool_limits(1):
        base = Maker(setting.base, None, opened).data(0) if setting.base.calls else None
        maker = Maker(setting.each, setting.resample, opened, seed, setting.stream)
        made = maker.data(at, base)
        if save is not None:
            from crossdesign.formats.writing import write_folder

            write_folder(made, Path(save))
        params = found.params.model_validate(with_given(params_of(planned.call, opened), planned.given, made))
        outputs = []
        for restart, part in itertools.product(range(setting.restarts), maker.parts(at, made)):
            rng = generator(seed, setting.stream, -1 if part.fixed else at, "method", found.name, restart, part.name)
            outputs.append(invoke(found, made, params, rng, part))
            storable(outputs[-1])
    return outputs


def _one(what: str, name: str, known: Iterable[tuple[str, T]]) -> T:
    listed = list(known)
    found = [value for key, value in listed if key == name]
    if not found:
        raise InputError(f"The study has {unknown(what, name, dict(listed))}")
    if len(found) > 1:
        raise InputError(f"Several designs have the {what} '{name}'; choose one with --design.")
    return found[0]
