"""Scripts that run in another process: an R function, a Python function in its own environment, or any program.

Lines that begin with ``#|`` hold a script's options, as YAML.
"""

import os
import re
import shlex
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from crossdesign.contracts.base import Contract, validated
from crossdesign.errors import InputError
from crossdesign.formats.documents import parse_document
from crossdesign.plugins.declarations import Component
from crossdesign.plugins.fingerprint import Closure, closure
from crossdesign.plugins.own.routine import Argument, Routine, component
from crossdesign.plugins.own.session import BRIDGES, Session, scalar

INTERPRETERS = {".R": "Rscript", ".r": "Rscript", ".py": "python", ".sh": "bash", ".jl": "julia", ".pl": "perl"}


class Launch(Contract):
    """The options that say how a script is started. The others are those of its kind of component."""

    kind: str | None = None
    function: str | None = None
    interpreter: str | None = None
    environment: dict[str, str | int] = {}
    params: dict[str, JsonValue] = {}


def header(path: Path) -> tuple[Launch, dict[str, Any]]:
    lines = re.findall(rb"^(?:\xef\xbb\xbf)?#\| ?(.*)$", path.read_bytes(), re.MULTILINE)
    options = parse_document(b"\n".join(lines), f"The '#|' lines of {path.name}") if lines else {}
    if not isinstance(options, dict):
        raise InputError(f"The '#|' lines of {path.name} must read like '#| task: rnaseq'.")
    launch = {name: options.pop(name) for name in list(options) if name in Launch.model_fields}
    if launch.get("kind") == "simulator":
        launch["kind"] = "source"
    return validated(Launch, launch, path.name), options


def from_script(path: Path, kind: str, function: str | None) -> Component:
    launch, options = header(path)
    if launch.params and path.suffix.lower() in (".r", ".py"):
        raise InputError(f"{path.name}: a function's parameters are its arguments with defaults, not '#| params'.")
    program, *flags = shlex.split(launch.interpreter or INTERPRETERS[path.suffix])
    command = [str(path.parent / Path(program).expanduser()) if "/" in program else program, *flags]
    environment = {name: os.path.expandvars(str(value)) for name, value in launch.environment.items()}
    if path.suffix.lower() in (".r", ".py"):
        listed = [str(path.parent / str(name)) for name in options.get("files") or ()]
        routine = _served(path, function or launch.function, command, environment, listed)
    elif (launch.kind or kind) == "method":
        routine = _program(path, launch, command, environment, options)
    else:
        raise InputError(f"{path.name}: a program can be a method; write a {kind} in Python or R.")
    return component(launch.kind or kind, routine, options)


def no_function(path: Path, wanted: str, own: list[str]) -> InputError:
    found = f"it defines {', '.join(own)}. Choose one as {path.name}:NAME" if own else "it defines none"
    return InputError(f"{path.name} must define one function, or one called {wanted}, but {found}.")


def _served(
    path: Path, function: str | None, command: list[str], environment: dict[str, str], listed: list[str]
) -> Routine:
    is_r = path.suffix != ".py"
    bridge = BRIDGES["r" if is_r else "python"]
    load = {"file": str(path), "files": listed, "name": function or path.stem, "exactly": bool(function)}
    session = Session([*command, str(bridge)], environment, load)
    said = session.started()
    if "functions" in said:
        raise no_function(path, function or path.stem, [str(name) for name in said["functions"]])
    arguments = {str(name): Argument() for name in said["required"]}
    arguments |= {name: Argument(scalar(default)) for name, default in dict(said["defaults"]).items()}
    if "data" in said["required"]:
        raise InputError(f"{path.name}: 'data' cannot go to another process; take counts, expression, X or layers.")
    files = {f"{at}/{Path(file).name}": Path(file) for at, file in enumerate(said["files"])}
    files |= {} if is_r else closure([path]).files
    libraries = {name: str(scalar(version)) for name, version in said["libraries"].items()}
    return Routine(
        name=str(scalar(said["name"])) if function else path.stem,
        arguments=arguments,
        call=session.call,
        code=partial(Closure, files | {"bridge": bridge}, libraries),
        folder=path.parent,
        language="r" if is_r else "python",
    )


def _program(
    path: Path, launch: Launch, command: list[str], environment: dict[str, str], options: dict[str, Any]
) -> Routine:
    from crossdesign.plugins.own.programs import Program, named_files

    program = Program([*command, str(path)], environment, path.parent, options.get("task"))
    return Routine(
        name=path.stem,
        arguments={"data": Argument()} | {name: Argument(default) for name, default in launch.params.items()},
        call=program.call,
        code=lambda: Closure(closure([Program.__module__]).files | named_files(path, path.parent, {})),
        folder=path.parent,
        language="other",
    )
