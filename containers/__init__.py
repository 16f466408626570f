"""Building images and running them."""

from containers.docker_runtime import DockerRuntime
from containers.runtime import Runtime

__all__ = ["Runtime", "find_runtime"]


def find_runtime(name: str = "auto") -> Runtime:
    return DockerRuntime()
