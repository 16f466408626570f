"""The benchmark as users start it, on real containers."""

import hashlib
import json
import shutil

import pandas as pd
import pytest

from tests.support.commands import (
    FAULTY_TOOL,
    assert_one_error,
    run,
    stored_results,
    succeed,
    without_usage,
    write_config,
)
from tests.support.scoring import scores_of

pytestmark = [pytest.mark.containers, pytest.mark.xdist_group("benchmark")]

LUIGI = ("luigi", "--module", "tasks", "RunBenchmark")
SETTINGS = {"methods": ["voom-dt", "edger-libsize", "random"], "samples_per_group": ["3v5"]}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a folder's name")
    config = write_config(folder, **SETTINGS)
    sheet = pd.read_csv(folder / "samples.csv")
    sheet.drop(columns="library_size").to_csv(folder / "samples.csv", index=False)
    return folder, succeed(*LUIGI, "--config", config.name, "--outdir", "out", "--workers", 2, cwd=folder)


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "copy")


def modification_times(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_the_bare_luigi_command_is_quiet_and_ends_with_the_report(finished):
    folder, command = finished
    assert command.stdout.splitlines()[-1] == f"Report: {folder / 'out' / 'report.html'}"
    assert "INFO" not in command.stderr
    assert "WARNING" not in command.stderr


def test_the_tables_have_a_row_for_each_point_of_the_grid(finished):
    runs, summary = (pd.read_csv(finished[0] / "out" / name) for name in ("runs.csv", "summary.csv"))
    coordinates = ["source", "simulator", "samples_per_group", "kind", "replicate", "method", "alpha"]
    assert list(runs.columns[:15]) == [
        *coordinates,
        "status",
        "cpu_seconds",
        "fpr",
        "fdp",
        "tpr",
        "ppv",
        "f1",
        "auprc",
    ]
    assert len(runs.drop_duplicates(coordinates)) == len(runs) == 2 * 2 * 3 * 3
    assert set(runs["samples_per_group"]) == {"3v5"}
    assert len(summary) == 3 * 3
    auprc = summary.groupby("method")["auprc"].first()
    assert auprc["voom-dt"] > auprc["random"]


def test_a_method_that_needs_library_sizes_is_not_applicable_without_them(finished):
    runs, summary = (pd.read_csv(finished[0] / "out" / name) for name in ("runs.csv", "summary.csv"))
    assert set(runs.query("method == 'edger-libsize'")["status"]) == {"not_applicable"}
    assert set(summary["failed"]) == {0}


def test_the_manifest_names_inputs_and_images(finished, runtime):
    folder, _ = finished
    manifest = json.loads((folder / "out" / "manifest.json").read_text())
    assert (
        manifest["inputs"]["small"]["counts.csv"]
        == hashlib.sha256((folder / "counts.csv").read_bytes()).hexdigest()
    )
    assert manifest["images"]["limma"]["packages"]["r-bioc-limma"] == "3.54.1"
    assert manifest["images"]["limma"]["id"].startswith("sha256:")
    assert str(folder) not in json.dumps(manifest)


@pytest.mark.parametrize("command", [LUIGI, ("circdem", "benchmark")], ids=lambda command: command[0])
def test_a_second_run_does_nothing(copy, command):
    before = modification_times(copy)
    again = succeed(*command, "--config", "config.yaml", "--outdir", "out", cwd=copy)
    assert modification_times(copy) == before
    assert again.stdout.splitlines()[-1].startswith("Report: ")


def test_a_dry_run_counts_what_is_cached_and_writes_nothing(copy):
    write_config(copy, **SETTINGS | {"methods": ["voom-dt"], "replicates": 8})
    before = modification_times(copy)
    printed = succeed(
        "circdem", "benchmark", "--config", "config.yaml", "--outdir", "out", "--dry-run", cwd=copy
    ).stdout
    assert "Runs: 16, of which 4 (25%) are cached" in printed
    assert modification_times(copy) == before


def test_a_larger_grid_runs_only_what_is_new(copy):
    before, old_runs = stored_results(copy / "out"), pd.read_csv(copy / "out" / "runs.csv")
    write_config(copy, **SETTINGS | {"methods": ["voom-dt", "voom-sp", "random"], "replicates": 3})
    succeed("circdem", "benchmark", "--config", "config.yaml", "--outdir", "out", cwd=copy)
    after, runs = stored_results(copy / "out"), pd.read_csv(copy / "out" / "runs.csv")
    assert before.items() < after.items()
    assert len(after) == 2 * 3 * 3
    same = "replicate <= 2 and method in ['voom-dt', 'random']"
    now, earlier = (
        table.query(same).drop(columns="message").reset_index(drop=True) for table in (runs, old_runs)
    )
    pd.testing.assert_frame_equal(now, earlier)


def test_one_worker_repeats_from_the_manifest_what_two_did(copy):
    succeed(
        "circdem", "benchmark", "--config", "out/manifest.json", "--outdir", "again", "--workers", 1, cwd=copy
    )
    first, second = (without_usage(pd.read_csv(copy / name / "runs.csv")) for name in ("out", "again"))
    pd.testing.assert_frame_equal(first, second, check_exact=True)


def test_a_manifest_is_not_repeated_on_changed_counts(copy):
    lines = (copy / "counts.csv").read_text().splitlines()
    (copy / "counts.csv").write_text("\n".join(lines[:-1]) + "\n")
    refused = run("circdem", "benchmark", "--config", "out/manifest.json", "--outdir", "again", cwd=copy)
    assert_one_error(refused.returncode, refused.stderr, "counts.csv has changed")


def test_a_changed_recipe_gives_fresh_scores(tmp_path):
    adapter = shutil.copytree(FAULTY_TOOL, tmp_path / "tool") / "adapter.R"
    config = write_config(tmp_path, tools="tool", methods=["works"], kinds="no_signal")
    assert scores_of(config, tmp_path / "out")["fpr"].max() < 1
    adapter.write_text(adapter.read_text().replace("2 * stats::pnorm", "0 * stats::pnorm"))
    assert scores_of(config, tmp_path / "out")["fpr"].min() == 1


@pytest.mark.parametrize("command", [LUIGI, ("circdem", "benchmark")], ids=lambda command: command[0])
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sources": [{"name": "x", "counts": "gone.csv", "samples": "samples.csv"}]}, "gone.csv"),
        ({"seeed": 1}, "Did you mean 'seed'"),
        ({"methods": ["voom-dtt"]}, "Did you mean 'voom-dt'"),
        ({}, "Docker"),
    ],
    ids=["missing file", "bad key", "unknown method", "no engine"],
)
def test_a_mistake_gives_one_message_before_any_work(tmp_path, command, settings, message):
    config = write_config(tmp_path, **settings)
    no_engine = {"DOCKER_HOST": f"unix://{tmp_path}/absent.sock"}
    refused = run(*command, "--config", config, "--outdir", "out", cwd=tmp_path, env=no_engine)
    assert_one_error(refused.returncode, refused.stderr, message)
    assert not (tmp_path / "out").exists()


def test_an_unavailable_pin_fails_the_run_and_is_named(tmp_path):
    tool = shutil.copytree(FAULTY_TOOL, tmp_path / "tool")
    (tool / "packages.txt").write_text("r-cran-statmod 0.0.1\n")
    with (tool / "Dockerfile").open("a") as dockerfile:
        dockerfile.write("COPY packages.txt /tmp/\nRUN install-pinned /tmp/packages.txt\n")
    config = write_config(tmp_path, tools="tool", methods=["works"])
    failed = run(*LUIGI, "--config", config, cwd=tmp_path)
    assert_one_error(failed.returncode, failed.stderr, "r-cran-statmod is pinned to 0.0.1")
    assert not (tmp_path / "circdem-output" / "runs.csv").exists()
