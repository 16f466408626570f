"""One race on real containers, which every test here shares, replays or copies."""

import json
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pandas as pd
import pytest
from typer.testing import CliRunner

import circdem
from circdem.cli import app
from circdem.commands.session import Session
from circdem.core.outcome import Outcome, Status
from tests.support.browser import open_in_chromium
from tests.support.shared import REPOSITORY

pytestmark = [pytest.mark.containers, pytest.mark.xdist_group("advise")]

EXAMPLE = REPOSITORY / "configs" / "example"
# On overdispersed counts circmeta's Poisson tests find most, and break the FDR.
METHODS = "circmeta-lc,circmeta-dt,edger-qft,voom-dt,voom-sp,voom-qn"
CASE = "<b>$case$"


def advise(inputs, outdir, *options, methods=METHODS):
    files = ["--counts", inputs / "counts.csv", "--samples", inputs / "samples.csv", "--outdir", outdir]
    arguments = ["advise", *map(str, files), "--methods", methods, "--workers", "1", *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def written(folder, pattern="*"):
    return {path: path.stat().st_mtime_ns for path in folder.rglob(pattern) if path.is_file()}


def advice_in(folder):
    return json.loads((folder / "advice.json").read_text())


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Interrupted in the fourth round, then resumed."""
    inputs = tmp_path_factory.mktemp("advise")
    samples = pd.read_csv(EXAMPLE / "samples.csv").groupby("condition").head(10).replace({"case": CASE})
    counts = pd.read_csv(EXAMPLE / "counts.csv.gz", index_col=0)[samples["sample_id"]]
    counts = counts[(counts > 0).sum(axis=1) >= 14]
    counts.to_csv(inputs / "counts.csv")
    samples.to_csv(inputs / "samples.csv", index=False)
    score, outdir = Session.score, inputs / "out"

    def interrupted(session, title, *rest):
        if title.startswith("Round 4"):
            raise KeyboardInterrupt
        return score(session, title, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Session, "score", interrupted)
        assert advise(inputs, outdir).exit_code != 0
    assert not (outdir / "advice.json").exists()
    kept = written(outdir / "circdem-store" / "results")
    result = advise(inputs, outdir)
    return SimpleNamespace(
        inputs=inputs, counts=counts, samples=samples, outdir=outdir, kept=kept, result=result
    )


@pytest.fixture
def copy(run, tmp_path):
    return shutil.copytree(run.outdir, tmp_path / "out")


def test_it_advises_the_method_that_holds_the_fdr_over_those_that_find_more(run):
    advice = advice_in(run.outdir)
    standings = pd.DataFrame(advice["standings"]).set_index("method")
    assert run.result.exit_code == 0
    assert standings.loc[["circmeta-lc", "circmeta-dt"], "verdict"].tolist() == ["exceeds"] * 2
    recall = (
        pd.read_csv(run.outdir / "runs.csv").query("round == 'First look'").groupby("method")["tpr"].mean()
    )
    assert recall["circmeta-lc"] > recall[advice["method"]]
    assert {row["verdict"] for row in advice["evidence"]} <= {"holds", "appears to hold"}
    assert len(run.result.stdout.splitlines()) <= 10
    assert "over the reference control" in run.result.output


def test_the_evidence_is_that_of_runs_csv(run):
    advice, runs = advice_in(run.outdir), pd.read_csv(run.outdir / "runs.csv")
    runs = runs[runs["method"] == advice["method"]].groupby("simulator")
    assert [row["simulator"] for row in advice["evidence"]] == ["thinning", "negbin", "one-sided"]
    for row in advice["evidence"]:
        own = runs.get_group(row["simulator"])
        assert [row["fdr"], row["recall"]] == pytest.approx([own["fdp"].mean(), own["tpr"].mean()])
        for name in ("recall_by_effect", "recall_by_count"):
            found = sum(part["found"] for part in advice[name] if part["simulator"] == row["simulator"])
            assert found == round((own["tpr"] * own["changed"]).sum())


def test_recall_grows_with_the_groups(run):
    power = {row["samples_per_group"]: row["recall"] for row in advice_in(run.outdir)["power"]}
    assert list(power) == ["3", "5", "10", "15", "20"]
    assert power["3"] < power["10"] < power["20"]


def test_the_methods_paragraph_gives_versions_and_citations(run):
    pins = (REPOSITORY / "dem_images" / "edger" / "packages.txt").read_text().split()
    paragraph = (run.outdir / "methods.txt").read_text()
    assert f"edgeR {pins[pins.index('r-bioc-edger') + 1]}" in paragraph
    assert "Gerard" in paragraph
    for row in advice_in(run.outdir)["evidence"]:
        assert f"{row['fdr']:.3f} ({row['fdr_high']:.3f}) under {row['simulator']}" in paragraph


def test_resuming_keeps_finished_runs_and_a_second_run_rewrites_nothing(run):
    before = written(run.outdir)
    assert len(run.kept) > 6 * 3
    assert run.kept.items() <= before.items()
    assert advise(run.inputs, run.outdir).stdout == run.result.stdout
    assert written(run.outdir) == before


def test_a_dry_run_writes_nothing_and_counts_no_fewer_runs(run, tmp_path):
    output = advise(run.inputs, tmp_path / "new", "--dry-run").output
    estimated = int(output.split("Runs: ")[1].split(", ")[0].replace(",", ""))
    assert estimated >= len(written(run.outdir / "circdem-store/results"))
    assert not (tmp_path / "new").exists()


def test_without_an_adequate_method_there_are_no_results(run, copy):
    result = advise(run.inputs, copy, methods="circmeta-lc")
    assert (advice_in(copy)["method"], advice_in(copy)["conclusion"]) == (None, "no_fdr_control")
    assert "No method is adequate" in result.output
    assert not (copy / "results.csv").exists()
    assert not (copy / "methods.txt").exists()


def test_a_failure_on_the_real_counts_is_reported_and_nothing_is_substituted(run, copy, monkeypatch):
    method, ordinary = advice_in(copy)["method"], Session.run

    def failing(*arguments):
        return dict.fromkeys(ordinary(*arguments), Outcome(Status.ERROR, message="singular\nfit"))

    monkeypatch.setattr(Session, "run", failing)
    with pytest.raises(circdem.CircdemError, match=f"{method} failed on your counts.*singular fit"):
        circdem.advise(run.inputs / "counts.csv", run.inputs / "samples.csv", methods=METHODS, outdir=copy)
    assert (advice_in(copy)["method"], advice_in(copy)["analysis"]["status"]) == (method, "error")
    assert not (copy / "results.csv").exists()


def test_python_on_data_frames_gives_the_commands_advice_and_table(run, copy):
    advice = circdem.advise(run.counts, run.samples, methods=METHODS.split(","), outdir=copy, workers=1)
    assert advice.evidence["finalists"] == advice_in(run.outdir)["finalists"]
    table = circdem.analyse(run.counts, run.samples, advice.method, null_check=False)[advice.method]
    pd.testing.assert_frame_equal(advice.results, table)
    pd.testing.assert_frame_equal(pd.read_csv(run.outdir / "results.csv"), table)


def test_python_reports_a_method_without_a_result(run):
    sheet = run.samples.drop(columns="library_size")
    with pytest.raises(circdem.CircdemError, match="edger-libsize gave no result"):
        circdem.analyse(run.counts, sheet, "edger-libsize", workers=1)
    with pytest.warns(UserWarning, match="edger-libsize gave no result"):
        assert list(circdem.analyse(run.counts, sheet, "edger-libsize,circmeta-lc", workers=1)) == [
            "circmeta-lc"
        ]


def test_importing_circdem_loads_neither_luigi_nor_docker():
    code = "import sys, circdem.api; assert not {'luigi', 'docker'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_report_opens_offline_and_keeps_names_as_text(run):
    with open_in_chromium(run.outdir / "report.html") as visit:
        text = visit.page.inner_text("main")
        assert (visit.errors, visit.requests) == ([], [])
        assert visit.page.locator("figure img").count() >= 4
    assert f"Advice: {advice_in(run.outdir)['method']}" in text
    assert f"log2fc is {CASE} (10 samples)" in text
