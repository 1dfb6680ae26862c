"""Python functions and scikit-learn estimators as routines."""

import inspect
import random
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from crossdesign.errors import InputError
from crossdesign.marks import Marked, is_estimator
from crossdesign.plugins.declarations import Component
from crossdesign.plugins.fingerprint import closure
from crossdesign.plugins.own.routine import Argument, Routine, component, is_plain


def declared(marked: Marked, origin: Path | str, folder: Path) -> Component:
    """``origin`` is the file or module that declares it, and ``folder`` the start of its relative paths."""
    target, options = marked.target, marked.options
    routine = _routine(target, origin, folder)
    if is_estimator(target):
        routine, usual = _estimator(target, routine)
        options = usual | options
    return component(marked.kind, routine, options)


def name_of(target: Any) -> str:
    name = getattr(target, "__name__", None) or re.sub("(?<=[a-z])(?=[A-Z])", "_", type(target).__name__).lower()
    return name.strip("<>")


def _routine(target: Any, origin: Path | str, folder: Path) -> Routine:
    arguments = {}
    if not is_estimator(target):
        try:
            signature = inspect.signature(target, eval_str=True)
        except NameError:  # annotations that only a type checker can resolve
            signature = inspect.signature(target)
        for name, one in signature.parameters.items():
            if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL):
                arguments[name] = Argument(one.default, one.annotation)
    return Routine(
        name=name_of(target),
        arguments=arguments,
        call=partial(_call, target, {name: one.annotation for name, one in arguments.items()}),
        code=partial(closure, [origin, __name__]),
        folder=folder,
        summary=(inspect.getdoc(target) or "").partition("\n")[0],
        in_process=True,
    )


def _call(function: Callable[..., Any], annotations: dict[str, Any], arguments: dict[str, Any], seed: int) -> Any:
    from crossdesign.plugins.bridges import wire

    given = {name: wire.for_python(value, annotations.get(name)) for name, value in arguments.items()}
    value = wire.from_python(_seeded(seed, partial(function, **given)), list(annotations.values()))
    if isinstance(value, dict) and callable(value.get("predict")):
        return value | {"predict": partial(_seeded, seed, value["predict"])}
    return partial(_seeded, seed, value) if callable(value) else value


def _seeded(seed: int, function: Callable[..., Any], *arguments: Any) -> Any:
    """The global generators follow the run's seed during the call, and are then as they were."""
    import numpy as np

    before = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    try:
        return function(*arguments)
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])  # noqa: NPY002


def _estimator(estimator: Any, routine: Routine) -> tuple[Routine, dict[str, Any]]:
    """Its parameters are those of ``get_params`` that a study file can hold. Each run fits a fresh clone."""
    from sklearn.base import clone, is_classifier, is_regressor

    task = "classification" if is_classifier(estimator) else "mixture" if is_regressor(estimator) else "subtyping"
    if task == "subtyping" and not hasattr(estimator, "fit_predict"):
        raise InputError(f"{type(estimator).__name__} is no classifier, regressor or clusterer.")
    own = estimator.get_params()
    plain = {name: value for name, value in own.items() if is_plain(value) and not isinstance(value, list | dict)}

    def run(X: Any, y: Any = None, **params: Any) -> Any:
        model = clone(estimator).set_params(**{name: one for name, one in params.items() if one != plain[name]})
        if task == "subtyping":
            return model.fit_predict(X)
        model.fit(X, y)
        if task == "classification" and hasattr(model, "predict_proba"):
            return lambda new: {"predicted": model.predict(new), "probabilities": model.predict_proba(new)}
        return model.predict

    arguments = {"X": Argument()} | ({} if task == "subtyping" else {"y": Argument()})
    arguments |= {
        name: Argument(value, Any if isinstance(value, tuple) else JsonValue) for name, value in plain.items()
    }
    random_ = any(name.endswith("random_state") and value is None for name, value in own.items())
    return replace(routine, arguments=arguments, call=partial(_call, run, {})), {"task": task, "random": random_}
