import numpy as np
import pytest

from crossdesign.engine.direct import apply_step, make_data
from crossdesign.formats.writing import write_folder
from crossdesign_simulator.sources.rnaseq.planted import estimate


def truth(data, name):
    return data.layer.columns[name]


def group_means(data):
    return np.stack(
        [data.layer.values[:, data.groups.codes == code].mean(axis=1) for code in range(len(data.groups.levels))]
    )


def test_tcc_raises_the_stated_shares_by_the_stated_fold():
    data = make_data("tcc", genes=4000, pdeg=0.25, p1=0.9, replicates=200)
    effect, (a, b) = truth(data, "effect"), group_means(data)
    assert [(effect == value).sum() for value in (-2, 2, 0)] == [900, 100, 3000]
    for value in (-2, 0, 2):
        assert np.median(np.log2(b / a)[effect == value]) == pytest.approx(value, abs=0.03)
    assert np.quantile(a[effect == 0], [0.25, 0.5, 0.75]) == pytest.approx([3.93, 19.4, 65.3], rel=0.15)
    assert truth(data, "is_control").sum() == 1000
    assert not (truth(data, "is_control") & truth(data, "is_signal")).any()
    assert abs(np.flatnonzero(truth(data, "is_signal")).mean() / 4000 - 0.5) < 0.05


def test_tcc_with_three_groups():
    data = make_data("tcc", groups=3)
    assert (list(data.groups.sizes), truth(data, "is_signal").sum()) == ([3, 3, 3], 3 * 833)


@pytest.mark.parametrize(
    ("source", "params", "kept", "changed"),
    [
        ("robinson_oshlack", {"replicates": 1, "blocks": [{"de_share": 0.5}]}, 11037, 6013),
        (
            "robinson_oshlack",
            {"replicates": 2, "pool": "cloonan", "blocks": [{"de_share": 0.6, "up": 1, "unique": [1000, 800]}]},
            10570,
            6685,
        ),
        (
            "compcoder",
            {"replicates": 2, "genes": 15000, "de_genes": 9000, "effect": 8, "dispersion": 0.01, "depth": 1e6},
            14301,
            8756,
        ),
    ],
)
def test_as_many_genes_pass_the_filter_as_in_the_originals(source, params, kept, changed):
    made = [make_data(source, seed=seed, **params) for seed in range(5)]
    assert np.mean([data.n_features for data in made]) == pytest.approx(kept, rel=0.03)
    assert np.mean([truth(data, "is_signal").sum() for data in made]) == pytest.approx(changed, rel=0.03)


def test_unique_genes_are_absent_from_one_group():
    data = make_data("robinson_oshlack")
    unique = np.isnan(truth(data, "effect"))
    assert unique.sum() > 500
    assert (group_means(data)[:, unique].min(axis=0) == 0).all()
    assert truth(data, "is_signal")[unique].all()


@pytest.mark.parametrize(("option", "share"), [("random_outliers_high", 0.01), ("single_outliers_high", 0.2)])
def test_compcoder_outliers_come_at_their_rate(option, share):
    values = make_data(
        "compcoder", genes=3000, de_genes=0, dispersion=0, replicates=10, depth=1e8, **{option: share}
    ).layer.values
    scaled = values / np.median(values / values.mean(axis=1, keepdims=True), axis=0)
    assert (scaled > 3 * np.median(scaled, axis=1, keepdims=True)).mean() == pytest.approx(0.01, rel=0.15)


@pytest.mark.parametrize("dispersion", [0.02, 0.3])
def test_planting_recovers_a_tables_dispersion_and_drops_its_own_effects(dispersion):
    template = make_data("compcoder", genes=4000, de_genes=1000, up=0.5, dispersion=dispersion)
    assert estimate(template)[1].mean() == pytest.approx(dispersion, rel=0.15)
    data = apply_step("plant_effects", template, pdeg=0.1, p1=0, replicates=100)
    a, b = group_means(data)
    changed, expressed = truth(data, "is_signal"), a > 10
    assert np.median(b[changed & expressed] / a[changed & expressed]) == pytest.approx(4, rel=0.1)
    assert np.log2(b[~changed & expressed] / a[~changed & expressed]).std() < 0.2


def test_planting_sees_an_edited_table(tmp_path):
    for genes in (40, 60):
        write_folder(template := make_data("tcc", genes=genes), tmp_path / str(genes))
        for file in (tmp_path / str(genes)).iterdir():
            (tmp_path / "table").mkdir(exist_ok=True)
            file.replace(tmp_path / "table" / file.name)
        expressed = template.layer.values.any(axis=1).sum()
        assert make_data("planted_counts", path=str(tmp_path / "table")).n_features == expressed
