"""What has no original to compare with: MALA, permutation tuning, more layers, and bad input."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from crossdesign.contracts.data import Dataset, Layer, numbered
from crossdesign.engine.direct import make_data, run_method
from crossdesign.errors import InputError, NotApplicable
from crossdesign.testing import example
from crossdesign_runner.methods.integration.supervised.cover import set_cover
from crossdesign_runner.methods.integration.supervised.rules import holds
from support import assert_matches

TARGETED = ["scca", "nmf", "mala", "layer_ttest"]


def labelled(values, is_case):
    samples, halves = numbered("S", values.shape[1]), np.split(values, 2)
    layers = {
        name: Layer(half, numbered(name[0], len(half)), samples)
        for name, half in zip(("expression", "methylation"), halves, strict=True)
    }
    return Dataset(layers, samples, {"group": np.where(is_case, "tumor", "normal")})


@pytest.mark.parametrize("seed", range(5))
def test_mala_recovers_a_planted_rule(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(400, 200))
    high, low = rng.random((2, 200)) < 0.65
    values[7], values[250] = np.where(high, 2, -2) + values[7] / 4, np.where(low, -2, 2) + values[250] / 4
    output = run_method("mala", labelled(values, high & low), target=2, seed=seed)
    rule = next(rule for rule in output.details["rules"] if rule["then"] == "tumor")
    assert sorted(literal.split()[:2] for literal in rule["if"].split(" and ")) == [["e008", ">="], ["m051", "<"]]
    assert rule["held out, wrong"] == 0
    # A cut that falls inside a cluster leaves a few samples to further rules.
    assert rule["training"] + rule["held out, right"] >= 0.75 * (high & low).sum()


@pytest.mark.parametrize("separation", ["majority", "interval"])
def test_rules_separate_their_training_samples_even_in_noise(separation):
    values, is_case = np.random.default_rng(1).normal(size=(200, 70)), np.arange(70) < 25
    output = run_method("mala", labelled(values, is_case), target=40, separation=separation)
    assert output.selected.sum() >= 40
    for run in output.steps["runs"]:
        for formula, members in zip(run.formulas, (~is_case, is_case), strict=True):
            fits = np.any([holds(clause, values) for clause in formula], axis=0)
            assert (fits == members)[run.train].all()


def test_identical_samples_of_two_groups_are_reported():
    values = np.random.default_rng(2).normal(size=(20, 30))
    values[:, 0] = values[:, -1]
    output = run_method("mala", labelled(values, np.arange(30) < 15), train_share=1, runs=1)
    assert output.details["inseparable"] == 2


def test_the_set_cover_is_optimal_where_it_can_be_enumerated():
    rng = np.random.default_rng(3)
    for _ in range(150):
        features, size = rng.integers(8, 15), rng.integers(2, 7)
        left, right = (
            (rng.random((rng.integers(3, 9), features)) < rng.uniform(0.5, 0.9)).astype(np.uint8) for _ in "lr"
        )
        pairs = (left[:, None] & right).reshape(-1, features).astype(int)
        pairs = pairs[pairs.any(axis=1)]
        subsets = np.array(list(combinations(range(features), size)))
        covers = pairs[:, subsets].sum(axis=2)
        lowest = covers.min(axis=0)
        merits = list(zip(lowest, -(covers == lowest).sum(axis=0), covers.sum(axis=0), strict=True))
        found = subsets.tolist().index(set_cover(left, right, size, 100, 0.6, rng).tolist())
        assert merits[found] == max(merits)


def test_the_t_test_adjusts_within_layers():
    data = example("integration")
    is_case = data.groups.codes == 1
    p_values = [
        stats.ttest_ind(one.values[:, is_case], one.values[:, ~is_case], axis=1).pvalue for one in data.layers.values()
    ]
    output = run_method("layer_ttest", data)
    assert_matches(output.adjusted, np.concatenate([*map(stats.false_discovery_control, p_values)]), rtol=1e-6)
    assert (output.selected == (output.adjusted <= 0.05)).all()


def test_permutation_tuning_tells_signal_from_noise():
    data = example("integration")
    output = run_method("scca_permute", data, permutations=30)
    best = output.details["z"].argmax()
    assert output.details["p"][best] == 0
    assert (output.details["penalties"] == output.details["grid"][best]).all()
    assert data.feature_column("is_signal")[output.selected].mean() > 0.5
    noise = labelled(np.random.default_rng(4).normal(size=(200, 40)), np.arange(40) < 20)
    assert np.median(run_method("scca_permute", noise, permutations=30).details["p"]) > 0.05


@pytest.mark.parametrize("method", TARGETED)
def test_three_layers_with_a_constant_feature(method):
    data = example("integration")
    third = make_data("pathway_omics", seed=5, tumours=20, normals=20, genes=80, cpgs=80, pathways=8, delta=2)
    values = third.layers["expression"].values.copy()
    values[0] = 0.1
    data = replace(data, layers={**data.layers, "mirna": replace(third.layers["expression"], values=values)})
    output = run_method(method, data, target={"expression": 8, "methylation": 12, "mirna": 8})
    assert not output.selected[200]
    assert data.feature_column("is_signal")[output.selected].mean() > 0.7


@pytest.mark.parametrize("method", TARGETED)
def test_a_target_that_the_data_cannot_meet(method):
    for target, message in (
        (201, "201 features, but the data have only 200"),
        ({"expression": 81, "methylation": 1}, "'expression' is 81 features, but it has only 80"),
        ({"expression": 5}, "layer 'methylation' too"),
        ({"expresion": 5, "methylation": 5}, "Did you mean 'expression'"),
    ):
        with pytest.raises(InputError, match=message):
            run_method(method, example("integration"), target=target)


def test_the_default_target_and_a_total():
    data = example("integration")
    assert run_method("nmf", data, starts=1).selected.sum() == 10
    assert run_method("nmf", data, starts=1, target=33).selected.sum() == 33
    assert abs(run_method("scca", data).selected.sum() - 10) <= 2
    assert run_method("scca", data, target=200).selected.all()
    with pytest.raises(NotApplicable, match="at least 2 layers"):
        run_method("scca", replace(data, layers={"expression": data.layers["expression"]}))


def test_single_precision_selects_as_double_does():
    data = make_data("pathway_omics", tumours=40, normals=40, genes=200, cpgs=300, delta=0.6)
    single, double = (run_method("nmf", data, starts=1, precision=one) for one in ("single", "double"))
    assert (single.selected == double.selected).all()
    assert_matches(single.score, double.score, rtol=0, atol=1e-3)
