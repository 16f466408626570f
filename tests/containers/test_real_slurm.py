"""A real one-node Slurm, with Apptainer, as an ordinary user."""

import json
import os
import signal
from contextlib import contextmanager

import pandas as pd
import pytest

from tests.containers.accounts import finished
from tests.support.commands import assert_one_error, stored_results, wait_until

pytestmark = [pytest.mark.runtimes, pytest.mark.containers, pytest.mark.xdist_group("runtimes")]

RUNS = 12
# Under this limit, the probe's `weighted` runs until it is cancelled.
STALLING = "--time-limit", "777"


@pytest.fixture
def benchmark(with_slurm, grid):
    options = "--config", grid, "--runtime", "apptainer", "--slurm"
    return lambda outdir, *more: with_slurm.circdem("benchmark", *options, "--outdir", outdir, *more)


@pytest.fixture
def closed_partition(with_slurm, laptop):
    """Within the block, Slurm takes arrays but starts nothing."""
    administrator = laptop.using(SLURM_CONF=with_slurm.environment["SLURM_CONF"])

    @contextmanager
    def closed():
        administrator.output("scontrol", "update", "PartitionName=main", "State=DOWN")
        try:
            yield
        finally:
            administrator.output("scontrol", "update", "PartitionName=main", "State=UP")

    return closed


def queued(account, columns="%F"):
    return set(account.output("squeue", "--noheader", f"--format={columns}").split())


def stalled_runs(outdir):
    # Unlike glob, walk bears with folders that vanish meanwhile.
    return sum("stalled" in files for _, _, files in os.walk(outdir / "circdem-store" / "scratch"))


def read_until(process, text):
    lines = []
    for line in process.stderr:
        lines.append(line)
        if text in line:
            return
    pytest.fail(f"The command ended without saying {text!r}:\n{''.join(lines)}")


def test_a_cancelled_element_and_a_lost_login_shell_change_no_score(
    with_slurm, benchmark, closed_partition, docker_scores, read_scores
):
    user = with_slurm
    outdir = user.folder("""it's "100%a" %j, $HOME: \\n""")
    arrays = outdir / "circdem-store" / "slurm"

    with user.started(*benchmark(outdir, *STALLING)) as command:
        read_until(command, "(runs: 12, elements: 3)")
        (array,), (first,) = queued(user), arrays.glob("*/")
        wait_until(lambda: stalled_runs(outdir) == 2, "two elements have stored their weights")
        user.output("scancel", f"{array}_0", f"{array}_1")
        done = finished(command)
    log = str(first / "0.log")
    assert_one_error(done.returncode, done.stderr, "Element 0 was cancelled", log, "2 of 3 elements")
    kept = stored_results(outdir)
    assert len(kept) == RUNS - 4, "all but the runs of `weighted`"
    assert not list(outdir.glob("circdem-store/failures/*")), "a cancelled run is no failure of its method"
    assert not list(outdir.glob("circdem-store/scratch/*"))

    with closed_partition():
        with user.started(*benchmark(outdir)) as command:
            read_until(command, "Submitted Slurm array")
            os.killpg(command.pid, signal.SIGHUP)
            command.wait()
        (array,) = queued(user)
        # Held, so that it is still in the queue when the next command looks.
        user.output("scontrol", "hold", array)
    with user.started(*benchmark(outdir)) as command:
        read_until(command, f"Waiting for Slurm array {array}")
        user.output("scontrol", "release", array)
        done = finished(command)
    assert done.returncode == 0, done.stderr

    (second,) = set(arrays.glob("*/")) - {first}
    resubmitted = [
        job for file in second.glob("*.json") for job in json.loads(file.read_text())["descriptions"]
    ]
    assert {f"{job['key']}.parquet" for job in resubmitted} == stored_results(outdir).keys() - kept.keys()
    assert kept.items() <= stored_results(outdir).items()
    pd.testing.assert_frame_equal(read_scores(outdir), docker_scores)


def test_advice_through_slurm_is_that_of_docker(with_slurm, laptop, grid, site):
    inputs = "--counts", grid.with_name("counts.csv"), "--samples", grid.with_name("samples.csv")

    def advise(account, *options):
        outdir = account.folder("advice")
        race = "--tools", site / "probe", "--methods", "linear", "--outdir", outdir
        account.output(*account.circdem("advise", *inputs, *race, *options))
        return outdir

    local = advise(laptop, "--runtime", "docker")
    cluster = advise(with_slurm, "--runtime", "apptainer", "--slurm")
    assert json.loads((cluster / "advice.json").read_text())["method"] == "linear"
    for name in ("advice.json", "results.csv"):
        assert (cluster / name).read_text() == (local / name).read_text()
    shards = (json.loads(file.read_text()) for file in cluster.glob("circdem-store/slurm/*/*.json"))
    submitted = {f"{job['key']}.parquet" for shard in shards for job in shard["descriptions"]}
    assert submitted == stored_results(cluster).keys()


def test_settings_reach_slurm_and_ctrl_c_cancels_the_array(with_slurm, benchmark, closed_partition):
    options = "--partition", "main", "--account", "lab", "--slurm-minutes", "50", "--memory-limit", "1000"
    # As a user's profile may set it; it must not hide the array from circdem.
    user = with_slurm.using(SQUEUE_PARTITION="another")
    with closed_partition(), user.started(*benchmark(user.folder("interrupted"), *options)) as command:
        read_until(command, "for the reason PartitionDown")
        assert queued(with_slurm, "%P,%a,%l,%m") == {"main,lab,50:00,3048M"}
        os.killpg(command.pid, signal.SIGINT)
        done = finished(command)
        assert not queued(with_slurm)
    assert done.returncode != 0
    assert "Cancelled the Slurm array" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_refusal_by_sbatch_is_one_message(with_slurm, benchmark):
    outdir = with_slurm.folder("refused")
    done = with_slurm.run(*benchmark(outdir, "--partition", "absent"))
    assert_one_error(done.returncode, done.stderr, "Slurm refused the array", "invalid partition", "absent")
    assert not list(outdir.glob("circdem-store/slurm/*/"))
