"""A criterion that passes a number on."""

from crossdesign.plugins import Criterion, Params


class Power(Params):
    power: int = 1


def run(case, params, rng):
    return case.output.score[0] ** params.power


CRITERION = Criterion(name="idle", run=run, params=Power, reads=("ranking",), direction="higher")
