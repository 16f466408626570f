import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from circdem.core.limits import Limits
from circdem.errors import InputError
from circdem.execution.settings import SlurmSettings
from circdem.execution.shards import JobDescription, Shard, plan_shards
from circdem.methods.catalogue import load_catalogue
from circdem.store.jobs import Job, runnable

PROBE = Path(__file__).parents[1] / "containers" / "probe"
CATALOGUE = load_catalogue([PROBE])


def jobs_of(methods, matrices, catalogue=CATALOGUE):
    def job(name, matrix):
        method = catalogue[name]
        weights = job(method.weights, matrix) if method.weights else None
        tool = catalogue.tool_of(method)
        return Job(method, tool, str(matrix), (100, 6), matrix, ("subject",), weights, "sha256:pinned")

    return runnable(job(name, matrix) for matrix in range(matrices) for name in methods)


@given(st.integers(1, 30), st.floats(0, 900), st.floats(0.01, 60), st.integers(1, 50))
def test_shards_are_disjoint_complete_and_self_contained(matrices, seconds, minutes, most):
    jobs = jobs_of(["random", "weighted", "waits"], matrices)
    settings = SlurmSettings(shard_minutes=minutes, time_minutes=100_000)
    shards = plan_shards(jobs, lambda _job: seconds, settings, most)
    assert 1 <= len(shards) <= most
    assert sorted(job.key for shard in shards for job in shard) == sorted(job.key for job in jobs)
    for shard in shards:
        assert {job.weights.key for job in shard if job.weights} <= {job.key for job in shard}


@pytest.mark.parametrize(
    ("settings", "sizes"),
    [(SlurmSettings(), [30, 30, 30, 10]), (SlurmSettings(time_minutes=60), [20] * 5)],
    ids=["half an hour", "a third of the time limit"],
)
def test_runs_of_nearly_a_minute_fill_a_shard_to(settings, sizes):
    assert list(map(len, plan_shards(jobs_of(["random"], 100), lambda _job: 59, settings, 1001))) == sizes


def test_a_shard_starts_few_containers():
    shards = plan_shards(jobs_of(["random", "waits"], 60), lambda _job: 59, SlurmSettings(), 1001)
    assert [len({job.tool for job in shard}) for shard in shards] == [1, 1, 1, 1]


def test_too_small_an_array_is_refused_with_a_time_that_is_enough():
    jobs = jobs_of(["random"], 100)
    with pytest.raises(InputError, match="allows 2 elements") as refusal:
        plan_shards(jobs, lambda _job: 59, SlurmSettings(time_minutes=60), 2)
    minutes = int(re.search(r"--slurm-minutes (\d+)", str(refusal.value))[1])
    assert 150 <= minutes <= 170
    assert len(plan_shards(jobs, lambda _job: 59, SlurmSettings(time_minutes=minutes), 2)) == 2


@pytest.mark.parametrize("file", ["adapter.R", "methods.yaml"])
def test_a_shard_gives_its_jobs_back_until_their_tool_changes(tmp_path, file):
    tool = shutil.copytree(PROBE, tmp_path / "probe")
    jobs = jobs_of(["weighted"], 2, load_catalogue([tool]))
    descriptions = list(map(JobDescription.of, jobs))
    shard = Shard(store=tmp_path, runtime="docker", limits=Limits(), tools=[tool], descriptions=descriptions)
    shard = Shard.model_validate_json(shard.model_dump_json())
    assert [job.key for job in shard.jobs()] == [job.key for job in jobs]
    (tool / file).write_text((tool / file).read_text().replace("behaviour", "manner"))
    with pytest.raises(InputError, match="has changed since"):
        shard.jobs()
