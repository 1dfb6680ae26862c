"""The light half of a plugin: its name, parameters and field, with a pointer to the code that does the work."""

import pkgutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import Field

from crossdesign.contracts.base import Contract
from crossdesign.tasks import OutputKind, TaskName

T = TypeVar("T")
Kind = Literal["source", "step", "resampler", "method", "criterion", "section"]
Direction = Literal["higher", "lower", "none"]
Scope = Literal["run", "parts", "restarts", "methods"]

DataPath = Annotated[str, Field(json_schema_extra={"format": "path"})]
"""A parameter that names a file or folder. Its content joins the cache key, and a server takes it as an upload."""


class Params(Contract):
    """Base of every parameter model."""


def original_bug(default: T, description: str) -> T:
    """A parameter whose default is right and whose other values repeat a bug of the original. Reports list its use."""
    return Field(default=default, description=description, json_schema_extra={"original_bug": True})


@dataclass(frozen=True)
class Reference:
    """A publication to cite. ``authors`` is in BibTeX form: ``"Love, M. I. and Huber, W. and Anders, S."``."""

    authors: str
    year: int
    journal: str = ""
    title: str = ""
    doi: str = ""


@dataclass(frozen=True, kw_only=True)
class Component:
    """``run`` is the function that does the work, or its address as ``"module:function"``, imported on first use."""

    kind: ClassVar[Kind]
    name: str
    summary: str = ""
    run: str | Callable[..., Any]
    params: type[Params] = Params
    references: tuple[Reference, ...] = ()
    module: str = ""
    """The declaring module or file. The registry fills it in."""

    @cached_property
    def function(self) -> Callable[..., Any]:
        function: Callable[..., Any] = pkgutil.resolve_name(self.run) if isinstance(self.run, str) else self.run
        return function


@dataclass(frozen=True, kw_only=True)
class Source(Component):
    """Makes or loads a data set: ``run(params, rng) -> Dataset``. One that is not ``random`` runs once.

    ``examples`` gives, per task, parameters for a small and easy data set on which the contract suite runs.
    """

    kind: ClassVar[Kind] = "source"
    random: bool
    examples: Mapping[TaskName, Mapping[str, Any]] = field(default_factory=dict)
    in_cache: Callable[[Mapping[str, Any]], Iterable[str]] | None = None
    """From its parameters, the files that users may put in the download cache. Their content joins the key."""


@dataclass(frozen=True, kw_only=True)
class Step(Component):
    """Turns a data set into another: ``run(data, params, rng) -> Dataset``. It sees the truth."""

    kind: ClassVar[Kind] = "step"
    random: bool = False


@dataclass(frozen=True, kw_only=True)
class Resampler(Component):
    """Chooses the samples of each run in a repetition: ``run(data, params, rng) -> list[Part]``."""

    kind: ClassVar[Kind] = "resampler"


@dataclass(frozen=True, kw_only=True)
class Method(Component):
    """An analysis: ``run(data, params, rng) -> Output``, of the type that its task fixes.

    Data outside the declared field make a run ``not_applicable`` before the function is called. ``layers`` and
    ``groups`` are (fewest, most), where ``None`` is no upper limit.
    """

    kind: ClassVar[Kind] = "method"
    task: TaskName
    random: bool = False
    needs: tuple[str, ...] = ()
    """Sample or feature columns that it cannot work without, beyond those that its task shows. Reports list them."""
    values: Literal["counts", "log", "any"] = "any"
    layers: tuple[int, int | None] = (1, 1)
    groups: tuple[int, int | None] | None = None
    min_per_group: int = 1
    replicates: bool = False
    """It needs more samples than groups."""
    min_samples: int = 2
    missing_values: bool = False
    partial_layers: bool = False
    matches: str = ""
    """The original implementation and version whose results it gives."""
    reconstruction: bool = False
    """It was built from a description, with no original to compare with."""
    exempt: Mapping[str, str] = field(default_factory=dict)
    """Checks of the contract suite that do not hold for it, each with the reason."""


@dataclass(frozen=True, kw_only=True)
class Criterion(Component):
    """A score: ``run(cases, params, rng) -> float | Score``. ``scope`` says what ``cases`` is.

    ============  ==========================================================  ============================
    scope         first argument                                              a repetition's value
    ============  ==========================================================  ============================
    ``run``       one ``Case``                                                mean over parts and restarts
    ``parts``     the list of one restart's cases, in the order of the parts  mean over restarts
    ``restarts``  the list of one part's cases, in the order of the restarts  mean over parts
    ``methods``   a ``Case`` and the other methods' cases by label, a pair    mean over parts and restarts
    ============  ==========================================================  ============================

    Where the score is undefined it raises ``NotApplicable``. With direction ``none`` it is shown but never ranked.
    """

    kind: ClassVar[Kind] = "criterion"
    reads: tuple[OutputKind, ...]
    direction: Direction
    scope: Scope = "run"
    aggregate: Literal["mean", "median"] = "mean"
    chance: float | None = None
    """The value of a method that guesses, where there is one."""
    worst: float | None = None
    """The worst value possible, which a failed run is ranked with. Without one, a failure is worse than any value."""


@dataclass(frozen=True, kw_only=True)
class Section(Component):
    """Part of the report on a study of one of ``tasks``: ``run(results) -> Iterable[Block]``."""

    kind: ClassVar[Kind] = "section"
    tasks: tuple[TaskName, ...]
