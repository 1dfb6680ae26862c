"""What a user's function returned, as an output or a data set. Named values are matched by name; nothing is guessed."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from crossdesign.contracts.arrays import Array, Names
from crossdesign.contracts.data import Dataset, Layer, numbered
from crossdesign.contracts.outputs import Clustering, Fit, Prediction, Ranking
from crossdesign.errors import MethodError, unknown
from crossdesign.plugins.bridges.wire import Factor, Frame, Named
from crossdesign.plugins.own.routine import RANKING

_SPELLINGS = {
    "p_value": ("p", "pvalue", "pvalues", "pval", "pvals"),
    "adjusted_p_value": ("adjustedpvalue", "padj", "padjusted", "adjpval", "fdr", "qvalue"),
    "log2_fold_change": ("log2foldchange", "logfc", "log2fc"),
    "statistic": ("stat", "t", "f", "lr"),
    "score": ("scores",),
    "labels": ("label", "cluster", "clusters"),
    "feature": ("gene", "geneid"),
}
_STANDARD = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}
_OF_FEATURES = ("is_signal", "effect", "is_control")


def _standard(name: str) -> str:
    """``P.Value``, ``PValue`` and ``pvalue`` are all ``p_value``."""
    return _STANDARD.get("".join(filter(str.isalnum, name.lower())), name.lower())


def _named(value: Any) -> Named:
    if isinstance(value, Factor):
        value = value.levels[value.codes]
    if isinstance(value, Frame):
        columns = [_named(column).values for column in value.columns.values()]
        return Named(np.column_stack(columns), (value.index, np.array(list(value.columns))))
    if isinstance(value, Named):
        return value
    try:
        array = np.asarray(value)
    except ValueError:
        raise MethodError("It returned lists of unequal length where a vector was expected.") from None
    return Named(array, (None,) * array.ndim)


def _fields(value: Any, allowed: tuple[str, ...], key: str) -> dict[str, Any] | None:
    """A table's or mapping's entries by standard name. A table may have other columns, and ``key`` names its rows."""
    if isinstance(value, Named) and value.values.ndim == 2 and value.names[1] is not None:
        value = Frame(dict(zip(value.names[1].tolist(), value.values.T, strict=True)), value.names[0])
    if not isinstance(value, Frame | dict):
        return None
    columns, index = value if isinstance(value, Frame) else (value, None)
    found: dict[str, Any] = {}
    for name, column in columns.items():
        if (standard := _standard(name)) not in (*allowed, key):
            if not isinstance(value, Frame):
                raise MethodError(f"A result has {unknown('entry', name, allowed)}")
        elif standard in found and standard != "statistic":
            raise MethodError(f"Two entries of its result, '{name}' among them, stand for '{standard}'.")
        elif column is not None:
            found.setdefault(standard, column)
    if key in found:
        index = _named(found.pop(key)).values.astype(np.str_)
    if index is None:
        return found
    return {name: one if callable(one) else Named(_named(one).values, (index,)) for name, one in found.items()}


def _aligned(value: Any, wanted: Names, what: str, unit: str, absent: float | None = None) -> Array:
    """In the order of ``wanted``. Named results may leave some out, if there is a value for the ``absent``."""
    values, names = _named(value)
    index = names[0] if names else None
    if values.ndim == 2 and values.shape[1] == 1 and what != "probabilities":
        values = values[:, 0]
    if values.dtype == object:
        try:
            values = values.astype(np.str_ if all(isinstance(one, str) for one in values.flat) else np.float64)
        except (TypeError, ValueError):
            raise MethodError(f"'{what}' must hold one value for each of {len(wanted):,} {unit}.") from None
    if index is None or index.dtype.kind in "iu":
        if values.ndim != 1 + (what == "probabilities") or len(values) != len(wanted):
            advice = " To leave some out, name the rest." if absent is not None else ""
            raise MethodError(
                f"'{what}' must have one value for each of {len(wanted):,} {unit}, not shape {values.shape}.{advice}"
            )
        if index is not None and not np.array_equal(np.sort(index), np.arange(len(wanted))):
            raise MethodError(f"The rows of '{what}' are numbered, but not as the {unit} are. Index them by name.")
        return values if index is None else values[np.argsort(index)]
    index = index.astype(np.str_, copy=False)
    if np.array_equal(index, wanted):
        return values
    position = {name: at for at, name in enumerate(wanted.tolist())}
    rows = np.array([position.get(name, -1) for name in index.tolist()], dtype=np.int64)
    if (rows < 0).any():
        raise MethodError(
            f"'{what}' names '{index[rows.argmin()]}', which is none of the {unit}, such as '{wanted[0]}'."
        )
    if (times := np.bincount(rows, minlength=len(wanted))).max() > 1:
        raise MethodError(f"'{what}' names '{wanted[times.argmax()]}' {times.max()} times.")
    if times.min():
        return values[np.argsort(rows)]
    if absent is None or values.dtype.kind not in "biuf":
        raise MethodError(f"'{what}' must have a value for all {unit}, but has none for '{wanted[times.argmin()]}'.")
    full = np.full(len(wanted), absent)
    full[rows] = values
    return full


def _per_feature(name: str, value: Any, features: Names) -> Array:
    if name == "selected" and (listed := _named(value).values).dtype.kind == "U":
        value = Named(np.ones(len(listed), dtype=bool), (listed,))
    return _aligned(value, features, name, "features", 0.0 if name == "selected" else np.nan)


def _labels(value: Any, samples: Names) -> Array:
    labels = _aligned(value, samples, "labels", "samples")
    return np.unique(labels, return_inverse=True)[1] if labels.dtype.kind == "U" and "NA" not in labels else labels


def ranking(value: Any, data: Dataset, returns: str | None) -> Ranking:
    fields = _fields(value, RANKING, "feature")
    if fields is None:
        if isinstance(value, tuple) and not isinstance(value, Named | Factor):
            raise MethodError("It returned a tuple. Name its parts, as in {'p_value': ..., 'statistic': ...}.")
        if not returns and _named(value).values.dtype != bool:
            raise MethodError(
                "It returned a bare vector, which could be p-values or scores. Say which, with returns='p_value' or "
                "returns='score' in the decorator or a line '#| returns: p_value', or return it under that name."
            )
        fields = {returns or "selected": value}
    features = data.feature_names
    columns: dict[str, Any] = {name: _per_feature(name, one, features) for name, one in fields.items()}
    return Ranking(**columns)


def clustering(value: Any, data: Dataset) -> Clustering:
    fields = _fields(value, ("labels",), "sample")
    if fields is not None and "labels" not in fields:
        raise MethodError("Its result must have 'labels', a cluster for each sample.")
    return Clustering(labels=_labels(fields["labels"] if fields else value, data.samples))


def fit(value: Any, data: Dataset, given: Callable[[Dataset], Any], codes: bool) -> Fit:
    """``given`` turns new samples into the argument of the predictor. With ``codes``, numbers stand for groups."""
    fields = {"predict": value} if callable(value) else _fields(value, ("predict", "labels", "selected"), "")
    if not fields or not callable(predict := fields.get("predict")):
        raise MethodError("It must return a function that predicts new samples, alone or as the entry 'predict'.")
    levels = data.groups.levels if "response" not in data.columns else None
    return Fit(
        predict=lambda new: _prediction(predict(given(new)), new.samples, levels, codes),
        labels=_labels(fields["labels"], data.samples) if "labels" in fields else None,
        selected=_per_feature("selected", fields["selected"], data.feature_names) if "selected" in fields else None,
    )


def _prediction(value: Any, samples: Names, levels: Names | None, codes: bool) -> Prediction:
    fields = _fields(value, ("predicted", "probabilities"), "sample") or {"predicted": value}
    predicted = _aligned(fields.get("predicted"), samples, "predicted", "samples")
    if levels is None:
        if predicted.dtype.kind not in "iuf":
            raise MethodError(f"'predicted' must hold numbers, not {predicted.dtype}.")
        return Prediction(value=predicted.astype(np.float64))
    if codes and predicted.dtype.kind in "biuf" and np.isin(predicted, np.arange(len(levels))).all():
        predicted = levels[predicted.astype(np.int64)]
    if predicted.dtype.kind != "U" or not np.isin(predicted, levels).all():
        wanted = f"the groups' names ({', '.join(levels)}){' or their codes from 0' * codes}"
        raise MethodError(f"'predicted' must hold {wanted}, not values such as {predicted[:3].tolist()}.")
    prediction = Prediction(value=predicted)
    if "probabilities" not in fields:
        return prediction
    table = _named(fields["probabilities"])
    by_sample = _aligned(table, samples, "probabilities", "samples")
    names = table.names[1] if table.names[1] is not None and np.isin(table.names[1], levels).all() else None
    by_group = _aligned(Named(by_sample.T, (names, None)), levels, "probabilities", "groups")
    return replace(prediction, classes=levels, probabilities=by_group.T.astype(np.float64))


def dataset(value: Any) -> Dataset:
    """Matrices are layers; ``is_signal``, ``effect`` and ``is_control`` describe features, and all else samples."""
    entries = {name: _named(one) for name, one in value.items()} if isinstance(value, dict) else {}
    tables = {name: one for name, one in entries.items() if one.values.ndim == 2}
    if not tables:
        raise MethodError("A simulator must return a features x samples matrix under a name such as counts.")

    def names(table: Named, axis: int, prefix: str) -> Names:
        own = table.names[axis]
        return numbered(prefix, table.values.shape[axis]) if own is None or own.dtype.kind in "iu" else own

    layers = {name: Layer(one.values, names(one, 0, "g"), names(one, 1, "s")) for name, one in tables.items()}
    data = Dataset(layers, next(iter(layers.values())).samples)
    if any(not np.array_equal(layer.samples, data.samples) for layer in layers.values()):
        raise MethodError("A simulator's layers must have the same samples, in their columns.")
    columns, features = {}, data.feature_names
    for name in sorted(entries.keys() - tables.keys()):
        if name in _OF_FEATURES:
            whole = _aligned(entries[name], features, name, "features").astype(float if name == "effect" else bool)
            for (key, layer), part in zip(list(layers.items()), data.by_layer(whole), strict=True):
                layers[key] = replace(layer, columns={**layer.columns, name: part})
        else:
            column = _aligned(entries[name], data.samples, name, "samples")
            is_group = name in ("group", "groups")
            columns["group" if is_group else name] = column.astype(
                np.str_ if is_group or column.dtype.kind == "U" else float
            )
    groups = value.get("groups", value.get("group"))
    return Dataset(
        layers, data.samples, columns, reference=str(groups.levels[0]) if isinstance(groups, Factor) else None
    )
