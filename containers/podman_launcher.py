"""Podman, whose socket speaks Docker's API."""

import os
from pathlib import Path
from typing import Any

import docker

from circdem.core.errors import InputError, MachineryError
from containers.docker_launcher import DockerLauncher

ROOT_SOCKET = Path("/run/podman/podman.sock")


class PodmanLauncher(DockerLauncher):
    name = "podman"
    host_variable = "CONTAINER_HOST"
    remedy = "Install Podman and run 'systemctl --user start podman.socket', or set CONTAINER_HOST."

    def __init__(self) -> None:
        self._address = os.environ.get(self.host_variable) or self._usual_address()
        super().__init__()

    def _usual_address(self) -> str:
        user_folder = os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}"
        for path in (Path(user_folder, "podman", "podman.sock"), ROOT_SOCKET):
            if os.access(path, os.W_OK):
                return f"unix://{path}"
        raise MachineryError(self._silence())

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

    def _confinement(self, memory_mb: int) -> dict[str, Any]:
        confinement = super()._confinement(memory_mb)
        # SELinux would deny the container its two folders, and shared file systems cannot be relabelled.
        confinement["security_opt"].append("label=disable")
        return confinement
