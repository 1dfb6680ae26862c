"""The messages between the scheduler and the workers. They carry keys, never data."""

from typing import Annotated, Literal

from pydantic import Field

from crossdesign.contracts.base import Contract
from crossdesign.contracts.plan import Call, Plan, PlannedMethod, Recipe
from crossdesign.contracts.study import Limits
from crossdesign.plugins.declarations import Scope
from crossdesign.store.series import Piece

Status = Literal["ok", "not_applicable", "error", "timeout", "out_of_memory"]
FAILURES = ("error", "timeout", "out_of_memory")


class Block(Contract):
    """Repetitions ``start`` to ``stop`` (from 0, exclusive) of one setting."""

    start: int
    stop: int
    seed: int
    stream: str
    base: str | None
    """The folder of the data that all repetitions start from."""
    scratch: str
    """The folder of what is needed only until the block is scored."""
    limits_tag: str

    @property
    def repetitions(self) -> range:
        return range(self.start, self.stop)


class _Job(Contract):
    id: str
    study: str
    queue: str
    limits: Limits


class PrepareJob(_Job):
    """Make the data that all repetitions of some settings share."""

    kind: Literal["prepare"] = "prepare"
    recipe: Recipe
    folder: str


class SimulateJob(_Job):
    kind: Literal["simulate"] = "simulate"
    block: Block
    recipe: Recipe
    resample: Call | None
    visible: list[str]
    """The columns and facts that some method may see. The rest goes only into the truth."""


class RunJob(_Job):
    kind: Literal["run"] = "run"
    block: Block
    method: PlannedMethod
    restarts: int
    folder: str


class Scoring(Contract):
    criterion: Call
    scope: Scope
    series: str


class Scored(Contract):
    """A method's runs, or why they are ``lost``, and what to score them by."""

    label: str
    runs: Piece | None = None
    lost: str = ""
    scorings: list[Scoring] = []


class EvaluateJob(_Job):
    kind: Literal["evaluate"] = "evaluate"
    block: Block
    methods: list[Scored]
    folder: str


class AggregateJob(_Job):
    kind: Literal["aggregate"] = "aggregate"
    plan: Plan
    scores: dict[str, list[Piece]]
    """By series."""
    report: str


Job = Annotated[PrepareJob | SimulateJob | RunJob | EvaluateJob | AggregateJob, Field(discriminator="kind")]


class Outcome(Contract):
    """How a job ended.

    ``done``: its artifacts are in the store, failed runs included. ``missing``: an input is gone, so plan again.
    ``unavailable``: the store is full or out of reach. ``refused``: the input is bad and the study cannot go on.
    ``lost``: the job itself failed.
    """

    state: Literal["done", "missing", "unavailable", "refused", "lost"] = "done"
    message: str = ""
    artifact: str = ""
    seconds: float = 0.0
    """Time in plugin code, without importing and compiling."""
    size: int = 0
    failures: dict[str, int] = {}
    """Failed runs by their message."""
    repetitions: list[int] = []
    """From the aggregator: the repetitions that each setting needs before there can be a report."""


class Verdict(Contract):
    """What a supervisor saw happen to a run that could not say so itself."""

    status: Status
    message: str
    seconds: float
    log: str = ""


class Envelope(Contract):
    """A job as the supervised process gets it, with the verdicts on its attempts so far, by token."""

    job: Job
    store: str
    verdicts: dict[int, Verdict] = {}
