from collections import Counter

import pytest

from circdem.commands.benchmark_plan import read_plan
from circdem.execution.batches import plan_batches
from circdem.execution.estimates import estimate
from circdem.store.jobs import runnable
from circdem.store.store import Store
from tests.support.commands import write_config, write_small_study


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grid")
    write_small_study(folder, features=1000)
    return read_plan(
        write_config(folder, methods="paper", samples_per_group=[3, 5, 10], replicates=150),
        assume_engine=True,
    )


def test_every_job_of_a_paper_sized_grid_is_in_one_batch_of_its_tool(plan):
    assert len(plan.jobs) == 34_200
    jobs = runnable(plan.jobs)
    batches = plan_batches(jobs)
    assert len(batches) < 1000
    assert Counter(job.key for batch in batches for job in batch.jobs) == Counter(job.key for job in jobs)
    assert all(job.tool is batch.tool for batch in batches for job in batch.jobs)


def test_no_batch_is_long_enough_to_leave_other_workers_idle(plan):
    seconds = [batch.seconds for batch in plan_batches(runnable(plan.jobs))]
    assert max(seconds) < sum(seconds) / 25


def test_a_tool_that_is_slow_to_start_is_divided_only_for_workers_that_would_wait(tmp_path):
    write_small_study(tmp_path, features=1000)
    jobs = runnable(
        read_plan(write_config(tmp_path, methods="default", replicates=10), assume_engine=True).jobs
    )
    for workers in (2, 8):
        seconds = [batch.seconds for batch in plan_batches(jobs, workers)]
        assert max(seconds) < sum(seconds) / workers
    few, many = (Counter(batch.tool.name for batch in plan_batches(jobs, n))["deseq2"] for n in (2, 8))
    assert few < many


def test_weights_are_computed_once_per_matrix_and_before_their_users(plan):
    seen = set()
    for batch in plan_batches(runnable(plan.jobs)):
        assert all(job.weights.key in seen for job in batch.jobs if job.weights)
        seen |= {job.key for job in batch.jobs if job.method.produces == "weights"}
    assert len(seen) == 900


def test_an_estimate_covers_the_methods_own_cost(plan, tmp_path):
    found = estimate(plan.jobs, Store(tmp_path), plan.configuration.limits)
    own = sum(job.declared_seconds for job in runnable(plan.jobs))
    assert (found.runs, found.cached) == (34_200, 0)
    assert own < found.cpu_seconds < 1.1 * own
