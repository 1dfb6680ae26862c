import textwrap

import pytest

PREAMBLE = """
import os, signal, sys, time
import numpy as np
from crossdesign.contracts.outputs import Ranking
from crossdesign.plugins import Method

def run(data, params, rng):
    with open({log!r}, "a") as log:
        log.write("{name}\\n")
    values = data.layer.values
{body}
    return Ranking(score=values.var(axis=1) * rng.random(len(values)))

METHOD = Method(name="{name}", task="rnaseq", run=run, random=True)
"""


@pytest.fixture
def starts(tmp_path):
    """The names of the methods that have started since the last call."""
    log = tmp_path / "starts"
    log.touch()

    def read():
        names = log.read_text().split()
        log.write_text("")
        return names

    return read


@pytest.fixture
def method(tmp_path):
    """Writes a method's file, with ``body`` run before it returns."""

    def write(name, body=""):
        path = tmp_path / f"{name}.py"
        indented = textwrap.indent(textwrap.dedent(body), "    ")
        path.write_text(PREAMBLE.format(name=name, log=str(tmp_path / "starts"), body=indented))
        return str(path)

    return write


@pytest.fixture
def design():
    def make(*methods, **changes):
        data = [{"source": {"use": "tcc", "params": {"genes": 100}}, "grid": {"pdeg": [0.2, 0.5]}}]
        return {
            "task": "rnaseq",
            "data": data,
            "methods": list(methods),
            "criteria": ["auc"],
            "repetitions": 3,
        } | changes

    return make
