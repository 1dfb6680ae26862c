"""A study with every name resolved, every grid expanded and every cache key known."""

from typing import Any

from pydantic import JsonValue

from crossdesign.contracts.base import Contract
from crossdesign.contracts.study import Design, Pool, Study, Tag
from crossdesign.plugins.declarations import Direction, Kind, Reference, Scope
from crossdesign.store import digest
from crossdesign.tasks import OutputKind, TaskName


class Card(Contract):
    """All that planning needs to know about a component. Workers announce these, so a gateway needs no plugin code."""

    kind: Kind
    name: str
    summary: str = ""
    plugin: str
    version: str
    libraries: dict[str, str] = {}
    lacks: str = ""
    """What must be installed before it can run."""
    parameters: dict[str, Any]
    """A JSON schema."""
    references: tuple[Reference, ...] = ()
    random: bool = False
    task: TaskName | None = None
    needs: tuple[str, ...] = ()
    matches: str = ""
    reconstruction: bool = False
    reads: tuple[OutputKind, ...] = ()
    direction: Direction = "none"
    scope: Scope = "run"
    aggregate: str = "mean"
    chance: float | None = None
    worst: float | None = None

    @property
    def properties(self) -> dict[str, dict[str, Any]]:
        properties: dict[str, dict[str, Any]] = self.parameters.get("properties", {})
        return properties

    @property
    def paths(self) -> list[str]:
        """The parameters that name files."""

        def is_path(schema: dict[str, Any]) -> bool:
            inner = [*schema.get("anyOf", ()), *filter(None, [schema.get("items")])]
            return schema.get("format") == "path" or any(map(is_path, inner))

        return [name for name, schema in self.properties.items() if is_path(schema)]

    def bugs(self, params: dict[str, Any]) -> dict[str, str]:
        """Those of ``params`` that repeat a bug of the original, with what they do."""
        return {
            name: schema.get("description", "")
            for name, schema in self.properties.items()
            if schema.get("original_bug") and params.get(name, schema.get("default")) != schema.get("default")
        }


class Call(Contract):
    """A component with all its parameters. ``hashes`` has the content of the files that it reads."""

    kind: Kind
    use: str
    name: str
    version: str
    params: dict[str, JsonValue]
    hashes: dict[str, JsonValue] = {}

    @property
    def key(self) -> str:
        return digest(self.kind, self.name, self.version, self.params | self.hashes)


class Recipe(Contract):
    """Sources, stacked if there are several, and then steps."""

    sources: list[Call] = []
    steps: list[Call] = []

    @property
    def calls(self) -> list[Call]:
        return [*self.sources, *self.steps]

    @property
    def key(self) -> str:
        return digest([call.key for call in self.calls])


class PlannedMethod(Contract):
    label: str
    call: Call
    given: dict[str, str] = {}
    series: str


class PlannedCriterion(Contract):
    label: str
    call: Call
    scope: Scope
    direction: Direction
    aggregate: str
    pool: Pool | None = None
    primary: bool = True
    chance: float | None = None
    worst: float | None = None


class PlannedSetting(Contract):
    """``base`` is the part of the data's recipe that runs once, and ``each`` the part that every repetition runs."""

    design: str
    name: str
    tags: dict[str, Tag]
    repetitions: int
    restarts: int
    stream: str
    base: Recipe
    each: Recipe
    resample: Call | None
    keep_outputs: bool
    key: str
    methods: list[PlannedMethod]
    criteria: list[PlannedCriterion]
    competitors_of: dict[str, list[str]]
    """Per design, the labels of its competitors here."""
    criteria_of: dict[str, list[str]]

    @property
    def varies(self) -> bool:
        """Whether the repetitions have different data."""
        return bool(self.each.calls or self.resample)

    @property
    def runs(self) -> int:
        """All the parts of one restart count as one run."""
        return self.repetitions * self.restarts * len(self.methods)

    @property
    def calls(self) -> list[Call]:
        data = [*self.base.calls, *self.each.calls, *filter(None, [self.resample])]
        return [*data, *(method.call for method in self.methods), *(criterion.call for criterion in self.criteria)]

    def score_series(self, method: PlannedMethod, criterion: PlannedCriterion) -> str:
        peers = {peer.label: peer.series for peer in self.methods} if criterion.scope == "methods" else None
        return digest(method.series, criterion.call.key, peers)


class Plan(Contract):
    study: Study
    """With its designs in full."""
    settings: list[PlannedSetting]
    interests: dict[str, str | None]
    """The label of each method of interest, and the design that it comes from."""
    cards: dict[str, Card]
    """By ``<kind>:<use>``."""

    @property
    def designs(self) -> dict[str, Design]:
        return {design.name: design for design in self.study.designs if isinstance(design, Design)}

    @property
    def runs(self) -> int:
        return sum(setting.runs for setting in self.settings)

    @property
    def title(self) -> str:
        designs = (" \N{MULTIPLICATION SIGN} " if self.study.cross else ", ").join(self.designs)
        return self.study.name or (f"{', '.join(self.interests)} under {designs}" if self.interests else designs)

    @property
    def limits_tag(self) -> str:
        return digest(self.study.limits.model_dump())[:8]

    def card(self, call: Call) -> Card:
        return self.cards[f"{call.kind}:{call.use}"]
