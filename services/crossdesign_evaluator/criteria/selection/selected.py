"""The features that a method selects, against the true ones and against its other restarts."""

import numpy as np

from crossdesign.contracts.arrays import Bools
from crossdesign.contracts.case import Case, Score
from crossdesign.contracts.outputs import Fit, Output, Ranking
from crossdesign.errors import NotApplicable
from crossdesign.plugins import Params


def selection_of(case: Case[Output]) -> Bools:
    output = case.output
    if isinstance(output, Ranking):
        return output.called()
    if not isinstance(output, Fit) or output.selected is None:
        raise NotApplicable("the method selects no features")
    return output.selected


def tpr(case: Case[Output], params: Params, rng: np.random.Generator) -> float:
    return _share_right(case, True)


def tnr(case: Case[Output], params: Params, rng: np.random.Generator) -> float:
    return _share_right(case, False)


def n_selected(case: Case[Output], params: Params, rng: np.random.Generator) -> float:
    return float(selection_of(case).sum())


def selection_frequency(cases: list[Case[Output]], params: Params, rng: np.random.Generator) -> Score:
    """The details list the features that are selected at least once."""
    counts = np.sum([selection_of(case) for case in cases], axis=0)
    ever = counts > 0
    names = cases[0].parent.feature_names
    details = {"features": names[ever], "counts": counts[ever], "restarts": len(cases), "out_of": len(names)}
    return Score(float(counts[ever].mean()) / len(cases) if ever.any() else 0.0, details=details)


def _share_right(case: Case[Output], signal: bool) -> float:
    selected = selection_of(case)[case.parent.feature_flags("is_signal") == signal]
    if not len(selected):
        raise NotApplicable(f"needs features {'with' if signal else 'without'} an effect, but the data have none")
    return float((selected == signal).mean())
