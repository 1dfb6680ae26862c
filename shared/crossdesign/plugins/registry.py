"""Finding the components that are installed."""

import importlib
import os
import pkgutil
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import TypeVar, cast

from crossdesign.errors import InputError, unknown
from crossdesign.plugins.declarations import Component, Kind
from crossdesign.plugins.files import components_in, declared_in, from_file, is_file
from crossdesign.plugins.fingerprint import Closure, closure
from crossdesign.plugins.own.routine import Adapter

C = TypeVar("C", bound=Component)
PLUGIN_FILES = "CROSSDESIGN_PLUGINS"
"""The environment variable that lists files, separated as in ``PATH``, whose components count as installed."""


def _walk(name: str) -> Iterator[Component]:
    """A module's components and those of its sub-packages. Plain submodules hold the numeric code: they stay shut."""
    module = importlib.import_module(name)
    yield from (replace(component, module=name) for component in declared_in(module))
    for inner in pkgutil.iter_modules(getattr(module, "__path__", []), f"{name}."):
        if inner.ispkg:
            yield from _walk(inner.name)


@cache
def _installed() -> dict[tuple[Kind, str], Component]:
    found: dict[tuple[Kind, str], Component] = {}
    packages = [_walk(entry.module) for entry in entry_points(group="crossdesign.plugins")]
    files = sorted({str(Path(name).resolve()) for name in os.environ.get(PLUGIN_FILES, "").split(os.pathsep) if name})
    for components in (*packages, *map(components_in, files)):
        for component in components:
            first = found.setdefault((component.kind, component.name), component)
            if first.run != component.run:
                raise InputError(f"{first.module} and {component.module} both declare the {first.kind} '{first.name}'.")
    return found


def installed(kind: type[C]) -> dict[str, C]:
    """All installed components of one kind, by name."""
    return {name: cast(C, component) for (of, name), component in _installed().items() if of == kind.kind}


def find(kind: type[C], name: str) -> C:
    """An installed component by name, or a user's own by the path of its file."""
    if is_file(name):
        return from_file(kind, name)
    if (kind.kind, name) not in _installed():
        raise InputError(unknown(kind.kind, name, installed(kind)))
    return cast(C, _installed()[kind.kind, name])


def lacking(component: Component) -> str:
    """What must be installed before a component can run here, and how; empty if nothing."""
    return component.run.routine.lacks() if isinstance(component.run, Adapter) else ""


def code_of(component: Component) -> Closure:
    """All the code that determines a component's results."""
    if isinstance(component.run, Adapter):
        return component.run.code()
    if is_file(component.module):
        return closure([Path(component.module)])
    run = component.run
    return closure([component.module, run.partition(":")[0] if isinstance(run, str) else run.__module__])
