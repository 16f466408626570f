"""Workers that are kept between rounds, as real processes and containers."""

import psutil
import pytest

from circdem.commands.benchmark_plan import read_plan
from circdem.commands.session import Session
from circdem.execution.settings import RunOptions
from circdem.store.output_folder import OutputFolder
from tests.containers.tools import write_tool
from tests.support.commands import wait_until, without_usage, write_config
from tests.support.scoring import scores_of

# Its fold change is the id of the runner that forked the job.
ADAPTER = """import os
import pandas as pd

def run_method(counts, samples, parameters, weights):
    return pd.DataFrame({"pvalue": 1, "padj": 1, "log2fc": os.getppid()}, counts.index)
"""


def session_of(config, outdir):
    plan = read_plan(config)
    folder = OutputFolder(outdir, "benchmark")
    return plan, Session(folder, [], plan.planner, RunOptions(workers=1, quiet=True))


@pytest.fixture
def rounds(tmp_path):
    """A session, and a function that runs one new job of a tool and returns the id of its runner."""
    startups = {"slow": 30, "quick": 1, "other": 1}
    for name, seconds in startups.items():
        folder = tmp_path / "tools" / name
        write_tool(folder, {"adapter.py": ADAPTER}, {"id": name}, base="python", startup_seconds=seconds)
    config = write_config(tmp_path, methods=list(startups), tools="tools", runtime="host", replicates=4)
    plan, session = session_of(config, tmp_path / "out")
    trials = iter(plan.trials)

    def runner_of(name):
        matrix = next(trials).matrix
        trial = plan.planner.trial([plan.planner.catalogue[name]], matrix)
        session.run("Test", {}, [trial])
        features = session.store.read_simulation(matrix.key).counts.index
        return int(session.store.outcome(trial.jobs[0], features).table["log2fc"].iloc[0])

    return session, runner_of


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_last_tool_and_the_slowest_to_start_are_kept_until_the_rounds_end(rounds):
    session, runner_of = rounds
    with session.many_rounds():
        slow, quick, other = map(runner_of, ("slow", "quick", "other"))
        wait_until(lambda: has_ended(quick), "the spare runner has ended", seconds=30)
        assert (runner_of("other"), runner_of("slow")) == (other, slow)
        wait_until(lambda: has_ended(other), "the slow tool has the memory to itself", seconds=30)
    wait_until(lambda: has_ended(slow), "all runners have ended", seconds=30)
    assert not list(session.store.root.glob("scratch/*"))
    assert runner_of("slow") != runner_of("slow")


def test_a_worker_that_died_while_idle_is_replaced(rounds):
    session, runner_of = rounds
    with session.many_rounds():
        first = runner_of("quick")
        psutil.Process(first).kill()
        wait_until(lambda: has_ended(first), "the runner has ended", seconds=30)
        runner_of("other")
        assert runner_of("quick") != first


@pytest.mark.containers
@pytest.mark.parametrize("method", ["random", "circdem-eb"])
def test_a_kept_container_gives_the_results_of_a_new_one(method, tmp_path, monkeypatch):
    config = write_config(tmp_path, methods=[method], runtime="docker", kinds="signal", replicates=3)
    plan, session = session_of(config, tmp_path / "kept")
    starts, start = [], plan.planner.engine.run
    monkeypatch.setattr(plan.planner.engine, "run", lambda *given: starts.append(given) or start(*given))
    with session.many_rounds():
        for trial in reversed(plan.trials):
            session.run("Test", {}, [trial])
    assert len(starts) == 1
    kept = without_usage(session.score("Test", plan.trials)["runs"])
    assert kept.equals(scores_of(config, tmp_path / "new"))
