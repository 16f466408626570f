"""``circdem doctor``"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from circdem.cli import options as shared
from circdem.cli.images import recipes_for
from circdem.core.errors import CircdemError, explain
from circdem.core.locations import cache_folder

if TYPE_CHECKING:
    from containers import Launcher

COMFORTABLE_DISK_GB = 5
OK, NOTE, MISSING = "ok", "note", "MISSING"
Finding = tuple[str, str]


def doctor(runtime: shared.RuntimeChoice = None) -> None:
    """Say what is missing on this machine, and how to mend it."""
    findings = [*_containers(runtime or "auto"), *_folders(), _slurm()]
    for level, text in findings:
        print(f"{level:<8}{text}")
    if any(level == MISSING for level, _ in findings):
        raise typer.Exit(1)


def _containers(name: str) -> Iterator[Finding]:
    from containers import find_launcher

    try:
        runtime = find_launcher(name)
        yield OK, f"Containers: {runtime.describe()}"
        yield from _images(runtime)
    except CircdemError as error:
        yield MISSING, str(error)


def _images(runtime: "Launcher") -> Iterator[Finding]:
    recipes = recipes_for(None, None)
    absent = [recipe.name for recipe in recipes if not runtime.image_id(recipe)]
    if not absent:
        yield OK, f"All {len(recipes)} images are present."
        return
    listed = f"{len(absent)} of {len(recipes)} images are absent ({', '.join(absent)})."
    if not runtime.builds:
        level = MISSING if len(absent) == len(recipes) else NOTE
        yield (
            level,
            f"{listed} Run 'circdem images export DIR' where Docker is, "
            "then 'circdem images import DIR' here.",
        )
        return
    yield NOTE, f"{listed} They are built on first use, or now by 'circdem images build'."
    if not shutil.which("mmdebstrap"):
        yield (
            NOTE,
            "The first build pulls Debian. If no image registry can be reached, install mmdebstrap.",
        )


def _folders() -> Iterator[Finding]:
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache_folder()).close()
        yield OK, f"Cache: {cache_folder()}"
    except OSError as error:
        yield (
            MISSING,
            f"Cannot write to the cache. {explain(error)} Set CIRCDEM_CACHE to a folder of your own.",
        )
    free = shutil.disk_usage(Path.cwd()).free / 1e9
    advice = (
        "" if free >= COMFORTABLE_DISK_GB else f" A large benchmark needs up to {COMFORTABLE_DISK_GB} GB."
    )
    yield (
        NOTE if advice else OK,
        f"{free:.0f} GB are free in this folder, and there are {os.cpu_count()} cores.{advice}",
    )


def _slurm() -> Finding:
    return (
        (OK, "Slurm's sbatch is on the PATH.")
        if shutil.which("sbatch")
        else (NOTE, "No sbatch; only --slurm needs it.")
    )
