"""Calling installed components by name in this process, without a plan or a store."""

from typing import Any

import numpy as np

from crossdesign.contracts.data import Dataset, Part
from crossdesign.contracts.outputs import Output
from crossdesign.engine.invoke import invoke
from crossdesign.plugins import Method, Source, Step
from crossdesign.plugins.registry import find


def make_data(source: str, /, *, seed: int = 0, **params: Any) -> Dataset:
    found = find(Source, source)
    data: Dataset = found.function(found.params(**params), np.random.default_rng(seed))
    return data


def apply_step(step: str, data: Dataset, /, *, seed: int = 0, **params: Any) -> Dataset:
    found = find(Step, step)
    changed: Dataset = found.function(data, found.params(**params), np.random.default_rng(seed))
    return changed


def run_method(method: str, data: Dataset, part: Part | None = None, /, *, seed: int = 0, **params: Any) -> Output:
    found = find(Method, method)
    return invoke(found, data, found.params(**params), np.random.default_rng(seed), part)
