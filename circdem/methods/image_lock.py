"""The lock file that `circdem images export` writes beside its archives."""

from pathlib import Path

from pydantic import Field

from circdem.core.declarations import Declared, read_yaml, validate
from circdem.core.files import write_text
from circdem.errors import InputError
from circdem.methods.recipes import Recipe

LOCK_FILE = "images.lock.json"
LOCK_VERSION = 2


class LockedImage(Declared):
    """One exported image. `id` is the digest of its configuration.

    Format version 1 has no `architecture`, and its `id` may be the digest of the image's manifest.
    """

    recipe: str = Field(pattern=r"^[0-9a-f]{32}$")
    id: str = Field(pattern=r"^sha256:[0-9a-f]{64}$")
    architecture: str = ""
    archive: str = Field(pattern=r"^\w[\w.-]*$")
    sha256: str
    packages: dict[str, str] = {}


class ImageLock(Declared):
    format_version: int = LOCK_VERSION
    images: dict[str, LockedImage]

    def pinned_id(self, recipe: Recipe) -> str:
        """Return the id of the image that was exported for exactly this recipe."""
        locked = self.images.get(recipe.name)
        if locked is None:
            raise InputError(f"The image lock has no image for {recipe.name}.")
        if locked.recipe != recipe.key:
            raise InputError(
                f"The locked image for {recipe.name} was made from another recipe than this circdem has. "
                "Install the release that exported it."
            )
        return locked.id


def read_image_lock(path: Path) -> ImageLock:
    content = read_yaml(path)
    if isinstance(version := content.get("format_version"), int) and version > LOCK_VERSION:
        raise InputError(f"{path} was written by a newer circdem. Upgrade to read it.")
    return validate(ImageLock, content, path)


def write_image_lock(lock: ImageLock, path: Path) -> None:
    write_text(lock.model_dump_json(indent=2) + "\n", path)
