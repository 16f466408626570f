"""The time left, on a clock that the test sets, and the lines that a log file gets."""

import re

import pandas as pd
import pytest

from circdem.core.limits import Limits
from circdem.core.outcome import Outcome, Status
from circdem.execution import progress
from circdem.execution.batches import startup_seconds
from circdem.execution.estimates import CostModel
from circdem.execution.progress import Channel, Monitor
from circdem.execution.shards import HANDLING_SECONDS
from circdem.execution.tally import Tally
from circdem.store.store import Store
from tests.support.commands import wait_until, write_config
from tests.support.scoring import plan_of


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    """Twenty of a slow method, then twenty of a quick one."""
    config = write_config(tmp_path_factory.mktemp("grid"), methods=["deseq2", "voom-dt"], replicates=10)
    return sorted(plan_of(config).jobs, key=lambda job: job.method.id)


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


def tally_of(store):
    return Tally(lambda jobs: [job for job in jobs if not store.has_result(job)], store)


def finish(store, job, seconds):
    store.write_outcome(job, Outcome(Status.OK, pd.DataFrame({"pvalue": [1.0]}), seconds), Limits())


def test_a_method_that_has_not_run_is_costed_at_the_speed_of_those_that_have(jobs, store):
    assert CostModel(store, jobs, guess_speed=True)(jobs[-1]) == jobs[-1].declared_seconds
    finish(store, jobs[0], jobs[0].declared_seconds / 4)
    assert CostModel(store, jobs, guess_speed=True)(jobs[-1]) == pytest.approx(jobs[-1].declared_seconds / 4)
    assert CostModel(store, jobs)(jobs[-1]) == jobs[-1].declared_seconds


@pytest.mark.parametrize("speed", [0.2, 1, 5])
def test_the_time_left_is_right_on_a_machine_of_any_speed(jobs, store, speed):
    tally, now, promised = tally_of(store), 600.0, []
    tally.expect(jobs)
    assert tally.count(now) == (0, 40, None)
    for number, job in enumerate(jobs):
        now += startup_seconds(job.tool) / speed * (number % 20 == 0)
        now += job.declared_seconds / speed + HANDLING_SECONDS
        finish(store, job, job.declared_seconds / speed)
        done, total, left = tally.count(now)
        assert (done, total) == (number + 1, 40)
        promised += [now + left] if left is not None else []
    assert promised == pytest.approx([now] * 38)


def test_finished_rounds_stay_counted_and_a_changed_outlook_replaces_the_rest(jobs, store):
    tally = tally_of(store)
    tally.expect(jobs[:30])
    for job in jobs[:5]:
        finish(store, job, 1)
    tally.expect(jobs[33:])
    assert tally.count(0)[:2] == (5, 12)


def test_a_log_gets_lines_although_each_round_is_short(jobs, store, monkeypatch, capsys):
    monkeypatch.setattr(progress, "LOG_EVERY_SECONDS", 0)
    monitor, left, printed = Monitor(Channel(), tally_of(store), quiet=False), list(jobs), []

    def one_more_round():
        monitor.expect("Round", left, "if it wins")
        with monitor:
            if len(left) > 1:
                finish(store, left.pop(), 1)
        printed.append(capsys.readouterr().err)
        return re.search(r"^Round: \d+ of 40 runs done, about \d+ s left if it wins$", "".join(printed), re.M)

    with monitor:
        wait_until(one_more_round, "a line gives the time left", seconds=60)
    assert "\x1b" not in "".join(printed)
