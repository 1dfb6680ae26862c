import os
import re

import pytest
from hypothesis import settings

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_store(tmp_path, monkeypatch):
    """No test reads or writes the user's own store, and no report has a section that failed."""
    monkeypatch.setenv("CROSSDESIGN_STORE", str(tmp_path / "store"))
    yield
    for report in tmp_path.glob("store/*/reports/*"):
        assert not re.findall(rb"The section .{0,80} could not be drawn.{0,300}", report.read_bytes())
