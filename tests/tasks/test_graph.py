from types import SimpleNamespace

import pytest

from circdem.execution.running import Workspace
from circdem.store.jobs import Job
from circdem.store.output_folder import OutputFolder
from tasks import RunBenchmark, luigi_setup
from tasks.graph import last_task
from tests.support.commands import write_config
from tests.support.scoring import plan_of


def all_tasks(folder, **settings):
    plan, output = plan_of(write_config(folder, **settings)), OutputFolder(folder / "out", "benchmark")
    engine = SimpleNamespace(builds=True, scope="here")
    seen, waiting = set(), [last_task(plan, output, Workspace(output.store, engine, plan.configuration), 1)]
    while waiting:
        if (task := waiting.pop()) not in seen:
            seen.add(task)
            waiting += task.requires()
    return seen


def test_a_task_names_its_methods_and_scenario(tmp_path):
    tasks = all_tasks(tmp_path, methods=["voom-dt", "voom-sp"])
    (name,) = (task.name for task in tasks if task.task_family == "RunMethods")
    assert name.startswith("voom-dt, voom-sp on small, thinning, 4 per group, 8 runs")


def test_a_large_graph_never_turns_its_data_into_text(tmp_path, monkeypatch):
    """Luigi does that to task parameters, again and again, which would take hours."""
    monkeypatch.setattr(Job, "__repr__", lambda job: pytest.fail("a job was printed"))
    tasks = all_tasks(tmp_path, methods="paper", replicates=60)
    assert len({repr(task) for task in tasks}) == len(tasks) < 300


def test_making_the_task_reads_and_writes_nothing(tmp_path):
    task = RunBenchmark(config=str(tmp_path / "absent.yaml"), outdir=str(tmp_path / "out"))
    assert not list(tmp_path.iterdir())
    with pytest.raises(Exception, match=r"absent\.yaml"):
        task.requires()


def test_the_choice_of_scheduler_follows_luigid_up_and_down(monkeypatch):
    monkeypatch.setattr(luigi_setup.requests.Session, "get", lambda *_, **__: SimpleNamespace(text="paused"))
    assert luigi_setup.has_central_scheduler()

    def refuse(*_, **__):
        raise luigi_setup.requests.ConnectionError

    monkeypatch.setattr(luigi_setup.requests.Session, "get", refuse)
    assert not luigi_setup.has_central_scheduler()
