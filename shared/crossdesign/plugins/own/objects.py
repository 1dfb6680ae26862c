"""Functions and estimators that exist only in this process, as in a notebook.

Each is written to a small Python file in the user's private cache, and from there on is a user's file like any other.
So it reaches this machine's workers, and never a store or a server.
"""

import dis
import hashlib
import io
import sys
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from crossdesign.cache import cache_folder
from crossdesign.errors import InputError
from crossdesign.marks import Marked, is_estimator, mark_of
from crossdesign.plugins.own.python import declared, name_of
from crossdesign.store.backends import write_atomically

_KIND_UNDER = {"methods": "method", "only": "method", "criteria": "criterion", "source": "source", "data": "source"}
_FILE = """import pickle
import sys

sys.path += [folder for folder in {folders!r} if folder not in sys.path]


def _uses():
    \"\"\"The code of these modules is part of the cache key.\"\"\"
{imports}


COMPONENT = pickle.loads({pickled!r})
"""


def with_files(value: Any, kind: str = "method") -> Any:
    """A study, or part of one, with the path of a file in place of each function and estimator."""
    if mark_of(value) or isinstance(value, FunctionType) or is_estimator(value):
        return str(_file(mark_of(value) or Marked(value, kind, {})))
    if type(value) is dict:
        return {key: with_files(inner, _KIND_UNDER.get(key, kind)) for key, inner in value.items()}
    return type(value)(with_files(item, kind) for item in value) if type(value) in (list, tuple) else value


def _file(marked: Marked) -> Path:
    import cloudpickle

    declared(marked, __name__, Path())  # mistakes show here, under the function's name
    files = [str(Path(name).resolve()) for name in marked.options.get("files", ())]
    marked = marked._replace(options=marked.options | {"files": files})
    modules: set[str] = set()

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: object) -> Any:
            if isinstance(value, CodeType):
                modules.update(step.argval for step in dis.get_instructions(value) if step.opname == "IMPORT_NAME")
            reduced = super().reducer_override(value)
            if isinstance(value, ModuleType):
                modules.add(value.__name__)
            elif isinstance(value, FunctionType | type) and reduced is NotImplemented:
                modules.add(value.__module__ or "")
            return reduced

    name = name_of(marked.target)
    try:
        Pickler(pickled := io.BytesIO()).dump(marked)
    except Exception as error:
        raise InputError(f"{name} uses something that cannot go to a worker ({error}). Put it in a .py file.") from None
    text = _FILE.format(
        folders=[str(Path(folder).resolve()) for folder in sys.path],
        imports="\n".join(f"    import {one}" for one in sorted(modules) if all(map(str.isidentifier, one.split(".")))),
        pickled=pickled.getvalue(),
    ).encode()
    (functions := cache_folder() / "functions").mkdir(mode=0o700, parents=True, exist_ok=True)
    path = functions / hashlib.sha256(text).hexdigest()[:16] / "in_memory.py"
    write_atomically(path, [text])
    return path
