"""A criterion that passes a number on."""

from crossdesign.plugins import Criterion


def run(case, params, rng):
    return case.output.score[0]


CRITERION = Criterion(name="idle", run=run, reads=("ranking",), direction="higher")
