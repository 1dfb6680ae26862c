"""Where the tests' inputs lie, and how results are compared with an original's."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

REFERENCE = Path(__file__).parent / "reference"


def real_data(name):
    """A folder of public data that is not part of the repository. The test is skipped without it."""
    root = os.environ.get("CROSSDESIGN_TEST_DATA")
    if not root:
        pytest.skip("CROSSDESIGN_TEST_DATA is not set")
    return Path(root) / name


def expected(case, name):
    """The table ``expected/<name>.tsv`` of a case's folder, gzipped or not."""
    (path,) = Path(case, "expected").glob(f"{name}.tsv*")
    return pd.read_csv(path, sep="\t")


def assert_matches(actual, wanted, *, rtol, atol=0.0):
    """Missing values stand in the same places, and the others agree within the tolerance."""
    actual, wanted = np.asarray(actual, dtype=float), np.asarray(wanted, dtype=float)
    np.testing.assert_array_equal(np.isnan(actual), np.isnan(wanted), err_msg="missing values differ")
    np.testing.assert_allclose(actual, wanted, rtol=rtol, atol=atol)
