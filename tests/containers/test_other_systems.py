"""Systems that the tests cannot start, played by stand-ins that follow their documentation."""

import sys
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
from docker.errors import ImageNotFound

from circdem.errors import MachineryError
from circdem.execution import slurm_queue
from circdem.methods.recipes import Recipe
from containers import apptainer_launcher, find_launcher, shared_temporary_folder
from containers.docker_launcher import DockerLauncher

RECIPE = Recipe("tool", {"Dockerfile": b""}, "bookworm")
CONFIGURATION_ID, MANIFEST_ID = "sha256:" + "c" * 64, "sha256:" + "d" * 64


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CIRCDEM_CACHE", str(tmp_path / "cache"))


def docker_with(monkeypatch, *security_options):
    """Return a launcher, and the client that records its calls."""
    client = MagicMock()
    client.info.return_value = {"SecurityOptions": ["name=seccomp,profile=default", *security_options]}
    monkeypatch.setattr(DockerLauncher, "_connect", lambda _self, _timeout: client)
    return DockerLauncher(), client


@pytest.mark.parametrize(
    ("option", "user_namespace", "build_network"),
    [("name=selinux", None, "host"), ("name=userns", "host", "default")],
)
def test_docker_under_selinux_and_userns_remap(tmp_path, monkeypatch, option, user_namespace, build_network):
    launcher, client = docker_with(monkeypatch, option)
    with launcher.run(RECIPE, tmp_path, 100):
        created = client.containers.create.call_args.kwargs
    client.images.get.side_effect = ImageNotFound("absent")
    launcher.provide(RECIPE)

    assert "label=disable" in created["security_opt"]
    assert (created["userns_mode"], created["network_mode"]) == (user_namespace, "none")
    assert client.api.build.call_args.kwargs["network_mode"] == build_network


@pytest.mark.parametrize(
    ("locked", "own"), [(CONFIGURATION_ID, MANIFEST_ID), (MANIFEST_ID, CONFIGURATION_ID)]
)
def test_an_image_from_the_other_store_has_its_locked_id(tmp_path, monkeypatch, locked, own):
    launcher, client = docker_with(monkeypatch)
    client.images.get.return_value = image = MagicMock(id=own)
    client.images.load.return_value = [image]
    (tmp_path / "image.tar").touch()

    launcher.load(RECIPE, tmp_path / "image.tar", locked)

    image.tag.assert_called_once_with("circdem/tool", RECIPE.key)
    assert DockerLauncher().image_id(RECIPE) == locked
    image.id = rebuilt = "sha256:" + "e" * 64
    assert launcher.image_id(RECIPE) == rebuilt


@contextmanager
def apptainer_refusing(refused, tmp_path, monkeypatch):
    """Give what an Apptainer prints that fails on the argument `refused`, and otherwise echoes them all."""
    (tmp_path / "apptainer").write_text(
        f'#!/bin/sh\ncase " $* " in *" {refused} "*) echo refused >&2; exit 255;;\n'
        '*" build "*) : >image.sif;; esac\necho "$@"\n'
    )
    (tmp_path / "apptainer").chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    apptainer_launcher._warn_of_network.cache_clear()
    launcher = find_launcher("apptainer")
    launcher.load(RECIPE, tmp_path / "image.tar", CONFIGURATION_ID)
    with launcher.run(RECIPE, tmp_path, 100) as printed:
        yield b"".join(printed).decode().split()


@pytest.mark.parametrize(("refused", "isolated"), [("--net", False), ("nothing", True)])
def test_apptainer_keeps_the_network_only_where_it_must_and_says_so(
    tmp_path, monkeypatch, caplog, refused, isolated
):
    with apptainer_refusing(refused, tmp_path, monkeypatch) as arguments:
        assert "--containall" in arguments
        assert arguments[-1].endswith(".sif")
        assert ("--network=none" in arguments) == isolated
        assert ("can reach this machine's network" in caplog.text) != isolated


def test_an_apptainer_that_starts_nothing_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("APPTAINER_TMPDIR", str(tmp_path))
    with (
        pytest.raises(MachineryError, match="cannot start a container"),
        apptainer_refusing("exec", tmp_path, monkeypatch),
    ):
        pass


def test_on_macos_the_temporary_folder_is_in_the_cache_and_private(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with shared_temporary_folder() as folder:
        assert folder.is_relative_to(tmp_path / "cache")
        assert folder.stat().st_mode & 0o777 == 0o700
    assert not folder.exists()


@pytest.fixture
def slurm(monkeypatch):
    """Two clusters. The array goes to "north", and squeue shows it only there."""
    calls = []

    def call(command, _failure, _given=""):
        calls.append(command)
        if command[0] == "sbatch":
            return "7;north\n"
        return "CLUSTER: north\n7|0|RUNNING|None\n" if "--clusters=north" in command else ""

    monkeypatch.setattr(slurm_queue, "_call", call)
    monkeypatch.setattr(slurm_queue, "_chosen_clusters", {})
    return SimpleNamespace(calls=calls, running=[slurm_queue.Element("7", "0", "RUNNING", "None")])


def test_an_array_is_followed_and_cancelled_on_the_cluster_that_took_it(slurm):
    assert slurm_queue.submit("ours", 1, [], "") == "7"
    assert slurm_queue.elements("ours") == slurm.running
    slurm_queue.cancel("ours")
    assert slurm.calls[-1][:2] == ["scancel", "--clusters=north"]


def test_a_later_command_finds_the_array_among_the_clusters_of_sbatch(slurm, monkeypatch):
    monkeypatch.setenv("SBATCH_CLUSTERS", "south,north")
    assert slurm_queue.elements("ours") == slurm.running
