"""Building images and running them."""

import os

from circdem.core.errors import InputError, MachineryError, did_you_mean
from containers.apptainer_launcher import ApptainerLauncher
from containers.docker_launcher import DockerLauncher
from containers.launcher import Launcher
from containers.podman_launcher import PodmanLauncher

__all__ = ["Launcher", "find_launcher"]

LAUNCHERS: dict[str, type[Launcher]] = {
    kind.name: kind for kind in (DockerLauncher, PodmanLauncher, ApptainerLauncher)
}


def find_launcher(name: str = "auto") -> Launcher:
    """The runtime of that name; for "auto", the first that can be used."""
    if name in LAUNCHERS:
        return LAUNCHERS[name]()
    if name != "auto":
        hint = did_you_mean(name, [*LAUNCHERS, "auto"]) or f" Choose {', '.join(LAUNCHERS)} or auto."
        raise InputError(f"Unknown runtime {name!r}.{hint}")
    obstacles = []
    for kind in LAUNCHERS.values():
        try:
            return kind()
        except MachineryError as obstacle:
            # Whoever named an engine would not expect the work to go to another.
            if os.environ.get(kind.host_variable):
                raise
            obstacles.append(f"\n  {obstacle}")
    raise MachineryError(f"Found no container runtime. One of these is enough:{''.join(obstacles)}")
