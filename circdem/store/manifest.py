"""What a manifest says about how its results were made."""

from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import circdem
from circdem.commands.sources import Source
from circdem.core.keys import file_hash, key_of
from circdem.store.jobs import Job, runnable
from circdem.store.store import Store

# These decide the simulated counts and the scores.
HOST_LIBRARIES = ("numpy", "scipy", "pandas")


@cache
def code_key() -> str:
    """Final files are cheap, so they are written again after any change to circdem."""
    package = Path(circdem.__file__).parent
    sources = [*package.rglob("*.py"), *(package / "report" / "templates").iterdir()]
    return key_of([file_hash(path) for path in sorted(sources)])


def final_key(settings: object, jobs: Sequence[Job], store: Store) -> str:
    """Stands for a run's final files: its settings, its jobs and how they ended."""
    declarations = [
        method.model_dump_json() for method in {job.method.id: job.method for job in jobs}.values()
    ]
    return key_of(code_key(), settings, declarations, [job.key for job in jobs], store.failures_among(jobs))


def describe_run(sources: Iterable[Source], jobs: Sequence[Job], store: Store) -> dict[str, Any]:
    steps = runnable(jobs)
    images: dict[str, dict[str, Any]] = {}
    for name, job in {job.tool.name: job for job in steps}.items():
        ids = [job.pinned_image] if job.pinned_image else store.images_used(job.recipe.key)
        images[name] = {
            "recipe": job.recipe.key,
            "id": next(iter(ids), None),
            "packages": job.recipe.packages,
        }
        if ids[1:]:
            images[name]["earlier_ids"] = ids[1:]
    described = {"label", "implementation", "parameters", "adjustment", "citation"}
    return {
        "circdem_version": version("circdem"),
        "libraries": {name: version(name) for name in HOST_LIBRARIES},
        "inputs": {source.name: source.file_hashes for source in sources},
        "methods": {
            name: {"tool": job.tool.name} | job.method.model_dump(include=described)
            for name, job in {job.method.id: job for job in [*jobs, *steps]}.items()
        },
        "images": images,
    }
