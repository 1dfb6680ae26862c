"""Components in a user's own file, named by its path or, if it has several, as ``path:name``."""

import importlib.util
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import FunctionType, ModuleType
from typing import TypeVar

from crossdesign.errors import InputError
from crossdesign.plugins.declarations import Component
from crossdesign.plugins.fingerprint import closure
from crossdesign.plugins.own.marks import Marked, is_estimator, mark_of

C = TypeVar("C", bound=Component)
_FILE = re.compile(r"(.*\.(?:py|R|r|sh|jl|pl))(?::([\w.]+))?", re.DOTALL)
_folders: set[str] = set()
"""The folders that loading a file added to the import path."""


def is_file(name: str) -> bool:
    return _FILE.fullmatch(name) is not None


def declared_in(module: ModuleType, origin: Path | None = None) -> Iterator[Component]:
    """The components and decorated functions among a module's values, alone or in a tuple or list."""
    for value in list(vars(module).values()):
        for candidate in value if type(value) in (tuple, list) else (value,):
            if isinstance(candidate, Component):
                yield candidate
            elif marked := mark_of(candidate):
                from crossdesign.plugins.own.python import declared

                yield declared(marked, origin or module.__name__, Path(module.__file__ or "").parent)


def from_file(kind: type[C], name: str) -> C:
    found = [component for component in components_in(name, kind.kind) if isinstance(component, kind)]
    if len(found) != 1:
        advice = f" Choose one as {Path(name).name}:{found[0].name}." if found else ""
        raise InputError(f"{name} must declare one {kind.kind}, but it declares {len(found)}.{advice}")
    return found[0]


def components_in(name: str, kind: str = "method") -> list[Component]:
    """All that a file declares. A function that does not say what it is, is taken for a ``kind``."""
    from crossdesign.plugins.own import scripts

    if not (parts := _FILE.fullmatch(name)):
        raise InputError(f"{name} is no script: its name must end in one of {', '.join(scripts.INTERPRETERS)}.")
    path, chosen = Path(parts[1]).expanduser().resolve(), parts[2]
    if not path.is_file():
        raise InputError(f"there is no file {parts[1]}.")
    launch, options = scripts.header(path)
    if path.suffix != ".py" or launch.interpreter:
        found = [scripts.from_script(path, kind, chosen)]
    else:
        module = _executed(path)
        if found := list(declared_in(module, path)):
            found = [one for one in found if chosen in (None, one.name)]
        else:
            found = [_undeclared(module, path, chosen or launch.function, Marked(None, launch.kind or kind, options))]
    return [replace(component, module=str(path)) for component in found]


def _undeclared(module: ModuleType, path: Path, chosen: str | None, marked: Marked) -> Component:
    """The function or estimator that has the file's name, or the only one."""
    from crossdesign.plugins.own.python import declared
    from crossdesign.plugins.own.scripts import no_function

    own = {
        name: value
        for name, value in vars(module).items()
        if is_estimator(value) or (isinstance(value, FunctionType) and value.__module__ == module.__name__)
    }
    name = next(iter(own)) if len(own) == 1 and not chosen else chosen or path.stem
    if name not in own:
        raise no_function(path, name, list(own))
    options = {"name": chosen or path.stem} | marked.options
    return declared(Marked(own[name], marked.kind, options), path, path.parent)


def _executed(path: Path) -> ModuleType:
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(f"_crossdesign_{path.stem}", None))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        _forget_helpers(path)
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} could not be loaded: {type(error).__name__}: {error}") from None
    return module


def _forget_helpers(path: Path) -> None:
    """The modules beside a file are read afresh: they may have changed, or share a name with another file's."""
    if str(path.parent) not in sys.path or str(path.parent) in _folders:
        _folders.add(str(path.parent))
        others = [folder for folder in sys.path if folder != str(path.parent)]
        first = next((at for at, folder in enumerate(others) if folder in _folders), len(others))
        sys.path[:] = [*others[:first], str(path.parent), *others[first:]]
    for name, file in closure([path]).files.items():
        top = path.parent / name.partition(".")[0]
        if (
            file != path
            and not name.startswith("crossdesign")
            and (file.is_relative_to(top) or file == top.with_suffix(".py"))
        ):
            sys.modules.pop(name, None)
            with suppress(OSError):  # compiled code misses an edit within a second that keeps the size
                Path(importlib.util.cache_from_source(str(file))).unlink()
    importlib.invalidate_caches()
