"""Serves one Python function from an environment of its own, which needs only numpy. It talks as ``bridge.R`` does."""

import hashlib
import importlib.metadata
import inspect
import os
import platform
import random
import runpy
import sys
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from crossdesign.plugins.bridges import wire
else:
    import wire

kept: dict[str, Any] = {}


def load(request: dict[str, Any]) -> dict[str, Any]:
    path = Path(request["file"])
    os.chdir(path.parent)
    sys.path[0], sys.pycache_prefix = str(path.parent), None
    values = runpy.run_path(str(path), run_name="_own")
    own = {name: one for name, one in values.items() if inspect.isfunction(one) and one.__module__ == "_own"}
    name = next(iter(own)) if len(own) == 1 and not request["exactly"] else request["name"]
    if name not in own:
        return {"functions": list(own)}
    kept["function"] = own[name]
    arguments = inspect.signature(own[name]).parameters.values()
    named = [one for one in arguments if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)]
    installed = sorted(f"{one.metadata['Name']} {one.version}" for one in importlib.metadata.distributions())
    return {
        "name": name,
        "required": [one.name for one in named if one.default is one.empty],
        "defaults": {
            one.name: one.default if isinstance(one.default, (str, int, float)) else None
            for one in named
            if one.default is not one.empty
        },
        "files": [str(path)],
        "libraries": {
            "Python": f"{platform.python_version()}+{hashlib.sha256(repr(installed).encode()).hexdigest()[:8]}"
        },
    }


def answer(request: dict[str, Any]) -> Any:
    if request["do"] == "load":
        return load(request)
    random.seed(request["seed"])
    np.random.seed(request["seed"])  # noqa: NPY002
    if request["do"] == "predict":
        return kept["predictor"](request["new"])
    hints = kept["function"].__annotations__
    given = {name: wire.for_python(value, hints.get(name)) for name, value in request["arguments"].items()}
    return wire.from_python(kept["function"](**given), list(hints.values()))


def serve(folder: Path) -> None:
    for mark in sys.stdin:
        with (folder / "request").open("rb") as file:
            request = wire.read(file)
        try:
            reply = {"value": answer(request)}
        except Exception as error:
            traceback.print_exc()
            reply = {"error": f"{type(error).__name__}: {error}"}
        with (folder / "reply").open("wb") as file:
            wire.write(file, reply, lambda function: kept.update(predictor=function))
        print(mark, end="", flush=True)


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
