"""Components in a user's own file, named by its path or, if it has several, as ``path:name``."""

import importlib.util
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeVar

from crossdesign.errors import InputError
from crossdesign.marks import Marked, is_estimator, mark_of
from crossdesign.plugins.declarations import Component
from crossdesign.plugins.fingerprint import closure, forget_imports
from crossdesign.plugins.own.routine import Adapter

C = TypeVar("C", bound=Component)
_FILE = re.compile(r"(.*\.(?:py|R|r|sh|jl|pl))(?::([\w.]+))?", re.DOTALL)
_folders: list[str] = []
"""The folders of the files that were loaded, the latest first."""
_contents: dict[Path, bytes] = {}
"""Their helpers, as they were then."""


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
    found = [component for component in found if component.name == Path(name).stem] or found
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
    elif launch.environment or launch.params:
        raise InputError(f"{path.name}: 'environment' needs an 'interpreter', and 'params' is for programs.")
    else:
        module = _executed(path)
        if found := list(declared_in(module, path)):
            found = [one for one in found if chosen in (None, one.name)]
        else:
            found = [_undeclared(module, path, chosen or launch.function, Marked(None, launch.kind or kind, options))]
        found = [_with_own_helpers(component, path) for component in found]
    return [replace(component, module=str(path)) for component in found]


def _with_own_helpers(component: C, path: Path) -> C:
    """A function may import its helper only when it is called, by which time another file may have been loaded."""

    def entering(function: Callable[..., Any], *arguments: Any) -> Any:
        if _folders and _folders[0] != str(path.parent):
            _forget_helpers(path)
        return function(*arguments)

    run = component.run
    if isinstance(run, Adapter):
        run = replace(run, routine=replace(run.routine, call=partial(entering, run.routine.call)))
    elif callable(run):
        run = partial(entering, run)
    return replace(component, run=run)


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
    _contents.update({file: file.read_bytes() for file in _helpers(path).values()})
    return module


def _forget_helpers(path: Path) -> None:
    """A file's helpers are read afresh: they may have changed, or share a name with another file's."""
    folder = str(path.parent)
    _folders[:] = dict.fromkeys([folder, *_folders])
    others = [one for one in sys.path if one != folder]
    first = next((at for at, one in enumerate(others) if one in _folders), len(others))
    place = min(first, sys.path.index(folder)) if folder in sys.path else first
    sys.path[:] = [*others[:place], folder, *others[place:]]
    helpers = _helpers(path)
    edited = any(_contents.get(file, content := file.read_bytes()) != content for file in helpers.values())
    for name, file in helpers.items():
        top = path.parent / name.partition(".")[0]
        if edited or file.is_relative_to(top) or file == top.with_suffix(".py"):
            sys.modules.pop(name, None)
            with suppress(OSError):  # compiled code misses an edit within a second that keeps the size
                Path(importlib.util.cache_from_source(str(file))).unlink()


def _helpers(path: Path) -> dict[str, Path]:
    """The user's own modules that a file imports. It may have changed the import path, so none is remembered."""
    forget_imports()
    files = closure([path]).files.items()
    return {name: file for name, file in files if file != path and not name.startswith("crossdesign")}
