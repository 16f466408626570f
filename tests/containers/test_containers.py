"""Docker, Podman and Apptainer, each with its real engine."""

import json
import os
import signal
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

from tests.containers.accounts import program
from tests.support.commands import assert_one_error, wait_until

pytestmark = [pytest.mark.runtimes, pytest.mark.containers, pytest.mark.xdist_group("runtimes")]

ALL = ["docker", "podman", "apptainer"]
AWKWARD = """a "b", it's 5%a $(c) `d`"""


def processes_mounting(folder):
    """Ids and names of the processes that see a part of `folder` as a mount: those of its containers."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"{folder.name}/batch-" in (process / "mountinfo").read_text():
                found[int(process.name)] = (process / "comm").read_text().strip()
    return found


def call(account, site, name, method, scratch):
    return account.python, "-P", site / "caller.py", name, site / "probe", method, scratch


def assert_confined(account, site, name, scratch):
    home = account.environment["HOME"]
    tempted = account.using(SECRET="1", APPTAINERENV_SECRET_TOO="1", APPTAINER_BIND=f"{home}:/mnt")
    seen = json.loads(tempted.output(*call(account, site, name, "inspects", scratch)))
    assert seen["secrets"] == []
    assert seen["home_is_mounted"] == [False]
    assert seen["routes"] == [0]
    assert not [interface for interface in seen["interfaces"] if interface.startswith(("eth", "en", "wl"))]
    assert seen["writable"] == ["/out"]
    assert seen["temporary_bytes"] == [80e6]
    assert int(seen["capabilities"][0], 16) == 0
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("name", ALL)
def test_a_container_sees_nothing_of_its_host(name, site, request):
    account = request.getfixturevalue(f"with_{name}")
    assert_confined(account, site, name, account.folder(f"{name} {AWKWARD}"))


def test_apptainer_mounts_the_sif_where_it_can(site, laptop, with_apptainer):
    program("squashfuse")
    if not os.access("/dev/fuse", os.W_OK):
        pytest.skip("needs /dev/fuse")
    cache = laptop.folder("sif-cache") / "apptainer"
    cache.mkdir()
    for pattern in ("*.sif", "*.id"):
        for file in Path(with_apptainer.environment["CIRCDEM_CACHE"], "apptainer").glob(pattern):
            (cache / file.name).symlink_to(file)
    account = laptop.using(CIRCDEM_CACHE=cache.parent, HOME=laptop.folder("user-home"))
    assert_confined(account, site, "apptainer", laptop.folder("mounted"))
    assert not [path for path in cache.iterdir() if path.is_dir()]


@pytest.mark.parametrize("name", ALL)
def test_a_container_ends_when_its_caller_is_killed(name, site, request):
    account = request.getfixturevalue(f"with_{name}")
    scratch = account.folder(f"killed-{name}-{site.name}")
    with account.started(*call(account, site, name, "waits", scratch)) as caller:

        def method_runs():
            assert caller.poll() is None, caller.stderr.read()
            return list(processes_mounting(scratch).values()).count("R") == 2

        wait_until(method_runs, "the runner has forked the method")
        assert caller.pid not in map(os.getpgid, processes_mounting(scratch)), "Ctrl-C would reach the method"
        os.killpg(caller.pid, signal.SIGKILL)
        wait_until(lambda: not processes_mounting(scratch), "the container has ended", seconds=60)


@pytest.mark.parametrize("name", ["podman", "apptainer"])
def test_scores_equal_dockers(name, grid, exported, docker_scores, read_scores, request):
    account = request.getfixturevalue(f"with_{name}")
    outdir = account.folder(f"{name}: scores")
    done = account.run(*account.circdem("benchmark", "--config", grid, "--outdir", outdir, "--runtime", name))
    assert done.returncode == 0, done.stderr
    assert f"Containers: {name.title()} " in done.stderr
    pd.testing.assert_frame_equal(read_scores(outdir), docker_scores)
    locked = json.loads((exported / "images.lock.json").read_text())["images"]
    used = json.loads((outdir / "manifest.json").read_text())["images"]
    assert {tool: used[tool]["id"] for tool in used} == {tool: locked[tool]["id"] for tool in locked}


def test_a_lock_refuses_any_other_image(laptop, grid, exported):
    lock = json.loads((exported / "images.lock.json").read_text())
    lock["images"]["random"]["id"] = lock["images"]["probe"]["id"]
    folder = laptop.folder("other-lock")
    (folder / "lock.json").write_text(json.dumps(lock))
    options = "--outdir", folder / "out", "--images-lock", folder / "lock.json", "--runtime", "docker"
    done = laptop.run(*laptop.circdem("benchmark", "--config", grid, *options))
    assert_one_error(done.returncode, done.stderr, "The image for random is", "but the lock pins")
    assert not (folder / "out" / "circdem-store" / "results").exists()
