"""Every method against the outputs of its original."""

import json
from functools import cache

import numpy as np
import pytest
from scipy.stats import mannwhitneyu, spearmanr

from crossdesign.engine.direct import run_method
from crossdesign.formats.folder import read_folder
from crossdesign_runner.methods.rnaseq.core import normalization
from crossdesign_runner.methods.rnaseq.core.counts import Counts
from crossdesign_runner.methods.rnaseq.mbcdeg.mixture import fit_mixture
from support import REFERENCE, assert_matches, expected, real_data

RTOL = 1e-4
REAL = {
    "pasilla": "edger_ql edger_lrt edger_exact deseq2 voom tcc mbcdeg2 normalization".split(),  # noqa: SIM905
    "marioni-kidney-liver": "edger_ql edger_exact deseq2 poisson_exact_tmm poisson_htn sfmeb normalization".split(),  # noqa: SIM905
}
FILES = [(path.parts[-3], path.name.split(".")[0]) for path in sorted(REFERENCE.glob("rnaseq/*/expected/*.tsv.gz"))]
FILES += [(case, name) for case, names in REAL.items() for name in names]


def folder(case):
    return real_data(case) if case in REAL else REFERENCE / "rnaseq" / case


@cache
def load(case):
    return read_folder(folder(case))


def scalars(case, method):
    path = folder(case) / "expected" / "scalars.json"
    return json.loads(path.read_text()).get(method, {}) if path.exists() else {}


def having(*prefixes):
    return [(case, name) for case, name in FILES if name.startswith(prefixes)]


def auc(data, output):
    signal, score = data.feature_column("is_signal"), np.nan_to_num(output.evidence, nan=-np.inf)
    return mannwhitneyu(score[signal], score[~signal]).statistic / signal.sum() / (~signal).sum()


def compare(case, method, *, skip=(), **params):
    """All columns of the expected file, and the scalars that the method keeps."""
    output = run_method(method, load(case), **params)
    found = {**vars(output), **output.steps, "p_adjusted": output.adjusted}
    for name, wanted in expected(folder(case), method).drop(columns=["feature", *skip], errors="ignore").items():
        # Tiny p-values underflow at other points, and a statistic near zero is the difference of two large sums.
        floor = {"p_value": 1e-250, "p_adjusted": 1e-250, "kernel_sum": 1e-250}.get(name, 1e-9)
        assert_matches(found[name], wanted, rtol=RTOL, atol=floor)
    for name, wanted in scalars(case, method).items():
        if name in found:
            assert_matches(found[name], wanted, rtol=RTOL)
    return output


@pytest.mark.parametrize(("case", "method"), having("edger_ql", "edger_lrt", "voom", "binomial", "poisson"))
def test_matches(case, method):
    compare(case, method)


@pytest.mark.parametrize(("case", "method"), having("edger_exact"))
def test_edger_exact(case, method):
    output = compare(case, method, skip=["tagwise_dispersion"])
    table = expected(folder(case), method)
    if "tagwise_dispersion" in table:
        # Rounding error decides where the likelihood is flat: for genes without reads, and at nearly Poisson spread.
        decided = load(case).layer.values.any(axis=1) & (table.tagwise_dispersion > 1e-3)
        assert_matches(output.steps["tagwise_dispersion"][decided], table.tagwise_dispersion[decided], rtol=RTOL)


@pytest.mark.parametrize(("case", "method"), having("deseq2"))
def test_deseq2(case, method):
    steps = compare(case, method, skip=["disp_gene", "replaced"]).steps
    table = expected(folder(case), method)
    if "disp_gene" in table:
        assert_matches(np.maximum(steps["disp_gene"], 1e-6), np.maximum(table.disp_gene, 1e-6), rtol=RTOL)
        np.testing.assert_array_equal(steps["replaced"] == 1, table.replaced == 1)


@pytest.mark.parametrize("case", ["nb_3v3", "awkward_7v4"])
def test_deseq(case):
    compare(case, "deseq", skip=["base_mean"])


def test_deseq_without_replicates():
    """The table of the bias correction is too coarse for two samples at raw dispersions of 0.8 to 1.7."""
    output = compare("no_replicates", "deseq", skip=["base_mean", "p_value", "disp_fit", "dispersion"])
    table = expected(folder("no_replicates"), "deseq")
    smooth = ~(table.disp_fit > 1.3)
    for found, wanted in ((output.p_value, table.p_value), (output.steps["dispersion"], table.dispersion)):
        assert_matches(found, wanted, rtol=1e-3)
        assert_matches(found[smooth], wanted[smooth], rtol=RTOL)


@pytest.mark.parametrize(("case", "method"), having("tcc"))
def test_tcc(case, method):
    output, table = compare(case, method, skip=["log2_fold_change"]), expected(folder(case), method)
    if "log2_fold_change" in table:
        # TCC divides by the group of the first sample, whichever that is.
        sign = -1 if load(case).groups.codes[0] else 1
        assert_matches(sign * output.log2_fold_change, table.log2_fold_change, rtol=RTOL)


@pytest.mark.parametrize(("case", "name"), having("normalization"))
def test_normalization(case, name):
    counts, table = Counts.of(load(case)), expected(folder(case), name)
    assert_matches(normalization.tmm(counts.y)[counts.rows], table.tmm, rtol=1e-6)
    assert_matches(normalization.tmm_2010(counts.y, counts.rows[0])[counts.rows], table.tmm_2010, rtol=1e-6)
    assert_matches(normalization.median_of_ratios(counts.y)[counts.rows], table.deseq_size_factor, rtol=1e-6)
    if "deges_1" in table:
        assert_matches(run_method("tcc", load(case), rounds=1).steps["norm_factors"], table.deges_1, rtol=1e-6)


@pytest.mark.parametrize(("case", "method"), [pair for pair in having("noiseq") if pair[0] != "no_replicates"])
def test_noiseq(case, method):
    output, table = compare(case, method, skip=["M", "D"]), expected(folder(case), method)
    if "M" in table:
        assert_matches(-output.log2_fold_change, table.M, rtol=RTOL, atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_noiseq_with_simulated_replicates(seed):
    data, wanted = load("no_replicates"), expected(folder("no_replicates"), "noiseq").score
    output = run_method("noiseq", data, seed=seed)
    assert_matches(output.score, wanted, rtol=0, atol=0.06)
    assert spearmanr(output.score, wanted, nan_policy="omit").statistic > 0.9995
    assert 0.949 < auc(data, output) < 0.9515


@pytest.mark.parametrize(("case", "method"), having("sfmeb"))
def test_sfmeb_at_the_originals_gamma(case, method):
    compare(case, method, gamma=scalars(case, method)["gamma"])


@pytest.mark.parametrize(("case", "method"), having("sfmeb"))
def test_sfmeb_chooses_a_gamma_that_the_original_finds_as_good(case, method):
    known, target = scalars(case, method), 0.05 if case == "no_replicates" else 0.1
    grid, misses = np.array(known["gamma_grid"]), np.abs(np.array(known["cv_error"]) - target)
    params = {"gamma_start": grid[0], "gamma_step": grid[1] - grid[0], "gamma_count": len(grid), "target": target}
    chosen = np.abs(grid - run_method(method, load(case), **params).details["gamma"]).argmin()
    assert chosen <= misses.argmin() + 1


@pytest.mark.parametrize(("case", "method"), having("mbcdeg"))
def test_mbcdeg_from_the_originals_start(case, method):
    counts, table, known = Counts.of(load(case)), expected(folder(case), method), scalars(case, method)
    steps = run_method(method, load(case)).steps
    assert_matches(steps["log_normalizer"], known["log_normalizer"], rtol=1e-6)
    # Where the fit is perfect, the original's dispersion is rounding error.
    phi = steps["dispersion"] if counts.residual_df else table.dispersion.to_numpy(copy=True)
    decided = np.ptp(counts.y, axis=0) > 0
    assert_matches(phi[decided], table.dispersion[decided], rtol=RTOL)

    sizes = np.exp(steps["log_normalizer"])[np.argsort(counts.rows)]
    mixture = fit_mixture(counts, sizes, phi, np.array(known["start_centers"]))
    assert_matches(-mixture.posteriors[mixture.flat], table.score, rtol=RTOL, atol=1e-250)
    assert_matches(mixture.centres, known["centers"], rtol=RTOL)
    np.testing.assert_array_equal(mixture.labels + 1, table.cluster)
    assert (mixture.flat + 1, mixture.iterations) == (known["non_de_cluster"], known["iterations"])


@pytest.mark.parametrize("method", ["mbcdeg1", "mbcdeg2"])
@pytest.mark.parametrize("case", ["nb_3v3", "three_groups_2each"])
def test_mbcdeg_from_its_own_starts(case, method):
    """Like the original, it ends in a poor optimum now and then."""
    outputs = [run_method(method, load(case), seed=seed) for seed in range(9)]
    wanted = expected(folder(case), method).score.to_numpy()
    assert np.median([np.abs(output.score - wanted).max() for output in outputs]) < 0.003
    assert np.median([auc(load(case), output) for output in outputs]) == pytest.approx(
        scalars(case, method)["auc"], abs=1e-4
    )
