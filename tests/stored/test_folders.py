"""Today's commands open the folders of release 0.1.0. Only the command line is used, as by their owners."""

import shlex

import pandas as pd
import pytest

from tests.stored.folders import COMMANDS, unpack
from tests.support.commands import assert_one_error, run, succeed, without_usage

pytestmark = [pytest.mark.containers, pytest.mark.xdist_group("stored-folders")]


def states(paths):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths if path.is_file()}


def matrix_files(out):
    return set(out.glob("circdem-store/matrices/*/*"))


def run_again(name, out, *options):
    """Repeat the command, and check that it rewrites no stored matrix, no input and no file of the user's."""
    own_files = [out / "notes.txt", out / "figures" / "edited.png"]
    for path in own_files:
        path.write_text("mine")
    assert matrix_files(out)
    before = states([*own_files, *matrix_files(out), *out.parent.iterdir()])
    succeed("circdem", *shlex.split(COMMANDS[name]), *options, cwd=out.parent)
    assert states(before) == before


def assert_same_columns(new, old):
    """Columns may have been added since."""
    pd.testing.assert_frame_equal(new[old.columns], old, rtol=1e-6, atol=1e-12)


def read_runs(out):
    order = ["simulator", "kind", "replicate", "method", "alpha"]
    return without_usage(pd.read_csv(out / "runs.csv")).sort_values(order, ignore_index=True)


@pytest.mark.parametrize(
    ("name", "methods"), [("analyse", ["voom-dt", "voom-qn"]), ("analyse-paired", ["voom-dt"])]
)
def test_analyse_gives_the_same_tables(tmp_path, name, methods):
    out = unpack(name, tmp_path)
    tables = {method: pd.read_csv(out / f"{method}.csv") for method in methods}
    report = (out / "report.html").read_bytes()
    run_again(name, out)
    assert (out / "report.html").read_bytes() != report
    for method, table in tables.items():
        assert_same_columns(pd.read_csv(out / f"{method}.csv"), table)


def test_benchmark_gives_the_same_scores_from_the_stored_matrices(tmp_path):
    out = unpack("benchmark", tmp_path)
    runs, matrices, report = read_runs(out), matrix_files(out), (out / "report.html").read_bytes()
    run_again("benchmark", out)
    assert (out / "report.html").read_bytes() != report
    assert matrix_files(out) == matrices
    assert_same_columns(read_runs(out), runs)


def test_advise_plans_in_its_folder_and_changes_nothing(tmp_path):
    out = unpack("advise", tmp_path)
    before = states(out.rglob("*"))
    run_again("advise", out, "--dry-run")
    assert states(before) == before


def test_a_manifest_repeats_or_names_the_release_that_it_needs(tmp_path):
    out = unpack("benchmark", tmp_path)
    finished = run("circdem", "benchmark", "--config", out / "manifest.json", "--outdir", tmp_path / "again")
    if finished.returncode == 0:
        assert_same_columns(read_runs(tmp_path / "again"), read_runs(out))
    else:
        assert_one_error(finished.returncode, finished.stderr, "0.1.0")
        assert not (tmp_path / "again" / "runs.csv").exists()
