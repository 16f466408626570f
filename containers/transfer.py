"""Carrying images to another machine: archives in a folder, with a lock file of their hashes."""

import hashlib
import json
import platform
import sys
import tarfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from circdem.core.files import atomically
from circdem.core.keys import file_hash, key_of
from circdem.core.locations import cache_folder
from circdem.errors import InputError, MachineryError
from circdem.methods.image_lock import LOCK_FILE, ImageLock, LockedImage, read_image_lock, write_image_lock
from circdem.methods.recipes import Recipe
from containers.launcher import Launcher, Progress, machine_name


@dataclass(frozen=True)
class _ArchivedImage:
    """`id` is the digest of the configuration; `ids` adds those of the manifests, which some engines use."""

    id: str
    ids: set[str]
    architecture: str


def check_export(runtime: Launcher, folder: Path) -> ImageLock:
    """Return the folder's lock so far, or raise before any build if the export cannot succeed."""
    if not runtime.builds:
        raise MachineryError(
            f"{runtime.name.title()} cannot export images. Export them where Docker or Podman is."
        )
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder.")
    if not (folder / LOCK_FILE).exists():
        return ImageLock(images={})
    try:
        return read_image_lock(folder / LOCK_FILE)
    except InputError as error:
        raise InputError(f"{str(error).rstrip('.')}. Export into another folder.") from error


def export_image(runtime: Launcher, recipe: Recipe, folder: Path) -> Path:
    """Add an image that the runtime has to the folder and its lock; return its archive."""
    with FileLock(cache_folder() / "locks" / f"{key_of(str(folder.resolve()))}.lock"):
        lock, image_id = check_export(runtime, folder), runtime.image_id(recipe)
        if image_id is None:
            raise MachineryError(f"{runtime.describe()} has no image for {recipe.name}.")
        locked = lock.images.get(recipe.name)
        # Runs may be pinned to the locked image, and the archive may be its only copy.
        if locked and (locked.recipe, locked.id) != (recipe.key, image_id):
            raise InputError(
                f"{folder / LOCK_FILE} already pins another image for {recipe.name}. "
                "Export into another folder."
            )
        archive = folder / f"{recipe.tag.removeprefix('circdem/').replace(':', '-')}.tar"
        if archive.exists():
            if locked and archive.is_file() and file_hash(archive) == locked.sha256:
                return archive
            raise InputError(
                f"{archive} is not as circdem wrote it, and will not be overwritten. Move it away."
            )
        with atomically(archive) as partial:
            runtime.save(recipe, partial)
            image = _image_in(partial)
            if not image or image_id not in image.ids:
                raise MachineryError(f"{runtime.describe()} wrote an incomplete archive of {recipe.name}.")
            if image_id != image.id:
                # The engine must know its own image by the id in the lock, too.
                runtime.load(recipe, partial, image.id)
            entry = LockedImage(
                recipe=recipe.key,
                id=image.id,
                architecture=image.architecture,
                archive=archive.name,
                sha256=file_hash(partial),
                packages=recipe.packages,
            )
            # The lock comes first, so that an interruption leaves no archive that looks like a stranger's.
            write_image_lock(ImageLock(images=lock.images | {recipe.name: entry}), folder / LOCK_FILE)
        return archive


def import_images(runtime: Launcher, recipes: Sequence[Recipe], folder: Path, progress: Progress) -> None:
    """Make the locked images present. Nothing is loaded unless every archive that is needed is sound."""
    lock = read_image_lock(folder / LOCK_FILE)
    missing = [recipe for recipe in recipes if lock.pinned_id(recipe) != runtime.image_id(recipe)]
    for recipe in missing:
        progress(f"Checking {lock.images[recipe.name].archive}")
        _check_archive(lock.images[recipe.name], folder)
    for recipe in missing:
        locked = lock.images[recipe.name]
        progress(f"Loading the image for {recipe.name}")
        runtime.load(recipe, folder / locked.archive, locked.id)


def _check_archive(locked: LockedImage, folder: Path) -> None:
    archive = folder / locked.archive
    if not archive.is_file():
        raise InputError(f"{archive} is missing. Copy it here, or name only the tools that you copied.")
    if file_hash(archive) != locked.sha256:
        raise InputError(f"{archive} does not have the hash that {LOCK_FILE} gives. Copy it again.")
    image = _image_in(archive)
    if not image or locked.id not in image.ids:
        raise InputError(f"{archive} does not hold the image {locked.id[:19]} that {LOCK_FILE} pins.")
    # On macOS, the engines' virtual machines emulate other processors.
    if sys.platform != "darwin" and (needed := machine_name(image.architecture)) != platform.machine():
        raise InputError(
            f"{archive} is for {needed} processors, and this machine has {platform.machine()}. "
            "Export the images on a machine with the same kind of processor as this one."
        )


def _image_in(archive: Path) -> _ArchivedImage | None:
    """Return the one image of a Docker archive; None if the file is no such archive."""
    try:
        with tarfile.open(archive) as contents:
            (image,) = json.loads(_member(contents, "manifest.json"))
            configuration = _member(contents, image["Config"])
            digest = f"sha256:{hashlib.sha256(configuration).hexdigest()}"
            ids = {digest}
            if "index.json" in contents.getnames():
                ids |= {entry["digest"] for entry in json.loads(_member(contents, "index.json"))["manifests"]}
            return _ArchivedImage(digest, ids, json.loads(configuration)["architecture"])
    except (tarfile.TarError, KeyError, TypeError, ValueError):
        return None


def _member(contents: tarfile.TarFile, name: str) -> bytes:
    if not (member := contents.extractfile(name)):
        raise KeyError(name)
    return member.read()
