"""Components in a user's own file."""

import importlib.util
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from crossdesign.errors import InputError
from crossdesign.plugins.declarations import Component

C = TypeVar("C", bound=Component)


def is_file(name: str) -> bool:
    return name.endswith(".py")


def declared_in(module: ModuleType) -> Iterator[Component]:
    """The components among a module's values, alone or in a tuple or list."""
    for value in list(vars(module).values()):
        for candidate in value if isinstance(value, tuple | list) else (value,):
            if isinstance(candidate, Component):
                yield candidate


def from_file(kind: type[C], name: str) -> C:
    path = Path(name).resolve()
    if not path.is_file():
        raise InputError(f"there is no file {name}.")
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(f"_crossdesign_{path.stem}", None))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{name} could not be loaded: {type(error).__name__}: {error}") from None
    found = [component for component in declared_in(module) if isinstance(component, kind)]
    if len(found) != 1:
        raise InputError(f"{name} must declare one {kind.kind}, but it declares {len(found)}.")
    return replace(found[0], module=str(path))
