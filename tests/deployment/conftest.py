import pytest

from stack import CORE, Stack


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """A deployment that no test disturbs."""
    limits = {"CROSSDESIGN_MOST_UPLOAD_MB": "2", "CROSSDESIGN_MOST_UNPACKED_MB": "4"}
    with Stack(tmp_path_factory.mktemp("served"), **limits) as stack:
        yield stack.start(*CORE, "method-probe", "method-deseq2").ready()
