"""Values between interpreters: arrays with names, factors, tables and lists, in a form that base R reads at once.

This module needs numpy alone, because ``bridge.py`` imports it in environments without crossdesign.
"""

import struct
from collections.abc import Callable, Mapping
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

NOTHING, ARRAY, FACTOR, LIST, MAPPING, FRAME, FUNCTION = range(7)
REAL, WHOLE, FLAG, TEXT = range(4)


class Named(NamedTuple):
    """An array and, per axis, its names or ``None``. Whole numbers in place of names are positions from 0."""

    values: NDArray[Any]
    names: tuple[Any, ...]


class Factor(NamedTuple):
    codes: NDArray[Any]
    levels: NDArray[Any]


class Frame(NamedTuple):
    columns: dict[str, Any]
    index: Any


def for_python(value: Any, annotation: object = None) -> Any:
    """A copy that the function may change: numpy, or pandas where the argument's annotation asks for it."""
    if isinstance(value, dict):
        return {name: for_python(inner, annotation) for name, inner in value.items()}
    if isinstance(value, Factor):
        return value.codes.copy()
    if isinstance(value, Named) and value.values.ndim == 2 and "DataFrame" in str(annotation):
        import pandas as pd

        return pd.DataFrame(value.values, *value.names, copy=True)
    if isinstance(value, Named):
        return value.values.copy()
    return value.copy() if isinstance(value, np.ndarray) else value


def from_python(value: Any, annotation: object = None) -> Any:
    """What a Python function returned, with pandas objects, test results and fitted models in the common terms."""
    if type(value).__module__.startswith("crossdesign."):
        return value
    if isinstance(value, Mapping):
        return {str(name): from_python(inner, annotation) for name, inner in value.items()}
    if hasattr(value, "iloc"):
        index = np.asarray(value.index)
        if value.ndim == 1:
            return Named(np.asarray(value), (index,))
        return Frame({str(name): np.asarray(column) for name, column in value.items()}, index)
    if hasattr(value, "pvalue"):
        return {"p_value": value.pvalue, "statistic": getattr(value, "statistic", None)}
    if callable(predict := getattr(value, "predict", value)):
        return lambda new: from_python(predict(for_python(new, annotation)))
    return value


def write(file: IO[bytes], value: Any, keep: Callable[[Any], None] | None = None) -> None:
    """A function stays where it is, with ``keep``."""

    def whole(*numbers: int) -> None:
        file.write(struct.pack(f"<{len(numbers)}i", *numbers))

    inner: list[Any] = []
    if value is None:
        whole(NOTHING)
    elif callable(value) and keep:
        keep(value)
        whole(FUNCTION)
    elif isinstance(value, Factor | Frame):
        whole(FACTOR if isinstance(value, Factor) else FRAME)
        inner = list(value)
    elif isinstance(value, Mapping):
        whole(MAPPING, len(value))
        inner = [np.array(list(value), dtype=np.str_), *value.values()]
    elif isinstance(value, list) and not _is_vector(value):
        whole(LIST, len(value))
        inner = value
    else:
        array = value.values if isinstance(value, Named) else np.asarray(value)
        kind = {"f": REAL, "i": WHOLE, "u": WHOLE, "b": FLAG}.get(array.dtype.kind, TEXT)
        whole(ARRAY, kind, array.ndim, *array.shape)
        if kind == TEXT:
            text = "\0".join([*array.astype(np.str_, copy=False).ravel("F").tolist(), ""]).encode()
            whole(len(text))
            file.write(text)
        else:
            file.write(array.astype("<f8", copy=False).tobytes("F"))
        inner = list(value.names) if isinstance(value, Named) else [None] * array.ndim
    for item in inner:
        write(file, item, keep)


def _is_vector(items: list[Any]) -> bool:
    return any(all(isinstance(item, family) for item in items) for family in (str, int | float | np.number | np.bool_))


def read(file: IO[bytes], function: Callable[..., Any] | None = None) -> Any:
    """``function`` stands for a function that stayed on the other side."""

    def whole() -> int:
        return int.from_bytes(file.read(4), "little")

    tag = whole()
    if tag in (NOTHING, FUNCTION):
        return function if tag == FUNCTION else None
    if tag in (FACTOR, FRAME):
        return (Factor if tag == FACTOR else Frame)(read(file), read(file))
    if tag == LIST:
        return [read(file, function) for _ in range(whole())]
    if tag == MAPPING:
        whole()
        return {name: read(file, function) for name in read(file).tolist()}
    kind, shape = whole(), [whole() for _ in range(whole())]
    array: NDArray[Any]
    if kind == TEXT:
        array = np.array(file.read(whole()).decode(errors="replace").split("\0")[:-1], dtype=np.str_)
    else:
        array = np.frombuffer(file.read(8 * int(np.prod(shape))), "<f8")
        if (missing := np.isnan(array)).any():
            array = np.where(missing, np.nan, array)  # R's NA is a signalling NaN, which numpy warns of
        elif kind != REAL:
            array = array.astype(bool if kind == FLAG else np.int64)
    array, names = array.reshape(shape, order="F"), tuple(read(file) for _ in shape)
    return Named(array, names) if any(one is not None for one in names) else array if shape else array.item()
