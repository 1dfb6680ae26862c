"""Calling a routine as a method, a simulator or a criterion."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from crossdesign.contracts.case import Case, Score
from crossdesign.contracts.data import Dataset
from crossdesign.contracts.outputs import Output
from crossdesign.errors import MethodError
from crossdesign.plugins import Params
from crossdesign.plugins.bridges.wire import Named
from crossdesign.plugins.own import returned
from crossdesign.plugins.own.arguments import of_case, of_data
from crossdesign.plugins.own.routine import MATRICES, Adapter
from crossdesign.tasks import TASKS


def _call(adapter: Adapter, value_of: Callable[[str], Any], params: Params, rng: np.random.Generator) -> Any:
    routine, seed = adapter.routine, int(rng.integers(2**31 - 1))
    chance = {"rng": rng, "seed": seed}
    arguments = {name: chance[name] if name in chance else value_of(name) for name in adapter.inputs}
    for field, info in type(params).model_fields.items():
        name, value = info.alias or field, getattr(params, field)
        if value is not None or info.default is not None:  # else the function's own default holds
            arguments[name] = value
    if (result := routine.call(arguments, seed)) is None:
        raise MethodError(f"{routine.name} returned nothing.")
    return result


def _method(adapter: Adapter, data: Dataset, params: Params, rng: np.random.Generator) -> Output:
    value = _call(adapter, partial(of_data, data=data), params, rng)
    if isinstance(value, Output):
        return value
    match TASKS[adapter.task].output:
        case "ranking":
            return returned.ranking(value, data, adapter.returns)
        case "clustering":
            return returned.clustering(value, data)
    form = next((name for name in adapter.inputs if name in (*MATRICES, "layers", "data")), "values")
    return returned.fit(value, data, partial(of_data, form), codes=adapter.routine.language == "python")


def _source(adapter: Adapter, params: Params, rng: np.random.Generator) -> Dataset:
    value = _call(adapter, str, params, rng)
    return value if isinstance(value, Dataset) else returned.dataset(value)


def _criterion(adapter: Adapter, case: Case[Output], params: Params, rng: np.random.Generator) -> float | Score:
    value = _call(adapter, partial(of_case, case=case), params, rng)
    if isinstance(value, Score):
        return value
    number = np.asarray(value.values if isinstance(value, Named) else value)
    if number.size != 1 or number.dtype.kind not in "biuf":
        raise MethodError(f"The criterion {adapter.routine.name} must return one number.")
    return float(number.item())


CALLS: dict[str, Callable[..., Any]] = {"method": _method, "source": _source, "criterion": _criterion}
