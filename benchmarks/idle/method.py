"""A method that does nothing."""

from crossdesign.contracts.outputs import Ranking
from crossdesign.plugins import Method, Params


class Variant(Params):
    variant: int = 0


def run(data, params, rng):
    return Ranking(score=data.layer.values[:, params.variant])


METHOD = Method(name="idle", task="rnaseq", run=run, params=Variant)
