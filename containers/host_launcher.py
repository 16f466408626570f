"""Running tools without a container, in the user's own R and Python."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from circdem.core.keys import key_of
from circdem.errors import MachineryError
from circdem.methods.recipes import Recipe
from containers.host_software import software_for
from containers.launcher import Launcher, Progress, quietly
from containers.process import run_attached

# The entry point ends the runner when its input closes. No container then ends the forked job, so the
# shell kills its whole process group.
SUPERVISOR = ("/bin/sh", "-c", '/bin/sh base/entrypoint.sh "$@"; kill -s KILL 0', "circdem")
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
SETTINGS = dict.fromkeys(THREAD_VARIABLES, "1") | {
    # As in the images.
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
    # macOS would otherwise abort a forked job that uses its system libraries.
    "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",
}
# A locale changes how R sorts, and a notebook's plotting back end exists only in the notebook.
DROPPED_VARIABLES = ("LC_", "LANGUAGE", "MPLBACKEND", "PYTHONSAFEPATH")


class HostLauncher(Launcher):
    """Starts the images' runners as subprocesses, which have all the rights of the user."""

    name = "host"
    builds = False
    isolates = False

    def describe(self) -> str:
        return "this machine's own R and Python, without containers"

    def obstacle(self, recipe: Recipe) -> str | None:
        try:
            software_for(recipe)
        except MachineryError as missing:
            return str(missing)
        return None

    def versions(self, recipe: Recipe) -> dict[str, str]:
        return {} if self.obstacle(recipe) else dict(software_for(recipe).versions)

    def image_id(self, recipe: Recipe) -> str | None:
        """Return "host:" and a hash of the tool's files and the installed versions."""
        versions = self.versions(recipe)
        return f"host:{key_of(recipe.key, sorted(versions.items()))}" if versions else None

    def provide(self, recipe: Recipe, progress: Progress = quietly) -> None:
        software_for(recipe)

    def save(self, recipe: Recipe, archive: Path) -> None:
        raise MachineryError("The host runtime has no images to export. Choose docker or podman.")

    def load(self, recipe: Recipe, archive: Path, image_id: str) -> None:
        raise MachineryError("The host runtime cannot import images. Choose docker, podman or apptainer.")

    @contextmanager
    def run(self, recipe: Recipe, folder: Path, memory_mb: int) -> Iterator[Iterator[bytes]]:
        """Run a copy of the files that were hashed, in a temporary folder. The runner limits memory."""
        software = software_for(recipe)
        assert recipe.parent
        # Not inside `folder`: R refuses a temporary folder whose path has a space.
        with tempfile.TemporaryDirectory(prefix="circdem-", ignore_cleanup_errors=True) as name:
            work = Path(name).resolve()
            _write_files(recipe.parent, work / "base")
            _write_files(recipe, work / "tool")
            places = {
                "CIRCDEM_BASE": work / "base",
                "CIRCDEM_TOOL": work / "tool",
                "CIRCDEM_IN": folder / "in",
                "CIRCDEM_OUT": folder / "out",
                "TMPDIR": work,
            }
            environment = {
                **{key: value for key, value in os.environ.items() if not key.startswith(DROPPED_VARIABLES)},
                **{key: str(path.absolute()) for key, path in places.items()},
                **SETTINGS,
                **software.variables,
            }
            with run_attached([*SUPERVISOR, *software.command], work, environment) as printed:
                yield printed


def _write_files(recipe: Recipe, folder: Path) -> None:
    for name, content in recipe.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        (folder / name).chmod(0o755)
