"""Docker, through its SDK."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import docker
from docker.errors import DockerException, ImageNotFound
from docker.types import LogConfig, Mount
from docker.utils.socket import SocketError, frames_iter
from filelock import FileLock
from requests import RequestException

from circdem.core.files import write_text
from circdem.core.locations import cache_folder
from circdem.errors import MachineryError
from circdem.methods.recipes import Recipe
from containers import building
from containers.launcher import Launcher, Progress, quietly

FOLDER_LABEL = "circdem.folder"
# The runner enforces a job's limit itself; the container's own is a backstop above it.
RUNNER_MEMORY_MB = 2048
API_TIMEOUT_SECONDS = 900
GREETING_TIMEOUT_SECONDS = 120


class DockerLauncher(Launcher):
    name = "docker"
    host_variable = "DOCKER_HOST"
    remedy = "Install and start Docker, and check that your user may use its socket."

    def __init__(self) -> None:
        with self._engine(GREETING_TIMEOUT_SECONDS) as client:
            self._version = client.version()["Version"]
            options = client.info().get("SecurityOptions") or []
        self._rootless = any("name=rootless" in option for option in options)
        self._remaps_users = any("name=userns" in option for option in options)

    def _connect(self, timeout: int) -> docker.DockerClient:
        return docker.from_env(timeout=timeout)

    def _no_answer(self) -> str:
        absent = f"No {self.name.title()} engine answers"
        if address := os.environ.get(self.host_variable):
            return f"{absent} at {self.host_variable}={address}. Start it, or unset the variable."
        return f"{absent}. {self.remedy}"

    @contextmanager
    def _engine(self, timeout: int = API_TIMEOUT_SECONDS) -> Iterator[docker.DockerClient]:
        """Connect anew for each use, since threads and forked workers cannot share a connection."""
        try:
            client = self._connect(timeout)
        except DockerException as error:
            raise MachineryError(self._no_answer()) from error
        try:
            with closing(client):
                yield client
        except (DockerException, RequestException) as error:
            cause = getattr(error, "explanation", None) or error
            raise MachineryError(f"The {self.name.title()} engine failed: {cause}") from error

    def describe(self) -> str:
        return f"{self.name.title()} {self._version}"

    def _find(self, client: docker.DockerClient, recipe: Recipe) -> str | None:
        """Return the engine's own id of a recipe's image; None if it is absent."""
        # An archive drops an image's registry digest, so an imported ready image goes by its tag.
        for name in dict.fromkeys([recipe.reference, recipe.tag]):
            with suppress(ImageNotFound):
                return client.images.get(name).id
        return None

    def image_id(self, recipe: Recipe) -> str | None:
        with self._engine() as client:
            found = self._find(client, recipe)
        if found and (record := _locked_id_file(found)).exists():
            return record.read_text()
        return found

    def provide(self, recipe: Recipe, progress: Progress = quietly) -> None:
        if self.image_id(recipe):
            return
        if recipe.parent:
            self.provide(recipe.parent, progress)
        with self._engine() as client:
            if recipe.ready_image:
                if "@" not in recipe.ready_image:
                    raise MachineryError(
                        f"The image {recipe.ready_image} of {recipe.name} is not in the engine."
                    )
                progress(f"pulling {recipe.ready_image}")
                client.images.pull(recipe.ready_image)
                return
            if not recipe.parent:
                with _build_lock(recipe.debian):
                    building.provide_debian(client, recipe.debian, progress)
            with _build_lock(recipe.key):
                if not self._find(client, recipe):
                    # The host's network works without a bridge, but userns-remap forbids it.
                    building.build(client, recipe, progress, "default" if self._remaps_users else "host")

    def save(self, recipe: Recipe, archive: Path) -> None:
        with self._engine() as client, archive.open("wb") as handle:
            handle.writelines(client.api.get_image(self._find(client, recipe) or recipe.reference))

    def load(self, recipe: Recipe, archive: Path, image_id: str) -> None:
        with self._engine() as client, archive.open("rb") as handle:
            if not (loaded := client.images.load(handle)):
                raise MachineryError(f"The {self.name.title()} engine found no image in {archive}.")
            loaded[0].tag(*recipe.tag.split(":"))
        write_text(image_id, _locked_id_file(str(loaded[0].id)))

    def _mounts(self, folder: Path) -> dict[str, Any]:
        return {
            "mounts": [
                Mount("/in", str(folder / "in"), type="bind", read_only=True),
                Mount("/out", str(folder / "out"), type="bind"),
            ]
        }

    def _confinement(self, memory_mb: int) -> dict[str, Any]:
        memory = f"{memory_mb + RUNNER_MEMORY_MB}m"
        return {
            # In a rootless engine, the container's root is the calling user.
            "user": "0:0" if self._rootless else f"{os.getuid()}:{os.getgid()}",
            # Under userns-remap, that user would be another one on the host, and could not write /out.
            "userns_mode": "host" if self._remaps_users else None,
            "network_mode": "none",
            "read_only": True,
            "tmpfs": {"/tmp": ""},
            "cap_drop": ["ALL"],
            # SELinux would deny the container its two folders, and shared file systems cannot be relabelled.
            "security_opt": ["no-new-privileges", "label=disable"],
            # The entry point is process 1, which would ignore SIGTERM and delay a stopping engine.
            "stop_signal": "SIGKILL",
            "mem_limit": memory,
            "memswap_limit": memory,
        }

    @contextmanager
    def run(self, recipe: Recipe, folder: Path, memory_mb: int) -> Iterator[Iterator[bytes]]:
        with self._engine() as client:
            container = client.containers.create(
                self._find(client, recipe) or recipe.reference,
                # Our end of standard input closes however we die, and the entry point then exits.
                stdin_open=True,
                auto_remove=True,
                log_config=LogConfig(type="none"),
                labels={FOLDER_LABEL: str(folder)},
                **self._mounts(folder),
                **self._confinement(memory_mb),
            )
            try:
                attached = container.attach_socket(params={"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
                with closing(attached):
                    container.start()
                    yield _printed(attached)
            finally:
                with suppress(DockerException, RequestException):
                    container.remove(force=True)


def _printed(attached: Any) -> Iterator[bytes]:
    with suppress(OSError, SocketError, ValueError):
        for _stream, chunk in frames_iter(attached, tty=False):
            yield chunk


def _locked_id_file(engine_id: str) -> Path:
    """Return the file that holds the id which a lock gives to the engine's image.

    The two can differ: Docker's classic image store names an image by the digest of its configuration,
    and containerd's store by the digest of its manifest.
    """
    return cache_folder() / "locked-ids" / engine_id.removeprefix("sha256:")


def _build_lock(name: str) -> FileLock:
    return FileLock(cache_folder() / "locks" / f"{name}.lock")
