"""A simulator that draws ten numbers."""

import numpy as np

from crossdesign.contracts.data import Dataset, Layer
from crossdesign.plugins import Params, Source

FEATURES, SAMPLES = np.array(["f1", "f2"]), np.array(["s1", "s2", "s3", "s4", "s5"])
GROUPS = np.array(["A", "A", "A", "B", "B"])


class Setting(Params):
    setting: int = 0


def run(params, rng):
    return Dataset({"expression": Layer(rng.random((2, 5)), FEATURES, SAMPLES)}, SAMPLES, {"group": GROUPS})


SOURCE = Source(name="idle", run=run, params=Setting, random=True)
