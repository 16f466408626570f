"""The interface that every launcher offers."""

import socket
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from circdem.methods.recipes import Recipe

Progress = Callable[[str], None]


def quietly(_message: str) -> None:
    """A `Progress` that shows nothing."""


def machine_name(architecture: str) -> str:
    """Return Linux's name for an image's architecture, such as "x86_64" for "amd64"."""
    return {"amd64": "x86_64", "arm64": "aarch64"}.get(architecture, architecture)


class Launcher(ABC):
    """Prepares, identifies and starts tools. One launcher may be called from several threads at once.

    Its constructor raises MachineryError, saying what to install or start, if it cannot be used.
    """

    name: str
    builds = True
    # Whether a tool is kept from the user's files and from the network.
    isolates = True
    # The environment variable with which a user names this runtime's engine, if it has one.
    host_variable = ""

    @property
    def scope(self) -> str:
        """A name that is equal for launchers that share their images."""
        return f"{self.name} on {socket.gethostname()}"

    @abstractmethod
    def describe(self) -> str:
        """Name and version, for the user."""

    def obstacle(self, recipe: Recipe) -> str | None:
        """Return why this launcher cannot run the tool and how to mend that; None if it can."""
        return None

    def versions(self, recipe: Recipe) -> dict[str, str]:
        """Return the versions of the tool's language ("R" or "Python") and of its packages."""
        return recipe.pinned_versions

    @abstractmethod
    def image_id(self, recipe: Recipe) -> str | None:
        """Return what identifies the software that the tool would run in; None if it is absent.

        An image that was exported or imported has the id that its lock gives, in every engine.
        """

    @abstractmethod
    def provide(self, recipe: Recipe, progress: Progress = quietly) -> None:
        """Make the image present, if it is not."""

    @abstractmethod
    def save(self, recipe: Recipe, archive: Path) -> None:
        """Write the image as a Docker archive."""

    @abstractmethod
    def load(self, recipe: Recipe, archive: Path, image_id: str) -> None:
        """Take in an archive that `save` wrote, and know its image by `image_id` from now on."""

    @abstractmethod
    def run(self, recipe: Recipe, folder: Path, memory_mb: int) -> AbstractContextManager[Iterator[bytes]]:
        """Start the tool on `folder`/in and `folder`/out, and end it when the block is left.

        The iterator gives what the tool prints, and stops when the tool does.
        """
