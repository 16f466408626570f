"""Choosing a runtime. Every address here is a socket in the test's own folder."""

import json
import socketserver
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

import docker
import pytest
from typer.testing import CliRunner

from circdem.cli import app
from circdem.errors import InputError, MachineryError
from circdem.methods.catalogue import load_catalogue
from circdem.methods.recipes import recipe_of
from containers import find_launcher, podman_launcher
from containers.docker_launcher import DockerLauncher


class Engine(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.dumps({"ApiVersion": "1.41", "Version": self.server.version}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_message):
        pass


@contextmanager
def engine_at(path, version):
    path.parent.mkdir(exist_ok=True)
    with socketserver.ThreadingUnixStreamServer(str(path), Engine) as server:
        server.version = version
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield
        finally:
            server.shutdown()


@pytest.fixture
def host(tmp_path_factory, monkeypatch):
    """A machine with nothing installed. Its folder has a short name, as a socket's path must."""
    folder = tmp_path_factory.mktemp("host")
    for variable in ("DOCKER_HOST", "CONTAINER_HOST"):
        monkeypatch.delenv(variable, raising=False)
    for variable in ("PATH", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(variable, str(folder))
    monkeypatch.setenv("CIRCDEM_CACHE", str(folder / "cache"))
    monkeypatch.setattr(podman_launcher, "ROOT_SOCKET", folder / "root.sock")
    monkeypatch.setattr(
        DockerLauncher,
        "_connect",
        lambda _self, _timeout: docker.DockerClient(f"unix://{folder}/docker.sock"),
    )
    return folder


def install_apptainer(folder):
    (folder / "apptainer").write_text("#!/bin/sh\necho apptainer version 1.2.3\n")
    (folder / "apptainer").chmod(0o755)


def test_the_order_is_docker_podman_apptainer(host, monkeypatch):
    install_apptainer(host)
    assert find_launcher().describe() == "Apptainer 1.2.3"
    with engine_at(host / "root.sock", "root"):
        assert find_launcher().describe() == "Podman root"
        with engine_at(host / "podman" / "podman.sock", "rootless"), engine_at(host / "named.sock", "named"):
            assert find_launcher().describe() == "Podman rootless"
            monkeypatch.setenv("CONTAINER_HOST", f"unix://{host}/named.sock")
            assert find_launcher().describe() == "Podman named"
            with engine_at(host / "docker.sock", "20"):
                assert find_launcher().describe() == "Docker 20"
                assert find_launcher("apptainer").name == "apptainer"


def test_on_macos_podman_is_asked_for_its_socket(host, monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    (host / "podman").write_text(
        f'#!/bin/sh\n[ "$1 $2" = "machine inspect" ] && echo "{host}/machine.sock"\n'
    )
    (host / "podman").chmod(0o755)
    with engine_at(host / "machine.sock", "machine"):
        assert find_launcher().describe() == "Podman machine"


def test_doctor_needs_an_engine_only_if_one_is_named(host):
    unnamed, named = (CliRunner().invoke(app, ["doctor", *more]) for more in ([], ["--runtime", "docker"]))

    assert (unnamed.exit_code, named.exit_code) == (0, 1)
    assert "run with --runtime host: circdem-eb" in unnamed.output
    assert "edger-dt" not in unnamed.output
    assert "note    Found no container runtime" in unnamed.output
    assert "MISSING No Docker engine answers" in named.output


def test_without_any_one_message_says_what_to_install(host):
    with pytest.raises(MachineryError, match=r"(?s)start Docker.*podman\.socket.*module load apptainer"):
        find_launcher()


@pytest.mark.parametrize("variable", ["DOCKER_HOST", "CONTAINER_HOST"])
def test_a_named_engine_that_is_silent_is_not_passed_over(host, monkeypatch, variable):
    install_apptainer(host)
    monkeypatch.setenv(variable, f"unix://{host}/docker.sock")
    with pytest.raises(MachineryError, match=f"answers at {variable}=unix://"):
        find_launcher()


@pytest.mark.parametrize(
    ("name", "hint"), [("podmen", "Did you mean 'podman'"), ("singularity", "apptainer")]
)
def test_an_unknown_name_gets_a_suggestion(name, hint):
    with pytest.raises(InputError, match=hint):
        find_launcher(name)


def test_hosts_that_share_a_cache_share_apptainers_images(host, monkeypatch):
    install_apptainer(host)
    here = find_launcher("apptainer").scope
    monkeypatch.setattr("socket.gethostname", lambda: "another-node")
    assert find_launcher("apptainer").scope == here
    monkeypatch.setenv("CIRCDEM_CACHE", str(host / "elsewhere"))
    assert find_launcher("apptainer").scope != here


def test_a_failed_conversion_leaves_no_image(host):
    install_apptainer(host)
    runtime, catalogue = find_launcher("apptainer"), load_catalogue()
    recipe = recipe_of(catalogue.tool_of(catalogue["random"]))
    (host / "apptainer").write_text("#!/bin/sh\necho half >image.sif; echo 'no space left' >&2; exit 255\n")
    with pytest.raises(MachineryError, match="no space left"):
        runtime.load(recipe, host / "image.tar", "sha256:" + "0" * 64)
    assert not list((host / "cache" / "apptainer").iterdir())
    with pytest.raises(MachineryError, match="circdem images import"):
        runtime.provide(recipe)
