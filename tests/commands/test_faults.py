"""Faults of the machinery in mid-run: no container lives on, nothing wrong is stored, and the run resumes."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import docker
import pandas as pd
import pytest

from circdem.methods.catalogue import read_tools
from circdem.methods.recipes import recipe_of
from containers.docker_launcher import FOLDER_LABEL
from tests.support.commands import (
    FAULTY_TOOL,
    assert_one_error,
    start,
    stored_results,
    wait_until,
    write_config,
)
from tests.support.scoring import scores_of

pytestmark = [pytest.mark.containers, pytest.mark.xdist_group("faults")]
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")

# Of a second each, so that two workers still have several to go when the first is stored.
JOBS = 12


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    return write_config(folder, tools=str(FAULTY_TOOL), methods=["dawdles"], replicates=JOBS // 2)


@pytest.fixture(scope="module")
def undisturbed(config):
    return scores_of(config, config.parent / "undisturbed")


def containers_on(outdir):
    listed = docker.from_env().api.containers(filters={"label": FOLDER_LABEL})
    return [found["Id"] for found in listed if found["Labels"][FOLDER_LABEL].startswith(str(outdir))]


@contextmanager
def in_mid_run(config, outdir, workers=2, env=None):
    with start(
        "circdem", "benchmark", "--config", config, "--outdir", outdir, "--workers", workers, env=env
    ) as command:
        try:
            wait_until(lambda: stored_results(outdir) or command.poll() is not None, "a job has finished")
            assert command.poll() is None, command.stderr.read()
            yield command
        finally:
            with suppress(ProcessLookupError):
                os.killpg(command.pid, signal.SIGKILL)


def assert_resumes(config, outdir, undisturbed):
    wait_until(lambda: not containers_on(outdir), "no container is left", seconds=30)
    kept = stored_results(outdir)
    assert 0 < len(kept) < JOBS
    assert not list(outdir.glob("circdem-store/failures/*"))
    pd.testing.assert_frame_equal(scores_of(config, outdir), undisturbed, check_exact=True)
    assert kept.items() < stored_results(outdir).items()
    assert not list(outdir.glob("circdem-store/scratch/*"))


@pytest.mark.parametrize(
    ("send", "number", "workers"),
    [
        (os.killpg, signal.SIGINT, 2),
        (os.killpg, signal.SIGINT, 1),
        (os.kill, signal.SIGTERM, 2),
        (os.kill, signal.SIGKILL, 2),
        (os.killpg, signal.SIGKILL, 2),
    ],
    ids=["Ctrl-C", "Ctrl-C, one worker", "SIGTERM", "SIGKILL", "SIGKILL to all"],
)
def test_a_signal(config, undisturbed, tmp_path, send, number, workers):
    with in_mid_run(config, tmp_path, workers) as command:
        send(command.pid, number)
        # This returns only once the workers, too, have let go of the pipes.
        _, stderr = command.communicate(timeout=60)
    assert command.returncode != 0
    assert "Traceback" not in stderr
    assert_resumes(config, tmp_path, undisturbed)


def test_a_killed_container(config, undisturbed, tmp_path):
    with in_mid_run(config, tmp_path) as command:
        for container in containers_on(tmp_path):
            docker.from_env().api.kill(container)
        _, stderr = command.communicate(timeout=60)
    assert_one_error(command.returncode, stderr, "jobs unfinished")
    assert_resumes(config, tmp_path, undisturbed)


@pytest.fixture
def private_engine(runtime):
    """A second dockerd that holds the test's image, with a network namespace of its own."""
    if not shutil.which("dockerd"):
        pytest.skip("needs dockerd")
    recipe = recipe_of(*read_tools(FAULTY_TOOL))
    runtime.provide(recipe)
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="engine-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / "daemon.json").write_text("{}")
        host = f"unix://{folder}/socket"
        places = [f"--{part}={folder / part}" for part in ("data-root", "exec-root", "pidfile")]
        separate = [
            f"--config-file={folder}/daemon.json",
            f"--containerd-namespace=test{os.getpid()}",
            "--bridge=none",
        ]
        command = ["unshare", "--net", "dockerd", f"--host={host}", *places, *separate, "--iptables=false"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as engine:
            try:
                wait_until((folder / "socket").exists, "the private engine listens", seconds=60)
                private = docker.DockerClient(base_url=host, timeout=300)
                private.images.load(docker.from_env().images.get(recipe.tag).save(named=recipe.tag))
                yield engine, host
            finally:
                engine.terminate()


def processes_mounting(folder):
    found = []
    for mounts in Path("/proc").glob("[0-9]*/mountinfo"):
        with suppress(OSError):
            found += [mounts.parent.name] if f"{folder.name}/circdem-store" in mounts.read_text() else []
    return found


@as_root
def test_a_stopped_engine(config, undisturbed, tmp_path, private_engine):
    engine, host = private_engine
    with in_mid_run(config, tmp_path, env={"DOCKER_HOST": host}) as command:
        assert processes_mounting(tmp_path)
        engine.terminate()
        _, stderr = command.communicate(timeout=60)
    assert_one_error(command.returncode, stderr)
    wait_until(lambda: not processes_mounting(tmp_path), "the container's processes are gone", seconds=30)
    assert_resumes(config, tmp_path, undisturbed)


@pytest.fixture
def small_disk(tmp_path):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", tmp_path], check=True)
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


@as_root
def test_a_full_disk(config, undisturbed, small_disk):
    outdir = small_disk / "out"
    with in_mid_run(config, outdir) as command, (small_disk / "filler").open("wb", buffering=0) as filler:
        while command.poll() is None:
            with suppress(OSError):
                while True:
                    filler.write(bytes(4096))
            with suppress(subprocess.TimeoutExpired):
                command.wait(timeout=0.02)
        _, stderr = command.communicate()
    assert_one_error(command.returncode, stderr, "The disk is full")
    (small_disk / "filler").unlink()
    assert_resumes(config, outdir, undisturbed)


def test_two_runs_on_one_folder(config, undisturbed, tmp_path):
    commands = [start("circdem", "benchmark", "--config", config, "--outdir", tmp_path) for _ in range(2)]
    for command in commands:
        _, stderr = command.communicate(timeout=600)
        assert command.returncode == 0, stderr
    pd.testing.assert_series_equal(
        pd.read_csv(tmp_path / "runs.csv")["auprc"], undisturbed["auprc"], rtol=1e-14
    )
    assert len(stored_results(tmp_path)) == JOBS
