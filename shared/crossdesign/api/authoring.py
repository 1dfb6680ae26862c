"""Starting a method from a working example, and checking it."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crossdesign.contracts.base import validated
from crossdesign.errors import InputError, unknown
from crossdesign.plugins import Method, registry
from crossdesign.plugins.own.objects import with_files
from crossdesign.tasks import TASKS

SUFFIXES = {"python": ".py", "r": ".R"}
_TAKEN = {
    "crossdesign",
    "numpy",
    "scipy",
    "sklearn",
    "np",
    "function",
    "else",
    "repeat",
    "next",
    "NULL",
    "TRUE",
    "FALSE",
}


def new_method(name: str, *, task: str = "rnaseq", language: str = "python", folder: str | Path = ".") -> list[Path]:
    """Write a working method, and the Dockerfile and compose file that make it a worker. Nothing is overwritten."""
    from keyword import iskeyword

    from jinja2 import Environment, FileSystemLoader

    language = language.lower()
    for what, given, known in (("task", task, TASKS), ("language", language, SUFFIXES)):
        if given not in known:
            raise InputError(f"There is {unknown(what, given, known)}")
    if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9]){0,40}", name) or iskeyword(name) or name in _TAKEN:
        raise InputError(f"'{name}' cannot name a function; use letters, digits and underscores, as in my_method.")
    if name in registry.installed(Method):
        raise InputError(f"There is a method '{name}' already; choose another name.")
    script = name + SUFFIXES[language]
    templates = {script: language, f"{name}.Dockerfile": "dockerfile", f"{name}.compose.yaml": "compose"}
    folder = Path(folder)
    for file in templates:
        if (folder / file).exists():
            raise InputError(f"{folder / file} exists; choose another name, or remove it.")
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    environment = Environment(loader=loader, trim_blocks=True, keep_trailing_newline=True)
    service = f"method-{name.lower().replace('_', '-')}"
    facts = {"name": name, "task": task, "language": language, "script": script, "service": service}
    folder.mkdir(parents=True, exist_ok=True)
    for file, template in templates.items():
        (folder / file).write_text(environment.get_template(f"{template}.jinja").render(facts), encoding="utf-8")
    return [folder / file for file in templates]


def check_method(method: Any, *, params: Mapping[str, Any] | None = None) -> dict[str, str | None]:
    """Run the contract suite on a method's name, file, function or estimator. Per check, what is wrong or ``None``."""
    from crossdesign import testing

    found = registry.find(Method, str(with_files(method)))
    validated(found.params, dict(params or {}), "params")
    return testing.check_method(found, dict(params or {}))
