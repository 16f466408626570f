"""Images are exported from Docker once, and each other runtime imports them, as its users would."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest

from tests.containers.accounts import SEARCH_PATH, Account, ordinary_account
from tests.containers.services import podman_service, slurm_cluster
from tests.support.commands import without_usage, write_config


@pytest.fixture(scope="session")
def site():
    """A folder that every account may enter, which pytest's own are not."""
    earlier_mask = os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="circdem-", dir="/var/tmp", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        folder.chmod(0o755)
        shutil.copytree(Path(__file__).parent / "probe", folder / "probe")
        shutil.copy(Path(__file__).parent / "caller.py", folder)
        (folder / "luigi.cfg").write_text("[core]\nlocal_scheduler = true\n")
        yield folder
    os.umask(earlier_mask)


@pytest.fixture(scope="session")
def settings(site):
    return {"LUIGI_CONFIG_PATH": str(site / "luigi.cfg"), "OMP_NUM_THREADS": "1"}


@pytest.fixture(scope="session")
def laptop(site, settings):
    (site / "laptop").mkdir()
    return Account(sys.executable, os.environ | settings | {"PATH": SEARCH_PATH}, site / "laptop")


@pytest.fixture(scope="session")
def exported(site, laptop):
    folder = site / "images: 1, 'exported'"
    options = "--tools", site / "probe", "--runtime", "docker"
    laptop.output(*laptop.circdem("images", "export", folder, "random", "probe", *options))
    return folder


def _import(account, runtime, exported):
    options = "--tools", exported.parent / "probe", "--runtime", runtime
    account.output(*account.circdem("images", "import", exported, *options))
    return account


@pytest.fixture(scope="session")
def with_docker(laptop, exported):
    return laptop


@pytest.fixture(scope="session")
def with_podman(site, laptop, exported):
    (site / "podman").mkdir()
    with podman_service(site / "podman") as address:
        yield _import(laptop.using(CONTAINER_HOST=address), "podman", exported)


@pytest.fixture(scope="session")
def with_apptainer(site, settings, exported):
    return _import(ordinary_account(site, settings), "apptainer", exported)


@pytest.fixture(scope="session")
def with_slurm(site, with_apptainer):
    (site / "slurm").mkdir()
    with slurm_cluster(site / "slurm") as configuration:
        yield with_apptainer.using(SLURM_CONF=configuration)


@pytest.fixture(scope="session")
def grid(site, exported):
    """Four matrices and twelve runs. For Slurm, two shards with two `weighted` runs each, and one more."""
    return write_config(
        site / "grid",
        methods=["random", "weighted"],
        tools=[str(site / "probe")],
        images_lock=str(exported / "images.lock.json"),
        slurm={"shard_minutes": 0.41},
    )


@pytest.fixture(scope="session")
def read_scores():
    return lambda outdir: without_usage(pd.read_csv(outdir / "runs.csv", dtype=str))


@pytest.fixture(scope="session")
def docker_scores(laptop, grid, read_scores):
    outdir = laptop.folder("docker-scores")
    laptop.output(*laptop.circdem("benchmark", "--config", grid, "--outdir", outdir, "--runtime", "docker"))
    scores = read_scores(outdir)
    assert set(scores["status"]) == {"ok"}
    assert scores["auprc"].nunique() == 4, "two methods on two matrices with a signal"
    return scores
