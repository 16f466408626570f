"""Carrying images to another machine: archives in a folder, with a lock file of their hashes."""

import hashlib
import json
import tarfile
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from circdem.core.errors import InputError, MachineryError
from circdem.core.files import atomically
from circdem.core.keys import file_hash, key_of
from circdem.core.locations import cache_folder
from circdem.methods.image_lock import LOCK_FILE, ImageLock, LockedImage, read_image_lock, write_image_lock
from circdem.methods.recipes import Recipe
from containers.launcher import Launcher, Progress


def check_export(runtime: Launcher, folder: Path) -> ImageLock:
    """The folder's lock so far. Refuses what is bound to fail, so that no build is waited for in vain."""
    if not runtime.builds:
        raise MachineryError(
            f"{runtime.describe()} cannot export images. Export them where Docker or Podman is."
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
            if image_id not in _ids_in(partial):
                raise MachineryError(f"{runtime.describe()} wrote an incomplete archive of {recipe.name}.")
            entry = LockedImage(
                recipe=recipe.key,
                id=image_id,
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
    if locked.id not in _ids_in(archive):
        raise InputError(f"{archive} does not hold the image {locked.id[:19]} that {LOCK_FILE} pins.")


def _ids_in(archive: Path) -> set[str]:
    """The ids that an engine may know the archive's one image by; none if it is no such archive."""
    try:
        with tarfile.open(archive) as contents:
            (image,) = json.loads(_member(contents, "manifest.json"))
            ids = {f"sha256:{hashlib.sha256(_member(contents, image['Config'])).hexdigest()}"}
            # With containerd's image store, Docker's id is the digest of the manifest instead.
            if "index.json" in contents.getnames():
                ids |= {entry["digest"] for entry in json.loads(_member(contents, "index.json"))["manifests"]}
            return ids
    except (tarfile.TarError, KeyError, TypeError, ValueError):
        return set()


def _member(contents: tarfile.TarFile, name: str) -> bytes:
    if not (member := contents.extractfile(name)):
        raise KeyError(name)
    return member.read()
