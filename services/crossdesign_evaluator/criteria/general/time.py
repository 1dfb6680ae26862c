"""Run time."""

import numpy as np

from crossdesign.contracts.case import Case
from crossdesign.contracts.outputs import Output
from crossdesign.plugins import Params


def seconds(case: Case[Output], params: Params, rng: np.random.Generator) -> float:
    return case.seconds
