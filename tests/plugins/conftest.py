import shutil
import textwrap

import pytest

from crossdesign.testing import example


@pytest.fixture(autouse=True)
def private_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSDESIGN_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        if name.endswith(".R") and not shutil.which("Rscript"):
            pytest.skip("R is not installed")
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return str(path)

    return written


@pytest.fixture
def data():
    return example("rnaseq")
