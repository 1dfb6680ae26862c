"""The decorators. They only leave a note: the function stays as it is, and importing them loads nothing else."""

from collections.abc import Callable
from types import FunctionType
from typing import Any, NamedTuple


class Marked(NamedTuple):
    """A function or estimator, the kind of component that it is, and its options."""

    target: Any
    kind: str
    options: dict[str, Any]


def mark_of(value: object) -> Marked | None:
    if isinstance(value, FunctionType) and (note := vars(value).get("_crossdesign")):
        return Marked(value, *note)
    return value if isinstance(value, Marked) else None


def is_estimator(value: object) -> bool:
    return all(hasattr(type(value), name) for name in ("fit", "get_params"))


def _decorator(kind: str, summary: str) -> Callable[..., Any]:
    def decorate(target: Any = None, /, **options: Any) -> Any:
        if target is None:
            return lambda function: decorate(function, **options)
        if not isinstance(target, FunctionType) or mark_of(target):
            return Marked(target, kind, options)
        vars(target)["_crossdesign"] = kind, options
        return target

    decorate.__doc__ = f"{summary} docs/plugins.md lists its arguments, results and options."
    return decorate


method = _decorator("method", "Declare a function, or a scikit-learn estimator, as a method.")
simulator = _decorator("source", "Declare a function as a simulator.")
criterion = _decorator("criterion", "Declare a function as a criterion.")
