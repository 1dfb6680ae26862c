import json
import subprocess

import numpy as np
import pandas as pd
import pytest

import crossdesign
from stack import COMMAND
from support import assert_matches, expected, real_data


@pytest.fixture
def cli(tmp_path):
    def run(*arguments, code=0):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)], cwd=tmp_path, capture_output=True, text=True, check=False
        )
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr.strip() if code else done.stdout

    return run


def test_the_main_job(cli, tmp_path):
    settings = ["--setting", "study1,de=0.5", "--setting", "pdeg=0.25,p1=0.5", "--repetitions", "2"]
    command = ["cross", "sfmeb@zhou2021", "mbcdeg2@osabe2021", *settings]
    assert "38 runs: 38 needed, 0 cached" in cli(*command, "--dry-run")
    assert "sfmeb ranks" in cli(*command, "--out", "results")
    assert "38 runs: 0 needed, 38 cached" in cli(*command, "--dry-run")
    scores, crossing = (pd.read_csv(tmp_path / f"results/{name}.csv") for name in ("scores", "crossing"))
    outside = scores[scores["status"] != "ok"]
    assert set(zip(outside["design"], outside["method"], outside["status"], strict=True)) == {
        ("zhou2021", name, "not_applicable") for name in ("edger_ql", "deseq2", "tcc")
    }
    assert len(crossing) == 2 * 8
    sfmeb = crossing.query("method == 'sfmeb' and data_from == competitors_from == criteria_from == 'osabe2021'")
    assert sfmeb[["rank_min", "rank_max", "out_of"]].to_numpy().tolist() == [[4, 4, 4]]
    report = (tmp_path / "results/report.html").read_text()
    assert "deseq2 needs replicates" in report
    assert "is_control" in report
    assert "could not be drawn" not in report


def test_simulate_then_apply(cli, tmp_path):
    cli("simulate", "tcc", "--param", "genes=300", "--param", "p1=0", "--out", "data")
    assert "reference group A" in cli("apply", "edger_ql", "data", "--out", "result.tsv")
    result, truth = (pd.read_csv(tmp_path / name, sep="\t") for name in ("result.tsv", "data/features.tsv"))
    assert result["log2_fold_change"][truth["is_signal"] == 1].median() > 1
    flipped = crossdesign.apply("edger_ql", tmp_path / "data", reference="B")
    assert_matches(flipped["log2_fold_change"], -result["log2_fold_change"], rtol=1e-6, atol=1e-9)


def test_apply_gives_deseq2s_results_on_pasilla(cli, tmp_path):
    cli("apply", "deseq2", real_data("pasilla"), "--out", "result.tsv")
    result, wanted = pd.read_csv(tmp_path / "result.tsv", sep="\t"), expected(real_data("pasilla"), "deseq2")
    assert_matches(result["p_value"], wanted["p_value"], rtol=1e-4)
    assert_matches(result["adjusted_p_value"], wanted["p_adjusted"], rtol=1e-4)


@pytest.mark.parametrize(
    ("name", "damage", "words"),
    [
        ("counts.tsv", lambda table: np.log2(table + 1), "needs raw counts"),
        ("samples.tsv", lambda table: table.assign(group="A"), "only one group"),
        ("samples.tsv", lambda table: table.rename(index={"s2": "t2"}), "s2"),
    ],
)
def test_bad_data_get_one_sentence(cli, tmp_path, name, damage, words):
    crossdesign.simulate("tcc", params={"genes": 50}, out=tmp_path / "data")
    path = tmp_path / "data" / name
    damage(pd.read_csv(path, sep="\t", index_col=0)).to_csv(path, sep="\t")
    message = cli("apply", "deseq2", "data", "--out", "result.tsv", code=1)
    assert words in message
    assert "\n" not in message


def test_simulate_leaves_a_folder_of_other_files_alone(cli, tmp_path):
    (tmp_path / "counts.tsv").write_text("precious")
    assert "already holds files" in cli("simulate", "tcc", "--out", ".", code=1)
    assert (tmp_path / "counts.tsv").read_text() == "precious"


def test_lists(cli):
    assert "deseq2" in {one["name"] for one in json.loads(cli("list", "methods", "--json"))}
    for what, name in (("designs", "zhou2021"), ("data", "tcc"), ("criteria", "auc")):
        assert name in cli("list", what)
        assert name in set(crossdesign.list(what)["name"])
    assert "Did you mean 'methods'" in cli("list", "method", code=1)
