"""The arguments that a user's function asks for by name."""

from typing import Any

import numpy as np

from crossdesign.contracts.case import Case
from crossdesign.contracts.data import Dataset, Layer
from crossdesign.contracts.outputs import Output, Ranking
from crossdesign.errors import NotApplicable
from crossdesign.plugins.bridges.wire import Factor, Named
from crossdesign.plugins.own.routine import MATRICES, RANKING


def _table(layer: Layer) -> Named:
    return Named(layer.values, (layer.features, layer.samples))


def of_data(name: str, data: Dataset) -> Any:
    layers = data.layers.values()
    if name in MATRICES:
        if any(len(layer.samples) < len(data.samples) for layer in layers):
            raise NotApplicable(f"takes '{name}', which needs every sample in every layer")
        values = data.layer.values if len(layers) == 1 else np.vstack([layer.values for layer in layers])
        names = data.feature_names, data.samples
        return Named(values.T, names[::-1]) if name == "X" else Named(values, names)
    match name:
        case "data":
            return data
        case "layers":
            return {name: _table(layer) for name, layer in data.layers.items()}
        case "features":
            return data.feature_names
        case "samples":
            return data.samples
        case "levels":
            return data.groups.levels
        case "groups":
            return Factor(data.groups.codes, data.groups.levels)
        case "y":
            return of_data("response" if "response" in data.columns else "groups", data)
    if name in ("is_signal", "effect") or any(name in layer.columns for layer in layers):
        return data.feature_flags(name) if name.startswith("is_") else data.feature_column(name)
    return data.column(name)


def of_case(name: str, case: Case[Output]) -> Any:
    output = case.output
    if name == "case":
        return case
    if name == "observed":
        return case.test.column("response" if "response" in case.test.columns else "group")
    if name not in (*RANKING, "labels", "predicted"):
        return of_data(name, case.data)
    if isinstance(output, Ranking) and name == "selected":
        return output.called()
    if name == "predicted":
        value = getattr(getattr(output, "held_out", None), "value", None)
    else:
        value = getattr(output, {"score": "evidence", "adjusted_p_value": "adjusted"}.get(name, name), None)
    if value is None:
        raise NotApplicable(f"needs '{name}', which the method does not give")
    return value
