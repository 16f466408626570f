"""Building images, and running tools in them or on the host."""

import os
import pkgutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from circdem.core.locations import cache_folder
from circdem.errors import InputError, MachineryError, did_you_mean
from containers.launcher import Launcher

__all__ = ["ENGINES", "LAUNCHERS", "Launcher", "find_launcher", "shared_temporary_folder"]

ENGINES = ("docker", "podman", "apptainer")
LAUNCHERS = (*ENGINES, "host")


def _launcher_class(name: str) -> type[Launcher]:
    # Imported on demand, so that a run on the host does not load Docker's library.
    return pkgutil.resolve_name(f"containers.{name}_launcher:{name.title()}Launcher")


def find_launcher(name: str = "auto") -> Launcher:
    """Return the launcher of that name; for "auto", the first engine that answers, and never the host."""
    if name in LAUNCHERS:
        return _launcher_class(name)()
    if name != "auto":
        hint = did_you_mean(name, [*LAUNCHERS, "auto"]) or f" Choose {', '.join(LAUNCHERS)} or auto."
        raise InputError(f"Unknown runtime {name!r}.{hint}")
    obstacles = []
    for kind in map(_launcher_class, ENGINES):
        try:
            return kind()
        except MachineryError as obstacle:
            # Whoever named an engine would not expect the work to go to another.
            if os.environ.get(kind.host_variable):
                raise
            obstacles.append(f"\n  {obstacle}")
    raise MachineryError(f"Found no container runtime. One of these is enough:{''.join(obstacles)}")


@contextmanager
def shared_temporary_folder() -> Iterator[Path]:
    """Give a private folder that an engine can mount, and remove it afterwards.

    On macOS, engines run in a virtual machine. All of them share the home folder with it, but colima does
    not share the system's temporary folder, so there the folder is made in circdem's cache.
    """
    parent = None
    if sys.platform == "darwin":
        parent = cache_folder() / "temporary"
        parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="circdem-", dir=parent, ignore_cleanup_errors=True) as name:
        yield Path(name).resolve()
