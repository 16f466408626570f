"""``circdem doctor``"""

import os
import shutil
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from circdem.cli import options as shared
from circdem.cli.images import recipes_for
from circdem.core.locations import cache_folder
from circdem.errors import MachineryError, explain
from circdem.methods.catalogue import load_catalogue
from circdem.methods.recipes import recipe_of

if TYPE_CHECKING:
    from containers import Launcher

COMFORTABLE_DISK_GB = 5
LINE_WIDTH = 100
OK, NOTE, MISSING = "ok", "note", "MISSING"
Finding = tuple[str, str]


def doctor(runtime: shared.RuntimeChoice = None) -> None:
    """Say what can run on this machine, and how to get the rest.

    Exits with 0 if the default analysis can run, and so can the runtime that --runtime names.
    """
    # Containers and their cache are needed only by a user who asks for them.
    if_absent = NOTE if runtime in (None, "auto", "host") else MISSING
    findings = [*_host()]
    if runtime != "host":
        findings += _containers(runtime or "auto", if_absent)
    findings += [_cache(if_absent), _room(), _slurm()]
    for level, text in findings:
        print(f"{level:<8}" + text.replace("\n", "\n" + " " * 8))
    if any(level == MISSING for level, _ in findings):
        raise typer.Exit(1)


def _host() -> Iterator[Finding]:
    """Yield which methods run without an engine, and what the others lack."""
    from circdem.commands.results import DEFAULT_METHODS
    from containers import find_launcher

    host, catalogue = find_launcher("host"), load_catalogue()
    obstacles = {method.id: host.obstacle(recipe_of(catalogue.tool_of(method))) for method in catalogue}
    default = DEFAULT_METHODS["abundance"][0]
    if obstacle := obstacles[default]:
        yield MISSING, obstacle
    else:
        yield OK, f"The default analysis, with {default}, needs no container engine."
    if ready := [method for method, obstacle in obstacles.items() if not obstacle]:
        listed = f"{len(ready)} of {len(obstacles)} methods run with --runtime host: {', '.join(ready)}."
        yield OK, textwrap.fill(listed, LINE_WIDTH, break_on_hyphens=False)
    if len(ready) < len(obstacles):
        yield NOTE, "The others need an engine, or what 'circdem images list --runtime host' names."


def _containers(name: str, if_absent: str) -> Iterator[Finding]:
    from containers import find_launcher

    try:
        runtime = find_launcher(name)
        yield OK, f"Containers: {runtime.describe()}"
        yield from _images(runtime, if_absent)
    except MachineryError as error:
        yield if_absent, str(error)


def _images(runtime: "Launcher", if_absent: str) -> Iterator[Finding]:
    recipes = recipes_for(None, None)
    absent = [recipe.name for recipe in recipes if not runtime.image_id(recipe)]
    if not absent:
        yield OK, f"All {len(recipes)} images are present."
        return
    listed = f"{len(absent)} of {len(recipes)} images are absent ({', '.join(absent)})."
    if not runtime.builds:
        remedy = "Run 'circdem images export DIR' where Docker is, then 'circdem images import DIR' here."
        yield if_absent if len(absent) == len(recipes) else NOTE, f"{listed} {remedy}"
        return
    yield NOTE, f"{listed} They are built on first use, or now by 'circdem images build'."
    if not shutil.which("mmdebstrap"):
        yield (
            NOTE,
            "The first build pulls Debian. If no image registry can be reached, install mmdebstrap.",
        )


def _cache(if_absent: str) -> Finding:
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache_folder()).close()
    except OSError as error:
        return (
            if_absent,
            f"Cannot write to the cache. {explain(error)} Set CIRCDEM_CACHE to a folder of your own.",
        )
    return OK, f"Cache: {cache_folder()}"


def _room() -> Finding:
    free = shutil.disk_usage(Path.cwd()).free / 1e9
    text = f"{free:.0f} GB are free in this folder, and there are {os.cpu_count()} cores."
    if free < COMFORTABLE_DISK_GB:
        return NOTE, f"{text} A large benchmark needs up to {COMFORTABLE_DISK_GB} GB."
    return OK, text


def _slurm() -> Finding:
    return (
        (OK, "Slurm's sbatch is on the PATH.")
        if shutil.which("sbatch")
        else (NOTE, "No sbatch; only --slurm needs it.")
    )
