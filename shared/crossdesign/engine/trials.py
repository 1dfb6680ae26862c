"""A block's data in the store. What methods may see and the truth are separate artifacts."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from crossdesign.contracts.data import Dataset, Part
from crossdesign.contracts.jobs import Block, Status
from crossdesign.store import Store


@dataclass(frozen=True)
class Trial:
    """One repetition's data set and its parts, or why there is none."""

    data: Dataset | None
    parts: list[Part] = field(default_factory=list)
    status: Status = "ok"
    message: str = ""


def _known(data: Dataset) -> dict[str, Any]:
    features = {name: layer.columns for name, layer in data.layers.items()}
    return {"columns": data.columns, "facts": data.facts, "features": features}


def _joined(bare: Dataset, known: dict[str, Any]) -> Dataset:
    layers = {name: replace(layer, columns=known["features"][name]) for name, layer in bare.layers.items()}
    return replace(bare, layers=layers, columns=known["columns"], facts=known["facts"])


def write_base(store: Store, folder: str, data: Dataset) -> int:
    return store.write(f"{folder}/layers", data.showing(())) + store.write(f"{folder}/truth", _known(data))


@lru_cache(maxsize=4)
def _bare_base(store: Store, folder: str) -> Dataset:
    data: Dataset = store.read(f"{folder}/layers")
    return data


@lru_cache(maxsize=4)
def read_base(store: Store, folder: str) -> Dataset:
    """One object for as long as it is in use, so that what criteria derive from it lasts from block to block."""
    return _joined(_bare_base(store, folder), store.read(f"{folder}/truth"))


def write_trials(
    store: Store, block: Block, trials: list[Trial], base: Dataset | None, visible: Collection[str]
) -> int:
    """A trial on the ``base`` itself is stored as its parts alone."""
    rows, truths = [], []
    for trial in trials:
        own = trial.data if trial.data is not base else None
        row = {"parts": trial.parts, "status": trial.status, "message": trial.message}
        rows.append(row | ({"bare": own.showing(()), "known": _known(own.showing(visible))} if own else {}))
        truths.append(own and _known(own))
    shown = base and _known(base.showing(visible))
    size = store.write(f"{block.scratch}/data", {"trials": rows, "base": shown})
    return size + store.write(f"{block.scratch}/truth", truths)


def read_trials(store: Store, block: Block, *, truth: bool) -> list[Trial]:
    stored = store.read(f"{block.scratch}/data")
    rows = stored["trials"]
    known = store.read(f"{block.scratch}/truth") if truth else [row.get("known") for row in rows]
    base = None
    if block.base and any("bare" not in row for row in rows):
        base = read_base(store, block.base) if truth else _joined(_bare_base(store, block.base), stored["base"])
    return [
        Trial(
            None if row["status"] != "ok" else _joined(row["bare"], own) if "bare" in row else base,
            row["parts"],
            row["status"],
            row["message"],
        )
        for row, own in zip(rows, known, strict=True)
    ]
