"""A method's failure is a result: recorded, counted, shown, and harmless to other jobs."""

import pandas as pd
import pytest

from tests.support.commands import FAULTY_TOOL, stored_results, succeed, write_config
from tests.support.scoring import scores_of

pytestmark = [pytest.mark.containers, pytest.mark.xdist_group("failing-methods")]

FAILURES = {
    "raises": "error",
    "hangs": "timeout",
    "segfaults": "error",
    "hoards": "out_of_memory",
    "misnames": "error",
}


def config_for(folder, methods, **limits):
    return write_config(
        folder, tools=str(FAULTY_TOOL), methods=methods, kinds="signal", replicates=1, limits=limits
    )


def test_five_kinds_of_failure_are_recorded_and_harm_no_other_job(tmp_path):
    config = config_for(tmp_path, [*FAILURES, "works"], seconds=10, memory_mb=300)
    succeed("circdem", "benchmark", "--config", config, "--outdir", tmp_path / "out")

    runs = pd.read_csv(tmp_path / "out" / "runs.csv").query("alpha == 0.05").set_index("method")
    assert runs["status"].to_dict() == FAILURES | {"works": "ok"}
    assert runs.loc[list(FAILURES), "auprc"].isna().all()
    summary = pd.read_csv(tmp_path / "out" / "summary.csv").query("alpha == 0.05").set_index("method")
    assert summary["failed"].to_dict() == dict.fromkeys(FAILURES, 1) | {"works": 0}
    assert "a deliberate &lt;b&gt;error&lt;/b&gt;" in (tmp_path / "out" / "report.html").read_text()

    alone = scores_of(config_for(tmp_path, ["works"]), tmp_path / "alone")
    assert runs.loc["works", "auprc"] == pytest.approx(alone["auprc"].iloc[0], rel=1e-15)


def failure_times(outdir):
    return {path.name: path.stat().st_mtime_ns for path in (outdir / "circdem-store" / "failures").iterdir()}


def test_a_failure_is_retried_only_on_request(tmp_path):
    config, out = config_for(tmp_path, ["raises", "works"]), tmp_path / "out"
    scores_of(config, out)
    failures, results = failure_times(out), stored_results(out)
    scores_of(config, out)
    assert failure_times(out) == failures
    scores_of(config, out, retry_failed=True)
    assert failure_times(out).keys() == failures.keys()
    assert failure_times(out) != failures
    assert stored_results(out) == results


def test_a_raised_limit_retries_what_hit_it_and_nothing_else(tmp_path):
    def statuses(**limits):
        runs = scores_of(config_for(tmp_path, ["dawdles", "hoards"], **limits), tmp_path / "out")
        return runs.groupby("method")[["status", "message"]].first().to_dict("index")

    hoarded = {"status": "out_of_memory", "message": "Used more than 200 MB of memory."}
    hurried = scores_of(config_for(tmp_path, ["dawdles"], seconds=0.3), tmp_path / "out")
    assert set(hurried["status"]) == {"timeout"}
    assert statuses(seconds=60, memory_mb=200) == {
        "dawdles": {"status": "ok", "message": ""},
        "hoards": hoarded,
    }
    failures = failure_times(tmp_path / "out")
    statuses(seconds=120, memory_mb=200)
    assert failure_times(tmp_path / "out") == failures
    assert "300 MB" in statuses(memory_mb=300)["hoards"]["message"]
