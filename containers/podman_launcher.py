"""Podman, whose socket speaks Docker's API."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docker

from circdem.errors import InputError, MachineryError
from containers.docker_launcher import DockerLauncher

ROOT_SOCKET = Path("/run/podman/podman.sock")
START_COMMAND = "podman machine start" if sys.platform == "darwin" else "systemctl --user start podman.socket"


class PodmanLauncher(DockerLauncher):
    name = "podman"
    host_variable = "CONTAINER_HOST"
    remedy = f"Install Podman and run '{START_COMMAND}', or set CONTAINER_HOST."

    def __init__(self) -> None:
        self._address = os.environ.get(self.host_variable) or self._usual_address()
        super().__init__()

    def _usual_address(self) -> str:
        for path in _sockets():
            if os.access(path, os.W_OK):
                return f"unix://{path}"
        raise MachineryError(self._no_answer())

    def _connect(self, timeout: int) -> docker.DockerClient:
        return docker.DockerClient(base_url=self._address, timeout=timeout)

    def _mounts(self, folder: Path) -> dict[str, Any]:
        """Podman parses a mount as a line of CSV, and a volume as parts between colons."""
        if not set(str(folder)) & set(',"\n'):
            return super()._mounts(folder)
        if ":" in str(folder):
            raise InputError(
                f"Podman cannot mount {folder}, whose path has a colon as well as a comma or a double quote. "
                "Choose another --outdir."
            )
        return {"volumes": [f"{folder}/in:/in:ro", f"{folder}/out:/out:rw"]}


def _sockets() -> Iterator[Path]:
    """Yield the places where Podman's socket may be, the user's own first."""
    if sys.platform == "darwin" and shutil.which("podman"):
        # Podman runs in a virtual machine there, and its socket's place differs between releases.
        command = ["podman", "machine", "inspect", "--format", "{{.ConnectionInfo.PodmanSocket.Path}}"]
        answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout
        yield from map(Path, filter(None, answer.splitlines()))
    yield Path(os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}", "podman", "podman.sock")
    yield ROOT_SOCKET
