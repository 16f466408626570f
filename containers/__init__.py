"""Building images and running them."""

import os

from circdem.errors import InputError, MachineryError, did_you_mean
from containers.apptainer_runtime import ApptainerRuntime
from containers.docker_runtime import DockerRuntime
from containers.podman_runtime import PodmanRuntime
from containers.runtime import Runtime

__all__ = ["Runtime", "find_runtime"]

RUNTIMES: dict[str, type[Runtime]] = {
    kind.name: kind for kind in (DockerRuntime, PodmanRuntime, ApptainerRuntime)
}


def find_runtime(name: str = "auto") -> Runtime:
    """The runtime of that name; for "auto", the first that can be used."""
    if name in RUNTIMES:
        return RUNTIMES[name]()
    if name != "auto":
        hint = did_you_mean(name, [*RUNTIMES, "auto"]) or f" The choices are {', '.join(RUNTIMES)} and auto."
        raise InputError(f"Unknown runtime {name!r}.{hint}")
    obstacles = []
    for kind in RUNTIMES.values():
        try:
            return kind()
        except MachineryError as obstacle:
            # Whoever named an engine would not expect the work to go to another.
            if os.environ.get(kind.host_variable):
                raise
            obstacles.append(f"\n  {obstacle}")
    raise MachineryError(f"Found no container runtime. One of these is enough:{''.join(obstacles)}")
