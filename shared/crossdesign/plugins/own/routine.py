"""From a function in any language to a component: its options, and its keyword arguments as validated parameters."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, JsonValue, PydanticUserError, create_model

from crossdesign.contracts.base import Contract, validated
from crossdesign.errors import InputError
from crossdesign.plugins.declarations import Component, Criterion, Direction, Method, Params, Source
from crossdesign.plugins.fingerprint import Closure, closure
from crossdesign.store.uploads import files_of
from crossdesign.tasks import TASKS, OutputKind, TaskName

EMPTY = inspect.Parameter.empty
MATRICES = ("counts", "expression", "values", "X")
DATA = (*MATRICES, "layers", "features", "samples", "groups", "levels", "response", "y", "data")
RANKING = ("score", "p_value", "adjusted_p_value", "selected", "log2_fold_change", "statistic")
TRUTH = ("is_signal", "effect", "true_cluster", "time", "event", "observed", "case")
INPUTS: dict[str, tuple[str, ...]] = {
    "method": DATA,
    "source": (),
    "criterion": (*RANKING, "labels", "predicted", *TRUTH, *DATA),
}
"""The arguments that are filled by name, beside ``rng`` and ``seed``."""
Range = tuple[int, int | None]


class Options(Contract):
    """The arguments of a decorator, or the ``#|`` lines of a script."""

    name: Annotated[str, Field(min_length=1, max_length=100)] | None = None
    summary: str | None = None
    files: list[str | Path] = []
    random: bool | None = None


class MethodOptions(Options):
    task: TaskName | None = None
    returns: Literal["p_value", "score", "selected"] | None = None
    needs: tuple[str, ...] = ()
    values: Literal["counts", "log", "any"] | None = None
    layers: Range | None = None
    groups: Range | None = None
    min_per_group: int | None = None
    replicates: bool | None = None
    min_samples: int | None = None
    missing_values: bool | None = None
    partial_layers: bool | None = None
    exempt: dict[str, str] | None = None


class CriterionOptions(Options):
    direction: Direction
    reads: tuple[OutputKind, ...] | None = None
    aggregate: Literal["mean", "median"] | None = None
    chance: float | None = None
    worst: float | None = None


class Argument(NamedTuple):
    default: Any = EMPTY
    annotation: Any = EMPTY


@dataclass(frozen=True)
class Routine:
    """Something to call. ``call(arguments, seed)`` takes and returns the values of ``bridges.wire``."""

    name: str
    arguments: Mapping[str, Argument]
    call: Callable[[dict[str, Any], int], Any]
    code: Callable[[], Closure]
    folder: Path
    summary: str = ""
    language: Literal["python", "r", "other"] = "python"
    in_process: bool = False
    lacks: Callable[[], str] = str
    """What must be installed before it can run, if anything."""


@dataclass(frozen=True, eq=False)
class Adapter:
    """The ``run`` of a component that is a routine."""

    kind: str
    routine: Routine
    inputs: tuple[str, ...]
    task: TaskName = "rnaseq"
    returns: str | None = None
    files: list[Path] = field(default_factory=list)

    def __call__(self, *given: Any) -> Any:
        from crossdesign.plugins.own.calling import CALLS

        return CALLS[self.kind](self, *given)

    def code(self) -> Closure:
        own, calling = self.routine.code(), closure(["crossdesign.plugins.own.calling"])
        listed = {f"{path.name}/{name}": one for path in self.files for name, one in files_of(path).items()}
        return Closure(calling.files | own.files | listed, calling.libraries | own.libraries)


def component(kind: str, routine: Routine, given: Mapping[str, Any]) -> Component:
    models: dict[str, type[Options]] = {"method": MethodOptions, "source": Options, "criterion": CriterionOptions}
    if kind not in models:
        raise InputError(f"a plain function can be a method, a simulator or a criterion, not a {kind}.")
    options = validated(models[kind], dict(given), routine.name)
    known = (*INPUTS[kind], *getattr(options, "needs", ()), "seed", *["rng"] * routine.in_process)
    inputs = tuple(name for name, one in routine.arguments.items() if name in known and _is_input(name, one))
    files = [routine.folder / name for name in options.files]
    for path in files:
        if not path.exists():
            raise InputError(f"{routine.name}.files: there is no {path}.")
    traits: dict[str, Any] = {"name": routine.name, "summary": routine.summary}
    traits |= options.model_dump(exclude={"files", "returns"}, exclude_none=True)
    traits["params"] = _params(routine, inputs, known)
    if isinstance(options, MethodOptions):
        task = options.task or _task_of(routine.name, inputs)
        run = Adapter(kind, routine, inputs, task, options.returns, files)
        return Method(run=run, **_usual_field(task, inputs) | traits)
    run = Adapter(kind, routine, inputs, files=files)
    if isinstance(options, CriterionOptions):
        traits.pop("random", None)
        traits.setdefault("reads", _reads(inputs))
        return Criterion(run=run, **traits)
    traits.setdefault("random", True)
    return Source(run=run, **traits)


def _is_input(name: str, one: Argument) -> bool:
    """``samples=20`` is a parameter; ``samples`` and ``samples=None`` are data. A ``seed`` is always the run's."""
    return name == "seed" or one.default is EMPTY or one.default is None


def _task_of(name: str, inputs: tuple[str, ...]) -> TaskName:
    if "counts" in inputs and "groups" in inputs:
        return "rnaseq"
    raise InputError(
        f"say what {name} is for, with @crossdesign.method(task=...) or a line '#| task: ...'. "
        f"The tasks are {', '.join(TASKS)}."
    )


def _usual_field(task: TaskName, inputs: tuple[str, ...]) -> dict[str, Any]:
    return {
        "task": task,
        "random": bool({"rng", "seed"} & set(inputs)),
        "values": "counts" if task == "rnaseq" else "log" if task == "microarray" else "any",
        "layers": (1, None) if task in ("subtyping", "integration") else (1, 1),
        "groups": (2, None) if "group" in TASKS[task].sees else None,
    }


def _reads(inputs: tuple[str, ...]) -> tuple[OutputKind, ...]:
    offered: dict[OutputKind, set[str]] = {
        "ranking": set(RANKING),
        "clustering": {"labels"},
        "fit": {"labels", "selected", "predicted"},
    }
    wanted = set(inputs) & {name for names in offered.values() for name in names}
    return tuple(kind for kind, names in offered.items() if wanted <= names)


def is_plain(value: object) -> bool:
    """Whether a study file could hold it."""
    if isinstance(value, list | tuple):
        return all(map(is_plain, value))
    if isinstance(value, dict):
        return all(isinstance(key, str) and is_plain(inner) for key, inner in value.items())
    return value is None or type(value) in (str, int, bool) or (type(value) is float and math.isfinite(value))


def _params(routine: Routine, inputs: tuple[str, ...], known: tuple[str, ...]) -> type[Params]:
    fields: dict[str, Any] = {}
    for name, one in routine.arguments.items():
        if name in inputs or (one.default is not EMPTY and not is_plain(one.default) and not _is_field(one.default)):
            continue
        annotation = one.annotation
        if one.default is EMPTY and (
            annotation is EMPTY or "ndarray" in str(annotation) or "DataFrame" in str(annotation)
        ):
            raise InputError(
                f"{routine.name} takes '{name}', which is none of the arguments that are filled by name "
                f"({', '.join(known)}). If it is a parameter, give it a default."
            )
        if annotation is EMPTY or isinstance(annotation, str):
            by_default: dict[type, Any] = {bool: bool, str: str, int: int | float, float: float, tuple: tuple[Any, ...]}
            annotation = by_default.get(type(one.default), JsonValue)
        elif one.default is None:
            annotation = annotation | None
        # An alias lets a parameter have any name, even one that pydantic's models use themselves.
        fields[f"p{len(fields)}"] = (
            Annotated[annotation, Field(alias=name)],
            ... if one.default is EMPTY else one.default,
        )
    try:
        model = create_model("Parameters", __base__=Params, **fields)
        model.model_json_schema()
    except PydanticUserError as error:
        raise InputError(
            f"the parameters of {routine.name} must be numbers, text, flags or lists: {error.message}"
        ) from None
    return model


def _is_field(default: object) -> bool:
    return isinstance(default, type(Field()))
