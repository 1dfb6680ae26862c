"""SFMEB (Zhou et al. 2021). A gene is its vector of raw counts; the groups play no part."""

import numpy as np

from crossdesign.contracts.arrays import Floats
from crossdesign.contracts.data import Dataset
from crossdesign.contracts.outputs import Ranking
from crossdesign_runner.methods.rnaseq.core.controls import control_genes
from crossdesign_runner.methods.rnaseq.sfmeb import SfmebParams
from crossdesign_runner.methods.rnaseq.sfmeb.one_class import TOLERANCE, fit_ball, squared_distances

FOLDS = 5


def sfmeb(data: Dataset, params: SfmebParams, rng: np.random.Generator) -> Ranking:
    genes = data.layer.values
    controls = genes[control_genes(data, fewest=FOLDS)]
    grid = params.gamma_start + params.gamma_step * np.arange(params.gamma_count)
    gamma = params.gamma or choose_gamma(controls, grid, params.nu, params.target, rng)
    ball = fit_ball(controls, gamma, params.nu)
    kernel_sum = ball.kernel_sum(genes)
    return Ranking(
        score=ball.rho - kernel_sum,
        selected=ball.rho >= kernel_sum,
        details={"gamma": gamma},
        steps={"kernel_sum": kernel_sum, "rho": ball.rho, "n_sv": len(ball.weights)},
    )


def choose_gamma(controls: Floats, grid: Floats, nu: float, target: float, rng: np.random.Generator) -> float:
    """The first gamma whose cross-validated share of rejected controls is nearest to the target.

    A gamma is given up as soon as it must reject too many to win. That leaves the choice unchanged, and most of a
    wide grid needs no fit at all.
    """
    wanted, isolation = target * len(controls), _rejected_beyond(controls, nu)
    best, best_miss, folds = float(grid[0]), np.inf, np.array_split(np.arange(len(controls)), FOLDS)
    for gamma, seed in zip(grid.tolist(), rng.integers(2**63, size=len(grid)), strict=True):
        certain = (isolation < gamma) | (gamma == 0)
        rejected = np.count_nonzero(certain)
        if gamma > 0 and rejected - wanted < best_miss:
            order = np.random.default_rng(seed).permutation(len(controls))
            for fold in folds:
                ball = fit_ball(controls.take(np.delete(order, fold), axis=0), gamma, nu)
                doubtful = order[fold][~certain[order[fold]]]
                rejected += np.count_nonzero(ball.kernel_sum(controls[doubtful]) <= ball.rho)
                if rejected - wanted >= best_miss:
                    break
        if abs(rejected - wanted) < best_miss:
            best, best_miss = gamma, abs(rejected - wanted)
        if best_miss <= abs(round(wanted) - wanted):  # no count comes nearer
            break
    return best


def _rejected_beyond(controls: Floats, nu: float) -> Floats:
    """For each control, a gamma above which it is rejected whenever it is held out.

    With n training genes the weights sum to nu n, so its kernel sum is at most nu n exp(-gamma d), with d the squared
    distance to its nearest neighbour. And rho is at least the weights' sum of squares over their sum, which is at
    least nu, less the solver's tolerance.
    """
    if nu <= 2 * TOLERANCE:
        return np.full(len(controls), np.inf)
    nearest = np.concatenate([np.partition(block, 1)[:, 1].copy() for block in squared_distances(controls, controls)])
    with np.errstate(divide="ignore"):
        gammas: Floats = np.log(nu * len(controls) / (nu - 2 * TOLERANCE)) / nearest
    return gammas
