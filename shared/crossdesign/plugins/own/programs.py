"""The file protocol: a program gets a folder of tables, and leaves its result there."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import weakref
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crossdesign.contracts.data import Dataset
from crossdesign.errors import MethodError, NotApplicable
from crossdesign.plugins.bridges.wire import Frame
from crossdesign.tasks import TASKS

DECLINES = 65
"""The exit code of a program for data outside its field."""
_CODE = (".sh", ".py", ".R", ".r", ".jl", ".pl", ".awk", ".m", ".js", ".jar")


def named_files(path: Path, folder: Path, found: dict[str, Path]) -> dict[str, Path]:
    """A script, the scripts and executables in its folder that it names, and those that they name."""
    found[os.path.relpath(path, folder)] = path
    text = path.read_text(errors="replace") if path.suffix in _CODE else ""
    for word in sorted(set(re.findall(r"[\w.-]{1,100}(?:/[\w.-]{1,100}){0,8}", text))):
        for named in (folder / word, folder / word.partition("/")[2], folder / f"{word}.py"):
            is_code = named.is_file() and (named.suffix in _CODE or os.access(named, os.X_OK))
            if is_code and os.path.relpath(named, folder) not in found:
                named_files(named, folder, found)
    return found


@dataclass(frozen=True)
class Program:
    command: list[str]
    environment: dict[str, str]
    home: Path
    task: Any

    def call(self, arguments: dict[str, Any], seed: int) -> Any:
        params = {name: value for name, value in arguments.items() if name != "data"}
        run = _Run(self, params, seed)
        _write(arguments["data"], run.folder)
        run.execute("fit")
        if TASKS[self.task].output != "fit":
            return _read(run.folder / "result.tsv")
        return partial(run.predict, text=self.task == "classification")


class _Run:
    """Its folder lasts for as long as it may be asked to predict."""

    def __init__(self, program: Program, params: dict[str, Any], seed: int) -> None:
        self._program, self.folder = program, Path(tempfile.mkdtemp(prefix="crossdesign-"))
        weakref.finalize(self, partial(shutil.rmtree, self.folder, ignore_errors=True))
        (self.folder / "params.json").write_text(json.dumps(params))
        texts = {f"PARAM_{name}": one if isinstance(one, str) else json.dumps(one) for name, one in params.items()}
        self._environment = {**os.environ, **program.environment, **texts, "SEED": str(seed)}

    def execute(self, stage: str) -> None:
        command, last = [*self._program.command, str(self.folder), stage], ""
        try:
            process = subprocess.Popen(
                command,
                cwd=self._program.home,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
            )
        except OSError as error:
            raise MethodError(f"{command[0]} cannot be started: {error.strerror}.") from None
        with process:
            for line in process.stdout or ():
                sys.stdout.write(line)
                last = line.strip() or last
        if process.returncode == DECLINES:
            raise NotApplicable(last or "declines these data")
        if process.returncode:
            raise MethodError(f"It exited with code {process.returncode}. {last}".strip())

    def predict(self, new: Dataset, text: bool) -> Frame:
        _write(new, self.folder / "new")
        self.execute("predict")
        return _read(self.folder / "predicted.tsv", text)


def _write(data: Dataset, folder: Path) -> None:
    """Names are written as they are, since a program hands them back."""
    folder.mkdir(exist_ok=True)
    samples = pd.DataFrame({"sample": data.samples, **data.columns})
    if "group" in data.columns:
        samples["code"] = data.groups.codes
    samples.to_csv(folder / "samples.tsv", sep="\t", index=False, na_rep="NA")
    for name, layer in data.layers.items():
        table = pd.DataFrame(layer.values, pd.Index(layer.features, name="feature"), layer.samples)
        table.to_csv(folder / f"{name}.tsv", sep="\t", na_rep="NA", float_format="%.17g")
    if any(layer.columns for layer in data.layers.values()):
        known = [{"feature": one.features, "layer": name, **one.columns} for name, one in data.layers.items()]
        pd.concat(map(pd.DataFrame, known)).to_csv(folder / "features.tsv", sep="\t", index=False, na_rep="NA")
    if len(data.layers) == 1 and "values" not in data.layers:
        shutil.copy(folder / f"{next(iter(data.layers))}.tsv", folder / "values.tsv")


def _read(path: Path, text: bool = False) -> Frame:
    try:
        table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else str(error).strip()
        raise MethodError(f"It must write the tab-separated table {path.name}, with a header: {cause}.") from None
    columns = {}
    for name, column in table.items():
        flags = column.str.lower().replace({"true": "1", "false": "0", "na": "nan", "": "nan"})
        try:
            columns[name] = column.to_numpy(np.str_) if text or name in ("feature", "sample") else flags.to_numpy(float)
        except ValueError:
            columns[name] = column.to_numpy(np.str_)
    return Frame(columns, np.asarray(table.index))
