"""The commands with their default method, which runs on the host."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import circdem
from circdem import cli
from tests.support.commands import write_config, write_small_study
from tests.support.shared import shared_path


@pytest.fixture(autouse=True)
def no_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")


def case(name):
    folder = shared_path("cases", "defaults", name)
    return folder / "counts.csv", folder / "samples.csv"


def test_a_feature_of_one_group_passes_the_filter_of_two_against_two():
    table = circdem.analyse(*case("two-v-two-filter"), null_check=False)["circdem-eb"].set_index("feature_id")
    assert (table.loc[[f"circ{number}" for number in range(10)], "padj"] <= 0.05).all()


def test_a_shift_of_every_feature_is_reported(capsys, tmp_path):
    circdem.analyse(*case("global-shift"), null_check=False, outdir=tmp_path)
    shift = pd.read_csv(tmp_path / "tables" / "overall_shift.csv").iloc[0]
    assert 0.5 < shift["lower"] < 1 < shift["upper"] < 1.5
    printed = capsys.readouterr().out
    assert "Normalised by" in printed
    (line,) = (line for line in printed.splitlines() if line.startswith("Overall"))
    assert "2 times as many in tumour" in line


def test_a_slope_is_per_unit_of_the_users_column():
    rng, age = np.random.default_rng(0), np.linspace(30, 70, 16)
    means = 200 * 2 ** np.outer(np.r_[[0.05] * 10, [0] * 190], age - 50)
    counts = pd.DataFrame(rng.poisson(means), [f"c{n}" for n in range(200)], [f"s{n}" for n in range(16)])
    samples = pd.DataFrame({"condition": ["a", "b"] * 8, "age": age}, counts.columns)
    (table,) = circdem.analyse(counts, samples, test="age", null_check=False, quiet=True).values()
    assert table["log2fc"].head(10).mean() == pytest.approx(0.05, rel=0.1)


def test_a_folder_describes_every_table_in_it_and_loses_none(tmp_path):
    counts, samples = (pd.read_csv(path) for path in case("stale-table"))
    first = circdem.analyse(counts, samples, outdir=tmp_path, quiet=True)
    written = (tmp_path / "circdem-eb.csv").read_bytes()
    summary = pd.read_csv(tmp_path / "summary.csv")
    assert list(summary) == ["test", "hypothesis", "method", "significant", "null_calls"]
    assert summary["significant"].item() == (first["circdem-eb"]["padj"] <= 0.05).sum()
    assert summary["null_calls"].notna().all()
    assert list(pd.read_csv(tmp_path / "normalised_counts.csv"))[1:] == list(counts)[1:]
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert set(manifest["inputs"]["study"]) == {"counts (data frame)", "samples (data frame)"}
    assert "without a container" in manifest["images"]["circdem-eb"]["isolation"]

    circdem.analyse(counts, samples, outdir=tmp_path, reference="tumour", null_check=False, quiet=True)
    assert (tmp_path / "earlier" / "1" / "circdem-eb.csv").read_bytes() == written
    assert json.loads((tmp_path / "earlier" / "1" / "manifest.json").read_text()) == manifest
    assert json.loads((tmp_path / "manifest.json").read_text())["configuration"]["reference"] == "tumour"


def test_the_functions_work_in_a_thread(tmp_path):
    with ThreadPoolExecutor(1) as pool:
        tables = pool.submit(circdem.analyse, *case("stale-table"), null_check=False, quiet=True).result()
    assert list(tables) == ["circdem-eb"]


UNGUARDED = """
import multiprocessing, threading
multiprocessing.set_start_method("spawn")
import circdem
print("started")
print(len(circdem.analyse("counts.csv", "samples.csv", null_check=False, quiet=True, workers=2)))
print(len(circdem.benchmark("config.yaml", "out", quiet=True, workers=2)))
again = threading.Thread(target=lambda: print(len(circdem.benchmark("more.yaml", "out", quiet=True))))
again.start()
again.join()
"""


@pytest.mark.containers
def test_a_script_without_a_main_guard_works_under_spawn(tmp_path):
    settings = {"methods": ["circdem-eb", "voom-dt"], "skip_unavailable": True, "kinds": "signal"}
    write_config(tmp_path, **settings, samples_per_group=[4, "as_given"]).rename(tmp_path / "more.yaml")
    write_config(tmp_path, **settings)
    (tmp_path / "script.py").write_text(UNGUARDED)
    finished = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert finished.stdout.split() == ["started", "1", "3", "6"], finished.stderr


def test_more_samples_and_more_depth_find_more(tmp_path, capsys):
    write_small_study(tmp_path)
    grid = {"sizes": "4,12", "depths": "1,3", "simulations": 3}
    table = circdem.power(tmp_path / "counts.csv", tmp_path / "samples.csv", outdir=tmp_path / "out", **grid)
    assert list(table)[:6] == ["samples_per_group", "depth", "recall", "recall_se", "fdr", "fdr_se"]
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out" / "power.csv"), table, check_dtype=False)
    recall = table.set_index(["samples_per_group", "depth"])["recall"]
    assert recall[4, 1] < recall[12, 1] < recall[12, 3]
    assert "12 per group at today's depth" in capsys.readouterr().out


def test_qc_takes_a_sheet_whose_design_cannot_be_fitted(tmp_path):
    folder = shared_path("data", "wound_course")
    table = circdem.qc(folder / "counts.csv.gz", folder / "samples.csv", outdir=tmp_path, quiet=True)
    written = pd.read_csv(tmp_path / "samples.csv")
    assert {"sample_id", "reads", "detected", "flags"} <= set(written)
    assert "Skin4" in set(table.loc[table["flags"] != "", "sample_id"])


def test_running_out_of_memory_gives_a_message(monkeypatch):
    monkeypatch.setattr(cli, "app", lambda: np.empty(2**48))
    with pytest.raises(SystemExit, match="Error: There is not enough memory"):
        cli.main()
