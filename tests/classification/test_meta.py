import io
import zipfile
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crossdesign
from crossdesign.contracts.meta import MetaLimits, MetaOptions
from crossdesign.errors import InputError
from crossdesign.formats.sheets import sheet_of
from crossdesign_aggregator.meta import analysis, laplace
from crossdesign_aggregator.meta.table import read_studies
from crossdesign_aggregator.meta.wording import flags
from support import REFERENCE, assert_matches, expected, real_data

PAPERLIKE = REFERENCE / "classification" / "meta-paperlike"


@cache
def result_of(folder):
    return crossdesign.meta(folder / "studies.tsv")


@pytest.fixture(params=["meta-paperlike", "meta-singular", "meta-perfect", "cbpp"])
def folder(request):
    return real_data("cbpp") if request.param == "cbpp" else REFERENCE / "classification" / request.param


@pytest.fixture
def table():
    return pd.read_csv(PAPERLIKE / "studies.tsv", sep="\t")


def analysed(table, jackknife="none", **options):
    studies = read_studies(sheet_of(table, "The table"), MetaOptions(**options), MetaLimits())
    return analysis.analyse(studies, jackknife, MetaLimits())


def paired(folder, name, keys):
    wanted = expected(folder, name).fillna({"fit": "null"}).set_index(keys)
    return result_of(folder).table(name).set_index(keys).loc[wanted.index], wanted


def test_fits_match_lme4(folder):
    ours, wanted = paired(folder, "fits", "fit")
    for column in ("log_likelihood", "variance"):
        assert_matches(ours[column], wanted[column], rtol=0, atol=1e-4)
    for column in ("aic", "aic_old", "bic", "n_parameters", "singular"):
        assert_matches(ours[column], wanted[column], rtol=0, atol=2e-4)
    assert list(ours["terms"]) == list(wanted["terms"])
    ours, wanted = paired(folder, "random_intercepts", "study")
    assert_matches(ours, wanted, rtol=0, atol=1e-3)


def test_coefficients_match_lme4(folder):
    ours, wanted = paired(folder, "coefficients", ["fit", "coefficient"])
    separated = wanted["estimate"].abs() > 15
    assert list(ours["separated"] == 1) == list(separated)
    assert (ours["estimate"][separated] > 15).all()
    assert ours["std_error"][separated].isna().all()
    assert_matches(ours["estimate"][~separated], wanted["estimate"][~separated], rtol=0, atol=1e-3)
    for column in ("std_error", "std_error_rx"):
        assert_matches(ours[column][~separated], wanted[column][~separated], rtol=0.01)


def test_the_tables_match(folder):
    for name in ("elimination", "single_factor", "explained_variation", "jackknife"):
        if not (folder / "expected" / f"{name}.tsv").exists():
            continue
        ours, wanted = result_of(folder).table(name), expected(folder, name)
        assert list(ours) == list(wanted)
        for column in wanted:
            if wanted[column].dtype.kind == "f":
                assert_matches(ours[column], wanted[column], rtol=1e-4 * column.startswith("explained"), atol=2e-4)
            else:
                assert list(ours[column]) == list(wanted[column])


def test_awkward_fits_are_flagged():
    for name, words in (("singular", "Singular fit (full and final model)"), ("perfect", "Separation: diseaseother")):
        assert words in " ".join(result_of(PAPERLIKE.with_name(f"meta-{name}")).findings)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_the_derivatives_are_exact(seed):
    rng = np.random.default_rng(seed)
    total = rng.integers(1, 40, 30).astype(float)
    rows = laplace.Rows(rng.normal(size=(3, 30)), np.floor(rng.random(30) * (total + 1)), total, np.arange(30) // 3)
    theta = rng.normal(size=4) + 1e-5 * np.vstack([np.zeros(4), np.eye(4), -np.eye(4)])
    loss, gradient, hessian, _ = laplace._evaluate(rows, rows.design, rows.correct, total, theta, np.zeros((9, 10)))
    assert_matches(gradient[0], (loss[1:5] - loss[5:]) / 2e-5, rtol=1e-5, atol=1e-5)
    assert_matches(hessian[0], (gradient[1:5] - gradient[5:]) / 2e-5, rtol=1e-5, atol=1e-5)


def test_the_jackknife_equals_separate_analyses_when_a_level_vanishes(table):
    table = table.head(30).assign(disease=lambda rows: rows["disease"].where(rows["study"] != "st01", "a rare one"))
    jackknife = analysed(table, "auto").tables["jackknife"].set_index("left_out")
    for study in ("st01", "st02"):
        alone = analysed(table[table["study"] != study]).fits["final"]
        assert jackknife.loc[study, "aic"] == pytest.approx(alone.aic, abs=1e-5)


def test_blocks_of_studies_add_up_to_the_whole(table, monkeypatch):
    whole = analysed(table).tables["fits"]
    monkeypatch.setattr(laplace, "BLOCK_ROWS", 16)
    pd.testing.assert_frame_equal(analysed(table).tables["fits"], whole, atol=1e-7, rtol=0)


def test_a_large_table_leaves_out_groups(table, monkeypatch):
    monkeypatch.setattr(analysis, "EXACT_JACKKNIFE", 1000)
    assert list(analysed(table, "auto", factors=["platform"]).tables["jackknife"]["left_out"])[-1] == "group 20"


@pytest.mark.parametrize("spell", [lambda share: share, lambda share: 100 * share, lambda share: f"{share:.1%}"])
def test_accuracy_and_n_stand_for_the_counts(table, spell):
    n = table["correct"] + table["incorrect"]
    other = table.assign(Accuracy=(table["correct"] / n).map(spell), N=n).drop(columns=["correct", "incorrect"])
    pd.testing.assert_frame_equal(analysed(other).tables["fits"], analysed(table).tables["fits"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda table: table.assign(year=2010), "'year' has one value"),
        (lambda table: table.assign(line=range(1, 62)), "'line' only numbers"),
        (lambda table: table.assign(colours=table["platform"].str[:3]), "the effects of platform and colours"),
        (lambda table: table.assign(class_imbalance=table["class_imbalance"] * 100), "read as percentages"),
        (lambda table: pd.concat([table, table.head(1).assign(model="x", disease=None)]), "1 of 62 rows were left out"),
    ],
)
def test_harmless_faults_are_flagged_and_change_nothing(table, change, words):
    found, clean = analysed(change(table)), analysed(table)
    assert words in " ".join(flags(found))
    assert found.fits["final"].terms == clean.fits["final"].terms
    assert found.fits["final"].aic == pytest.approx(clean.fits["final"].aic)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda table: table.drop(columns="study"), "no column 'study'"),
        (lambda table: table.drop(columns="incorrect"), "needs the columns 'correct' and 'incorrect'"),
        (lambda table: table.assign(study="one"), "two or more studies"),
        (lambda table: table.assign(incorrect=0), "nothing varies"),
        (lambda table: table.assign(correct=-1), "line 1: '-1' in column 'correct' must be a number of samples"),
        (lambda table: table.replace({"n_genes": {11: "about 11"}}), "'about 11' in column 'n_genes' is not a number"),
        (lambda table: table.head(10), "too few"),
        (lambda table: table.assign(n=9, accuracy=[0.9, *[90] * 60]).drop(columns="correct"), "use one unit"),
    ],
)
def test_bad_tables_get_a_message(table, change, words):
    with pytest.raises(InputError, match=words):
        crossdesign.meta(change(table))


def test_models_below_their_majority_share_are_listed(table):
    below = table["correct"] / (table["correct"] + table["incorrect"]) < table["class_imbalance"] - 1e-4
    assert list(result_of(PAPERLIKE).table("below_majority")["study"]) == list(table["study"][below])


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(2, 25), st.sampled_from([1, 5, 100, 10**6]), st.sampled_from([0, 1, 8]))
def test_any_small_table_gives_a_result_or_a_message(seed, rows, n, spread):
    rng = np.random.default_rng(seed)
    study = rng.integers(rows, size=rows)
    correct = rng.binomial(n, 1 / (1 + np.exp(-1 - spread * rng.normal(size=rows)[study])))
    columns = {"study": study, "correct": correct, "incorrect": n - correct}
    table = pd.DataFrame(columns | {"kind": rng.choice(list("abc"), rows), "size": rng.exponential(size=rows)})
    try:
        found = analysed(table, "auto")
    except InputError:
        return
    assert np.isfinite(found.tables["fits"]["aic"]).all()
    assert found.fits["final"].aic <= found.fits["full"].aic + 1e-6


def test_users_text_stays_text(table, tmp_path):
    table = table.rename(columns={"platform": "<script>x"}).assign(study="=" + table["study"])
    crossdesign.meta(table, out=tmp_path, factors=["<script>x", "disease"])
    assert "<script>x" not in (tmp_path / "report.html").read_text()
    assert "\n'=st01" in (tmp_path / "jackknife.csv").read_text()


def test_the_command_line_and_http_agree_with_python(tmp_path):
    import subprocess

    from stack import COMMAND, Stack

    path = PAPERLIKE / "studies.tsv"
    local = crossdesign.meta(path, ignore=["disease", "n_genes"], forced="none")
    with Stack(tmp_path) as stack:
        stack.start("redis", "gateway", "coordinator").ready()
        options = ["--ignore", "disease,n_genes", "--forced", "none", "--server", stack.url, "--out", tmp_path / "out"]
        subprocess.run([*COMMAND, "meta", path, *options], env=stack.environment, check=True)
        assert (tmp_path / "out" / "elimination.csv").read_bytes() == local.files["elimination.csv"]

        answer = stack.http.post("/meta", params={"format": "json"}, content=path.read_bytes()).json()
        assert answer["tables"]["fits"][0]["log_likelihood"] == pytest.approx(-178.62746)
        archive = stack.http.post("/meta", params={"factors": "platform"}, content=path.read_bytes()).content
        assert "report.html" in zipfile.ZipFile(io.BytesIO(archive)).namelist()
        many = b"study,correct,incorrect\n" + b"a,1,2\n" * 100_001
        for body in (b"", b"\xff\x00\xfe", b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"a,b\n1,2", many):
            assert stack.http.post("/meta", content=body).status_code == 422
        assert stack.http.post("/meta", params={"jackknife": "x"}, content=path.read_bytes()).status_code == 422
