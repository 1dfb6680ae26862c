"""An R file from ``new-method`` as a worker of the running stack. ``docker/build-example`` makes its image."""

import os
import re
import subprocess
from pathlib import Path

import httpx
import pytest

import crossdesign
from stack import free_port, until

pytestmark = pytest.mark.containers
ROOT = Path(__file__).parents[2]
PORT = free_port()
URL = f"http://127.0.0.1:{PORT}"
PROJECT = "crossdesign-own"


def compose(*arguments, check=True):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("CROSSDESIGN_")}
    environment |= {"CROSSDESIGN_PORT": str(PORT), "CROSSDESIGN_PROJECT": PROJECT}
    command = ["docker", "compose", *arguments]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done.stdout


def test_an_r_file_joins_a_running_stack_and_gives_the_local_scores(tmp_path, monkeypatch):
    script, _, snippet = crossdesign.new_method("example", task="rnaseq", language="r", folder=tmp_path)
    stack, own = ("-p", PROJECT), ("-f", str(snippet))
    try:
        compose(*stack, "up", "-d", "--no-build", "gateway", "simulator", "evaluator", "aggregator", "method-edger")
        token = until(lambda: re.search(r"the token is (\w+)", compose(*stack, "logs", "gateway")))[1]
        monkeypatch.setenv("CROSSDESIGN_TOKEN", token)
        compose(*own, "up", "-d", "--no-build")

        def announced():
            try:
                workers = httpx.get(f"{URL}/api/workers", headers={"Authorization": f"Bearer {token}"})
            except httpx.TransportError:
                return False
            return "method-example" in workers.text

        until(announced, 180, "the R worker")
        study = {"settings": ["pdeg=0.25,p1=0.9"], "repetitions": 3}
        remote = crossdesign.run("osabe2021", only=["example", "edger_ql"], server=URL, **study).scores
        with pytest.raises(crossdesign.CrossdesignError, match="--profile r"):
            crossdesign.run("osabe2021", only=["r_deseq2"], server=URL, **study)
    finally:
        compose(*own, "down", check=False)
        compose(*stack, "down", "--volumes", check=False)
    local = crossdesign.run("osabe2021", only=[script, "edger_ql"], **study).scores
    assert set(remote["method"]) == {"example", "edger_ql"}
    assert set(remote["status"]) == {"ok"}
    assert remote.drop(columns="seconds").equals(local.drop(columns="seconds"))
