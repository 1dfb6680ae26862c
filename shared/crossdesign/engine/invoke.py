"""Calling one method on one data set: hide the truth, check the method's field, check what it returns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from crossdesign.contracts.arrays import Bools
from crossdesign.contracts.data import Dataset, Layer, Part
from crossdesign.contracts.outputs import Clustering, Fit, Output, Prediction, Ranking
from crossdesign.errors import MethodError, NotApplicable
from crossdesign.plugins import Method, Params
from crossdesign.store import codec
from crossdesign.tasks import TASKS

LARGEST_LOG_VALUE = 100.0
"""No log2 intensity comes near this; raw intensities and counts pass it at once."""


def invoke(method: Method, data: Dataset, params: Params, rng: np.random.Generator, part: Part | None = None) -> Output:
    """Run ``method`` on the training samples of ``part``, and let a fitted predictor predict the test samples."""
    part = part or Part()
    visible = data.showing((*TASKS[method.task].sees, *method.needs))
    train = visible if part.train is None else visible.take_samples(part.train)
    try:
        _check_field(method, train)
        returned = method.function(train, params, rng)
    except NotApplicable as reason:
        raise NotApplicable(f"{method.name} {str(reason).rstrip('.')}.") from None
    output = _checked(returned, method, train)
    if isinstance(output, Fit) and output.predict and part.test is not None:
        held_out = output.predict(data.showing(()).take_samples(part.test))
        if not isinstance(held_out, Prediction) or np.shape(held_out.value) != (len(part.test),):
            raise MethodError(f"predict must return a Prediction with a value for each of {len(part.test)} samples.")
        output = replace(output, held_out=held_out)
    return output


def with_given(params: Mapping[str, Any], given: Mapping[str, str], data: Dataset) -> dict[str, Any]:
    """Add the parameters that a design sets from the truth."""
    for parameter, fact in given.items():
        if fact not in data.facts:
            raise NotApplicable(f"The design sets '{parameter}' from the fact '{fact}', which these data lack.")
    return {**params, **{parameter: data.facts[fact] for parameter, fact in given.items()}}


def storable(output: Output) -> Output:
    """Without its intermediates, and with single precision for the columns that nothing is ranked by."""
    changes: dict[str, Any] = {"steps": {}}
    if isinstance(output, Fit):
        changes["predict"] = None
    if isinstance(output, Ranking):
        with np.errstate(over="ignore"):
            for name in ("log2_fold_change", "statistic"):
                changes[name] = None if (column := getattr(output, name)) is None else column.astype(np.float32)
    output = replace(output, **changes)
    if output.details or isinstance(output, Fit):
        try:
            next(codec.encode(output))
        except TypeError as problem:
            raise MethodError(f"Its output may hold only JSON values and arrays: {problem}.") from None
    return output


def _check_field(method: Method, data: Dataset) -> None:
    _check_range("layer", method.layers, list(data.layers))
    if len(data.samples) < method.min_samples:
        raise NotApplicable(f"needs at least {method.min_samples} samples, but the data have {len(data.samples)}")
    for name in (*TASKS[method.task].sees, *method.needs):
        if name not in data.columns and any(name not in layer.columns for layer in data.layers.values()):
            raise NotApplicable(f"needs the column '{name}', which the data lack")
    for name, layer in data.layers.items():
        if not method.partial_layers and (lacking := len(data.samples) - len(layer.samples)):
            raise NotApplicable(f"needs every sample in every layer, but layer '{name}' lacks {lacking}")
        _check_values(method, name, layer)
    if method.groups:
        levels, sizes = data.groups.levels, data.groups.sizes
        _check_range("group", method.groups, levels.tolist())
        if sizes.min() < method.min_per_group:
            raise NotApplicable(
                f"needs at least {method.min_per_group} samples in each group, "
                f"but group '{levels[sizes.argmin()]}' has {sizes.min()}"
            )
        if method.replicates and sizes.max() < 2:
            raise NotApplicable("needs replicates, but every group has one sample")


def _check_range(what: str, allowed: tuple[int, int | None], names: list[str]) -> None:
    fewest, most = allowed
    if len(names) < fewest or (most is not None and len(names) > most):
        bound = fewest if len(names) < fewest else most
        wanted = f"{'exactly' if fewest == most else 'at least' if bound == fewest else 'at most'} {bound}"
        found = f"only one {what}" if len(names) == 1 else f"{len(names)}"
        raise NotApplicable(
            f"needs {wanted} {what}{'s' * (bound != 1)}, but the data have {found}: {', '.join(names[:8])}"
        )


def _check_values(method: Method, name: str, layer: Layer) -> None:
    def refuse(wanted: str, what: str, where: Bools, advice: str = "") -> None:
        if where.any():
            row, column = np.unravel_index(where.argmax(), where.shape)
            raise NotApplicable(
                f"needs {wanted}, but layer '{name}' has {where.sum():,} {what} "
                f"(first: {layer.features[row]}, sample {layer.samples[column]}){advice}"
            )

    values = layer.values
    if not values.size:
        raise NotApplicable(f"needs features, but layer '{name}' has none")
    lowest, highest = values.min(), values.max()
    if not (np.isfinite(lowest) and np.isfinite(highest)):
        refuse("finite values", "infinite ones", np.isinf(values))
        if not method.missing_values:
            refuse("complete data", "missing values", np.isnan(values))
    if method.values == "counts":
        advice = "; for log-scale data use a microarray method such as ebayes"
        refuse("raw counts", "non-integer values", np.floor(values) < values, advice)
        if not lowest >= 0:
            refuse("raw counts", "negative values", values < 0, advice)
    if method.values == "log" and not highest <= LARGEST_LOG_VALUE:
        advice = "; take log2 first, or use an RNA-seq method for counts"
        refuse("log-scale values", f"values above {LARGEST_LOG_VALUE:g}", values > LARGEST_LOG_VALUE, advice)


def _checked(output: object, method: Method, data: Dataset) -> Output:
    kind = TASKS[method.task].output
    if not isinstance(output, Output) or output.kind != kind:
        raise MethodError(f"A {method.task} method must return a {kind.title()}, not {type(output).__name__}.")
    arrays: dict[str, Any] = {}

    def check(name: str, length: int, unit: str, dtype: type | None) -> None:
        if (value := getattr(output, name)) is None:
            return
        array = np.asarray(value)
        if array.shape != (length,):
            raise MethodError(f"'{name}' must have one value for each of {length:,} {unit}, not shape {array.shape}.")
        if dtype and array.dtype.kind not in "biuf":
            raise MethodError(f"'{name}' must hold numbers, not {array.dtype}.")
        if dtype in (np.bool_, np.int64) and array.dtype != dtype:
            with np.errstate(invalid="ignore"):
                if (array.astype(dtype) != array).any():
                    wanted = "true or false" if dtype is np.bool_ else "a whole number"
                    raise MethodError(f"'{name}' must be {wanted} for all {unit}, with none missing.")
        arrays[name] = array.astype(dtype, copy=False) if dtype else array

    if isinstance(output, Ranking):
        if output.score is None and output.p_value is None and output.selected is None:
            raise MethodError("A Ranking must have 'score', 'p_value' or 'selected'.")
        for name in ("log2_fold_change", "statistic", "p_value", "adjusted_p_value", "score"):
            check(name, data.n_features, "features", np.float64)
        for name in {"p_value", "adjusted_p_value"} & arrays.keys():
            if ((arrays[name] < 0) | (arrays[name] > 1)).any():
                raise MethodError(f"'{name}' must lie between 0 and 1.")
    if isinstance(output, Ranking | Fit):
        check("selected", data.n_features, "features", np.bool_)
    if isinstance(output, Clustering | Fit):
        check("labels", len(data.samples), "samples", np.int64)
    if isinstance(output, Fit):
        check("fitted", len(data.samples), "samples", None)
    return replace(output, **arrays)
