"""The contract that every method must keep, for built-in methods and for yours.

``check_method(method)`` runs all the checks on a small simulated data set of the method's task.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from crossdesign.contracts.arrays import Array, Floats
from crossdesign.contracts.data import Dataset, Part
from crossdesign.contracts.outputs import Clustering, Fit, Output, Ranking
from crossdesign.engine.direct import make_data
from crossdesign.engine.invoke import invoke, storable
from crossdesign.errors import CrossdesignError, InputError
from crossdesign.plugins import Method, Source, registry
from crossdesign.store import codec
from crossdesign.tasks import TASKS, TaskName


class Breach(CrossdesignError):
    """A method does not keep the contract."""


@cache
def example(task: TaskName) -> Dataset:
    for source in registry.installed(Source).values():
        if task in source.examples:
            return make_data(source.name, **source.examples[task])
    raise InputError(f"No installed source has an example for the task {task}.")


@dataclass
class Subject:
    """A method with its task's example. A predictor has every fifth sample held out."""

    method: Method
    params: dict[str, Any] | None = None

    @cached_property
    def data(self) -> Dataset:
        return example(self.method.task)

    @cached_property
    def part(self) -> Part:
        index = np.arange(len(self.data.samples))
        return Part("split", index[index % 5 > 0], index[::5]) if TASKS[self.method.task].output == "fit" else Part()

    @cached_property
    def output(self) -> Output:
        return self.run(self.data)

    def run(self, data: Dataset, part: Part | None = None, seed: int = 1) -> Output:
        params = self.method.params.model_validate(self.params or {})
        return invoke(self.method, data, params, np.random.default_rng(seed), part or self.part)

    def with_values(self, change: Callable[[Floats], None]) -> Dataset:
        layers = {}
        for name, layer in self.data.layers.items():
            change(values := layer.values.copy())
            layers[name] = replace(layer, values=values)
        return replace(self.data, layers=layers)


def _views(output: Output) -> dict[str, Array]:
    """What is compared: per feature, per pair of training samples (so that cluster numbers are free), and held out."""
    found: dict[str, Array | None] = {}
    if isinstance(output, Ranking):
        found["features"] = output.evidence
    if isinstance(output, Clustering | Fit) and output.labels is not None:
        found["pairs"] = output.labels[:, None] == output.labels
    if isinstance(output, Fit):
        found |= {"features": output.selected, "held out": output.held_out.value if output.held_out else None}
    return {name: view for name, view in found.items() if view is not None}


def _agree(first: dict[str, Array], second: dict[str, Array], tolerance: float, when: str) -> None:
    for name, view in first.items():
        other = second.get(name)
        if other is not None and view.dtype.kind == "f" and tolerance:
            same = np.allclose(view, other, rtol=tolerance, atol=tolerance * 1e-3, equal_nan=True)
        else:
            same = other is not None and np.array_equal(view, other, equal_nan=view.dtype.kind == "f")
        if not same:
            raise Breach(f"Its result ({name}) changes {when}.")


def output(subject: Subject) -> None:
    """It runs on read-only input, and returns an informative output of its task's type."""
    views = _views(subject.output)
    if isinstance(subject.output, Fit) and subject.output.held_out is None:
        raise Breach("It returns no 'predict'.")
    if not any(len(np.unique(view)) > 1 for view in views.values()):
        raise Breach("It gives the same answer for every feature or sample of an easy data set.")


def same_seed(subject: Subject) -> None:
    """It repeats under the same seed, and under any seed unless it is declared random."""
    again = subject.run(subject.data, seed=1 if subject.method.random else 2)
    when = (
        "under the same seed"
        if subject.method.random
        else "with the seed, but it is not declared random (the option 'random')"
    )
    _agree(_views(subject.output), _views(again), 0, when)


def storage(subject: Subject) -> None:
    """Its output survives the store."""
    stored = codec.decode(memoryview(b"".join(codec.encode(storable(subject.output)))))
    _agree(_views(subject.output), _views(stored), 0, "in the store")


def feature_order(subject: Subject) -> None:
    """Unless it is random, the order of the features does not matter."""
    if subject.method.random:
        return
    rng, data = np.random.default_rng(2), subject.data
    orders = {name: rng.permutation(len(layer.features)) for name, layer in data.layers.items()}
    moved = replace(data, layers={name: layer.take_features(orders[name]) for name, layer in data.layers.items()})
    starts = np.cumsum([0, *map(len, orders.values())])
    order = np.concatenate([start + one for start, one in zip(starts, orders.values(), strict=False)])
    views = {name: view[order] if name == "features" else view for name, view in _views(subject.output).items()}
    _agree(views, _views(subject.run(moved)), 1e-4, "with the order of the features")


def sample_order(subject: Subject) -> None:
    """Unless it is random, the order of the samples does not matter."""
    if subject.method.random:
        return
    train = np.arange(len(subject.data.samples)) if subject.part.train is None else subject.part.train
    order = np.random.default_rng(3).permutation(len(train))
    views = {
        name: view[np.ix_(order, order)] if name == "pairs" else view for name, view in _views(subject.output).items()
    }
    moved = subject.run(subject.data, replace(subject.part, train=train[order]))
    _agree(views, _views(moved), 1e-4, "with the order of the samples")


def _result_or_message(subject: Subject, data: Dataset, what: str) -> Output | None:
    try:
        return subject.run(data)
    except CrossdesignError:
        return None
    except Exception as error:
        raise Breach(f"On {what} it raises {type(error).__name__} ({error}) rather than name the cause.") from error


def constant_features(subject: Subject) -> None:
    """Constant features give a result or a message."""

    def flatten(values: Floats) -> None:
        values[0], values[1] = 0, np.round(np.median(values))

    _result_or_message(subject, subject.with_values(flatten), "constant features")


def missing_values(subject: Subject) -> None:
    """Missing values give a result or a message."""

    def puncture(values: Floats) -> None:
        values[2, 1] = np.nan

    _result_or_message(subject, subject.with_values(puncture), "a missing value")


def one_group(subject: Subject) -> None:
    """A method that compares groups refuses data with only one."""
    data = subject.data
    if "group" in (*TASKS[subject.method.task].sees, *subject.method.needs):
        single = replace(data, columns={**data.columns, "group": np.full(len(data.samples), "A")})
        if _result_or_message(subject, single, "one group"):
            raise Breach("It gives a result for data with one group only.")


CHECKS: dict[str, Callable[[Subject], None]] = {
    check.__name__: check
    for check in (output, same_seed, storage, feature_order, sample_order, constant_features, missing_values, one_group)
}


def check_method(method: Method, params: dict[str, Any] | None = None) -> dict[str, str | None]:
    """Per check, what is wrong, or ``None``. Checks that the method lists as ``exempt`` are left out."""
    subject, problems = Subject(method, params), dict[str, str | None]()
    for name, check in CHECKS.items():
        if name not in method.exempt:
            try:
                check(subject)
                problems[name] = None
            except Exception as error:
                problems[name] = (
                    str(error) if isinstance(error, CrossdesignError) else f"{type(error).__name__}: {error}"
                )
        if problems.get("output"):
            break
    return problems
