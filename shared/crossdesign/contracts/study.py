"""What a user writes: designs and studies."""

from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Discriminator, Field, JsonValue, model_validator

from crossdesign.contracts.base import Contract
from crossdesign.plugins.declarations import Direction, Reference
from crossdesign.tasks import TaskName

Label = Annotated[str, Field(min_length=1, max_length=200)]
Count = Annotated[int, Field(ge=1, le=10_000_000)]
Tag = str | int | float | bool
Grid = dict[str, Annotated[list[JsonValue], Field(min_length=1)]]
USER_DATA = "user"


class Use(Contract):
    """A component with its parameters. A bare name stands for ``{use: name}``."""

    use: Annotated[str, Field(min_length=1)]
    params: dict[str, JsonValue] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"use": value} if isinstance(value, str) else value


class Setting(Contract):
    """Where the data of each repetition come from: a source, then steps, then a resampler.

    Several sources are stacked on their shared features, and the sample column ``study`` tells them apart.

    ``grid`` makes one setting per combination of its values. A key is a parameter of the source, or
    ``<component>.<parameter>`` for a step or the resampler. A key that stands as ``$key`` anywhere among the
    parameters is put there instead. Grid values join the ``tags``, and ``name`` may hold them as ``{key}``.
    """

    name: Label | None = None
    source: list[Use] = Field(min_length=1)
    steps: list[Use] = []
    resample: Use | None = None
    grid: Grid = {}
    tags: dict[str, Tag] = {}
    repetitions: Count | None = None
    restarts: Count | None = None
    stream: Label | None = Field(None, description="Settings with one stream draw the same random numbers.")
    option: Label | None = Field(None, description="The setting runs only in a study that lists this option.")

    @model_validator(mode="before")
    @classmethod
    def _one_source(cls, value: Any) -> Any:
        if isinstance(value, dict) and not isinstance(value.get("source", []), list):
            return {**value, "source": [value["source"]]}
        return value


class Entry(Use):
    """A method or criterion in a design. Of several entries with one label, the first whose ``when`` holds is used."""

    label: Label | None = None
    grid: Grid = Field({}, description="One entry per combination of these parameter values.")
    when: dict[str, Tag | list[Tag]] = Field({}, description="Only on settings with these tags.")


class MethodEntry(Entry):
    proposed: bool = Field(False, description="The design's own method. It is no competitor in a crossing.")
    given: dict[str, str] = Field({}, description="Parameters set from the truth: parameter to name of a fact.")


class Pool(Contract):
    """Rank once over all settings of a design, rather than within each."""

    statistic: Literal["mean", "median", "count"] = "mean"
    transform: Literal["none", "neg_log10"] = "none"
    below: float | None = Field(None, description="Count the settings with an estimate below this.")
    at_least: float | None = Field(None, description="Count the settings with an estimate of at least this.")
    break_ties_by_wins: bool = Field(False, description="Then by counted settings in which the method is best.")

    @model_validator(mode="after")
    def _one_threshold(self) -> Self:
        if (self.below is not None) + (self.at_least is not None) != (self.statistic == "count"):
            raise ValueError("a count takes either 'below' or 'at_least', and other statistics take neither")
        return self


class CriterionEntry(Entry):
    aggregate: Literal["mean", "median"] | None = Field(None, description="Over the repetitions of a setting.")
    direction: Direction | None = None
    pool: Pool | None = None
    primary: bool = Field(True, description="Findings and crossings rest on the primary criteria.")


class Design(Contract):
    """Data settings, competing methods and criteria."""

    version: Literal[1] = 1
    name: Label = "custom"
    summary: str = ""
    notes: list[str] = Field([], description="Caveats that every report on this design shows.")
    references: list[Reference] = []
    task: TaskName
    repetitions: Count = 1
    restarts: Count = 1
    data: list[Setting] = Field(min_length=1)
    with_data: list[Setting] = Field([], description=f"Settings for the user's data, the source '{USER_DATA}'.")
    methods: list[MethodEntry] = Field(min_length=1)
    criteria: list[CriterionEntry] = Field(min_length=1)
    elsewhere: dict[str, Tag] = Field({}, description="The tags that 'when' sees on data from another design.")
    keep_outputs: bool = Field(True, description="Keep outputs in the store, so that new criteria need no new runs.")


NamedOrFull = Annotated[
    Annotated[str, pydantic.Tag("<name>")] | Annotated[Design, pydantic.Tag("<design>")],
    Discriminator(lambda value: "<name>" if isinstance(value, str) else "<design>"),
]


class Limits(Contract):
    """Per run."""

    seconds: float = Field(3600.0, gt=0)
    memory_mb: int = Field(8192, ge=64)


class Interest(MethodEntry):
    """A method of interest and the design that it comes from. ``sfmeb@zhou2021`` is short for both."""

    home: Label | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        use, at, home = value.rpartition("@")
        return {"use": use, "home": home} if at and not value.endswith((".py", ".R")) else {"use": value}


class Registration(Contract):
    """A study as it was frozen. ``outline`` has, per kind of item and item, its properties in words."""

    registration_version: Literal[1] = 1
    registered: str
    hash: str
    outline: dict[str, dict[str, dict[str, str]]]
    study: dict[str, JsonValue]


class Study(Contract):
    """One or more designs, the methods of interest, and a seed."""

    version: Literal[1] = 1
    name: Label | None = None
    designs: list[NamedOrFull] = Field(min_length=1, description="Built-in names, design files, or designs in full.")
    methods: list[Interest] = Field([], description="Methods of interest, added to every design.")
    criteria: list[CriterionEntry] = Field([], description="Added to every design.")
    cross: bool = Field(False, description="Swap data, competitors and criteria between the designs.")
    only: list[str] = Field([], description="Run just these methods, in the design or not.")
    data: list[Use] = Field([], description="The user's data, in place of the designs': paths or sources.")
    settings: list[str] = Field([], description="Run just the settings whose names match one of these patterns.")
    options: list[str] = Field([], description="Optional settings to include.")
    seed: int = Field(0, ge=0)
    repetitions: Count | None = None
    restarts: Count | None = None
    precision: float | None = Field(None, gt=0, description="Add repetitions until each standard error is this small.")
    most_repetitions: int = Field(2000, ge=2, description="The cap on repetitions when running to a precision.")
    registration: Registration | None = Field(None, description="The frozen plan that this study is compared with.")
    fix_bugs: bool = Field(False, description="Leave out the parameters that repeat an original's bug.")
    limits: Limits = Limits()
