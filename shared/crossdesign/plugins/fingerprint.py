"""The version of a piece of code: a hash of its source, of all that it imports, and of its libraries' versions."""

import ast
import hashlib
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib import invalidate_caches
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

_INSTALLED = ("site-packages", "dist-packages")
_DISTRIBUTION_OF = {"sklearn": "scikit_learn", "yaml": "pyyaml", "vl_convert": "vl_convert_python"}
_TABLES = (".tsv", ".csv", ".gz", ".json", ".R")


@dataclass
class Closure:
    """Source files by module name, and versions of the installed libraries that they import."""

    files: dict[str, Path] = field(default_factory=dict)
    libraries: dict[str, str] = field(default_factory=dict)

    def digest(self) -> str:
        digest = hashlib.sha256(repr(sorted(self.libraries.items())).encode())
        for name, path in sorted(self.files.items()):
            digest.update(name.encode() + hashlib.sha256(path.read_bytes()).digest())
        return digest.hexdigest()[:16]


def closure(roots: Iterable[str | Path]) -> Closure:
    """Follow the imports of modules (by name) or scripts (by path), without running any of them.

    Imports inside functions count; those under ``if TYPE_CHECKING`` do not. A module's tables count with it if they
    lie in a folder ``tables`` beside it.
    """
    found = Closure()
    pending: list[tuple[str, Path]] = []
    beside: tuple[str, ...] = ()
    own = set()
    for root in roots:
        if isinstance(root, Path):
            beside += (str(root.parent),)
            pending.append((root.stem, root))
        elif path := source_of(root):
            own.add(root.partition(".")[0])
            pending.append((root, path))
    while pending:
        name, path = pending.pop()
        if name in found.files:
            continue
        found.files[name] = path
        tables = (table for table in path.with_name("tables").glob("*") if table.suffix in _TABLES)
        found.files.update({f"{_package(name, path)}/{table.name}": table for table in tables if "." in name})
        for imported in _imports(name, path, path.read_bytes()):
            top = imported.partition(".")[0]
            if not (origin := _top_level(top, beside)):
                continue
            if top in own or top.startswith("crossdesign") or not any(part in _INSTALLED for part in origin.parts):
                if source := source_of(imported, beside):
                    pending.append((imported, source))
            else:
                found.libraries[top] = _library_version(top, origin)
    return found


def _package(name: str, path: Path) -> str:
    return name if path.name == "__init__.py" else name.rpartition(".")[0]


@lru_cache(maxsize=1024)
def _imports(name: str, path: Path, source: bytes) -> tuple[str, ...]:
    names: list[str] = []
    for node in _statements(ast.parse(source, path).body if path.suffix == ".py" else []):
        if isinstance(node, ast.Import):
            for alias in node.names:
                parts = alias.name.split(".")
                names += [".".join(parts[: length + 1]) for length in range(len(parts))]
        elif isinstance(node, ast.ImportFrom):
            base = _package(name, path).rsplit(".", node.level - 1)[0] if node.level else ""
            module = ".".join(filter(None, [base, node.module]))
            names += [module, *(f"{module}.{alias.name}" for alias in node.names)]
    return tuple(filter(None, names))


def _statements(body: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for node in body:
        yield node
        typing_only = isinstance(node, ast.If) and isinstance(node.test, ast.Name) and node.test.id == "TYPE_CHECKING"
        for block in ("orelse",) if typing_only else ("body", "orelse", "finalbody", "handlers", "cases"):
            yield from _statements(getattr(node, block, ()))


def _top_level(name: str, beside: tuple[str, ...]) -> Path | None:
    """The file or folder of a top-level module, unless it is missing or part of Python."""
    for folder in beside:
        for candidate in (Path(folder, f"{name}.py"), Path(folder, name)):
            if candidate.is_file() or (candidate.is_dir() and any(candidate.glob("*.py"))):
                return candidate
    return None if name in sys.stdlib_module_names or not name.isidentifier() else _importable(name)


@cache
def _importable(name: str) -> Path | None:
    spec = PathFinder.find_spec(name) or (None if name == "__main__" else find_spec(name))
    if spec and spec.submodule_search_locations:
        return Path(next(iter(spec.submodule_search_locations)))
    return Path(spec.origin) if spec and spec.origin else None


def forget_imports() -> None:
    """After a change to the import path, or to what lies on it."""
    invalidate_caches()
    _importable.cache_clear()


def source_of(module: str, beside: tuple[str, ...] = ()) -> Path | None:
    top, *rest = module.split(".")
    if not (origin := _top_level(top, beside)):
        return None
    if origin.is_file():
        return None if rest else origin
    path = origin.joinpath(*rest)
    return next((file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file()), None)


@cache
def _library_version(top: str, origin: Path) -> str:
    """Folder names give the version at once; the complete index of distributions takes a good part of a second."""
    name = _DISTRIBUTION_OF.get(top, top)
    for folder in (origin.parent, Path(sysconfig.get_path("purelib"))):
        for info in folder.glob(f"{name}-*.dist-info"):
            return info.stem.partition("-")[2]
    from importlib.metadata import packages_distributions, version

    return ",".join(sorted(version(distribution) for distribution in packages_distributions().get(top, ())))
