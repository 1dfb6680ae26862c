"""Workers that share no folder: only Redis and an S3 bucket."""

import os
import shutil
import subprocess

import httpx
import pytest
import s3fs

import crossdesign
from stack import CORE, TOKEN, Stack, free_port, until

BUCKET = "crossdesign"
QUIET = ["-master.telemetry=false", "-s3.port.iceberg=0"]


@pytest.fixture
def s3(tmp_path):
    if not (weed := shutil.which("weed")):
        pytest.skip("seaweedfs is not installed")
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    (folder := tmp_path / "s3").mkdir()
    command = [
        weed,
        "server",
        "-s3",
        f"-dir={folder}",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-master.volumeSizeLimitMB=64",
    ]
    keys = {"AWS_ACCESS_KEY_ID": "tests", "AWS_SECRET_ACCESS_KEY": "secret"}
    with (tmp_path / "weed.log").open("wb") as log:
        options = [f"-{name}={port}" for name, port in ports.items()]
        server = subprocess.Popen(
            [*command, *options, *QUIET], cwd=folder, env=os.environ | keys, stdout=log, stderr=log
        )
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"

    def answers():
        try:
            return httpx.get(endpoint).status_code
        except httpx.TransportError:
            return None

    try:
        until(answers, what="the S3 server")
        s3fs.S3FileSystem(key="tests", secret="secret", endpoint_url=endpoint).mkdir(BUCKET)
        yield keys | {"FSSPEC_S3_ENDPOINT_URL": endpoint, "AWS_EC2_METADATA_DISABLED": "true"}
    finally:
        server.kill()
        server.wait()


def test_a_study_on_uploaded_data_gives_the_local_scores(s3, tmp_path, monkeypatch):
    crossdesign.simulate("tcc", params={"genes": 300}, out=tmp_path / "mine")
    study = {"data": tmp_path / "mine", "only": "deseq2", "settings": "*pdeg=0.25*", "repetitions": 3}
    monkeypatch.setenv("CROSSDESIGN_TOKEN", TOKEN)
    with Stack(tmp_path, f"s3://{BUCKET}/store", **s3) as stack:
        stack.start(*CORE, "method-deseq2").ready()
        remote = crossdesign.run("osabe2021", server=stack.url, **study)
        again = crossdesign.run("osabe2021", server=stack.url, **study)
    local = crossdesign.run("osabe2021", workers=1, **study)
    assert remote.scores.drop(columns="seconds").equals(local.scores.drop(columns="seconds"))
    assert (remote.cached, again.cached) == (0, 12)
