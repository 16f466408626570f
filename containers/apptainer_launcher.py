"""Apptainer, as an ordinary user. It builds nothing: its images are converted from exported archives."""

import logging
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

from circdem.core.files import PARTIAL_MARK, write_text
from circdem.core.locations import cache_folder
from circdem.errors import MachineryError
from circdem.methods.recipes import Recipe
from containers.launcher import Launcher, Progress, quietly
from containers.process import run_attached

ISOLATION = ("--containall", "--no-home", "--no-mount=bind-paths,hostfs,cwd", "--no-eval", "--pwd=/")
NO_NETWORK = ("--net", "--network=none")
# Apptainer's other variables can add mounts, overlays and variables to the container.
HARMLESS_SETTINGS = ("APPTAINER_TMPDIR", "APPTAINER_CACHEDIR", "APPTAINER_CONFIGDIR")
# Several times quicker than the default level. As a variable, it is ignored by releases that lack it.
QUICK_COMPRESSION = {"APPTAINER_MKSQUASHFS_ARGS": "-Xcompression-level 1"}


class ApptainerLauncher(Launcher):
    """The cache holds a SIF file per image id, and a file per recipe that names its image."""

    name = "apptainer"
    builds = False

    def __init__(self) -> None:
        if not (program := shutil.which("apptainer")):
            raise MachineryError(
                "Apptainer is not on the PATH. Install it, or on a cluster try 'module load apptainer'."
            )
        self._program = str(Path(program).absolute())
        self._cache = cache_folder() / "apptainer"
        self._version = self._call("start", "--version").strip().rpartition(" ")[2]

    @property
    def scope(self) -> str:
        return f"{self.name} in {self._cache}"

    def describe(self) -> str:
        return f"Apptainer {self._version}"

    def _pointer(self, recipe: Recipe) -> Path:
        return self._cache / f"{recipe.key}.id"

    def _sif(self, image_id: str) -> Path:
        return self._cache / f"{image_id.removeprefix('sha256:')}.sif"

    def image_id(self, recipe: Recipe) -> str | None:
        try:
            named = self._pointer(recipe).read_text()
        except FileNotFoundError:
            return None
        return named if self._sif(named).exists() else None

    def _present(self, recipe: Recipe) -> Path:
        if not (found := self.image_id(recipe)):
            raise MachineryError(
                f"Apptainer has no image for {recipe.name}, and cannot build one. Run 'circdem images export "
                "DIR' where Docker or Podman is, then 'circdem images import DIR' here."
            )
        return self._sif(found)

    def provide(self, recipe: Recipe, progress: Progress = quietly) -> None:
        self._present(recipe)

    def save(self, recipe: Recipe, archive: Path) -> None:
        raise MachineryError("Apptainer cannot export images. Export them where Docker or Podman is.")

    def load(self, recipe: Recipe, archive: Path, image_id: str) -> None:
        sif = self._sif(image_id)
        if not sif.exists():
            with self._staging() as staging:
                # A colon in the archive's own path would be read as the start of a tag.
                (staging / "image.tar").symlink_to(archive.absolute())
                conversion = "build", "--disable-cache", "image.sif", "docker-archive:image.tar"
                self._call(f"convert {archive}", *conversion, cwd=staging)
                (staging / "image.sif").replace(sif)
        self._startable(sif)
        write_text(image_id, self._pointer(recipe))

    def _startable(self, sif: Path) -> Path:
        """Return the SIF file; or, where it cannot be mounted, a folder into which it is unpacked once."""
        unpacked = sif.with_suffix("")
        if unpacked.is_dir():
            return unpacked
        with suppress(MachineryError):
            self._try_to_start(sif)
            return sif
        with FileLock(sif.with_suffix(".lock")):
            if not unpacked.is_dir():
                self._unpack(sif, unpacked)
        return unpacked

    def _unpack(self, sif: Path, destination: Path) -> None:
        # Not straight into the cache: Apptainer pastes this path into a script, quotes and all.
        with tempfile.TemporaryDirectory(dir=os.environ.get("APPTAINER_TMPDIR") or None) as name:
            image = Path(name, "image").absolute()
            self._call(f"unpack {sif}", "build", "--sandbox", str(image), str(sif))
            self._try_to_start(image)
            with self._staging() as staging:
                shutil.move(image, staging / "image")
                (staging / "image").rename(destination)

    def _network_options(self, image: Path) -> tuple[str, ...]:
        """Return the options that cut off the network, or none where the system does not allow them."""
        try:
            self._try_to_start(image, *NO_NETWORK)
        except MachineryError:
            # Raises if the cause is another. Many clusters disable network namespaces.
            self._try_to_start(image)
            _warn_of_network()
            return ()
        return NO_NETWORK

    def _try_to_start(self, image: Path, *options: str) -> None:
        # Out of Ctrl-C's reach, or an interrupted trial would pass for an image that cannot be mounted.
        self._call("start a container", "exec", *_isolation(), *options, str(image), "true", own_session=True)

    @contextmanager
    def _staging(self) -> Iterator[Path]:
        self._cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._cache, prefix=PARTIAL_MARK) as name:
            yield Path(name)

    def _call(self, purpose: str, *arguments: str, cwd: Path | None = None, own_session: bool = False) -> str:
        finished = subprocess.run(
            [self._program, "--silent", *arguments],
            cwd=cwd,
            env=_environment() | QUICK_COMPRESSION,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            start_new_session=own_session,
        )
        if finished.returncode:
            raise MachineryError(f"Apptainer cannot {purpose}:\n{finished.stderr.strip()[-1500:]}")
        return finished.stdout

    @contextmanager
    def run(self, recipe: Recipe, folder: Path, memory_mb: int) -> Iterator[Iterator[bytes]]:
        """Only the runner limits memory here, because an ordinary user may have no cgroups."""
        image = self._startable(self._present(recipe))
        # Without a work folder, /tmp is 64 MB of memory.
        (folder / "work").mkdir(exist_ok=True)
        # Relative, because commas and colons are separators in a bind.
        folders = "--bind=in:/in:ro,out:/out", "--workdir=work"
        options = *_isolation(), *self._network_options(image), *folders
        command = [self._program, "--silent", "run", *options, str(image)]
        with run_attached(command, folder, _environment()) as printed:
            yield printed


@cache
def _warn_of_network() -> None:
    logging.getLogger(__name__).warning(
        "Apptainer may not create a network namespace here, so methods can reach this machine's network."
    )


def _isolation() -> tuple[str, ...]:
    # Root would otherwise keep its capabilities over the host.
    return (*ISOLATION, "--userns", "--no-privs") if os.geteuid() == 0 else ISOLATION


def _environment() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if name in HARMLESS_SETTINGS or not name.startswith(("APPTAINER", "SINGULARITY"))
    }
