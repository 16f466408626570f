"""What a manifest says about how its results were made."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from circdem.core.keys import file_hash, key_of
from circdem.store.jobs import Job, runnable
from circdem.store.store import Store

# These decide the simulated counts and the scores.
HOST_LIBRARIES = ("numpy", "scipy", "pandas")


@cache
def code_key() -> str:
    """Return a fingerprint of circdem's own code, so that final files are written again after any change."""
    package = Path(__file__).parents[1]
    sources = [*package.rglob("*.py"), *(package / "report" / "templates").rglob("*.*")]
    return key_of([file_hash(path) for path in sorted(sources)])


def final_key(settings: object, jobs: Sequence[Job], store: Store) -> str:
    """Return the fingerprint of a run's final files: its settings, its jobs and how they ended."""
    declarations = [
        method.model_dump_json() for method in {job.method.id: job.method for job in jobs}.values()
    ]
    return key_of(code_key(), settings, declarations, [job.key for job in jobs], store.failures_among(jobs))


def describe_run(
    jobs: Sequence[Job], store: Store, host_versions: Callable[[Job], dict[str, str]]
) -> dict[str, Any]:
    """Return the manifest's record of the versions, the methods and their environments."""
    steps = runnable(jobs)
    images: dict[str, dict[str, Any]] = {}
    for name, job in {job.tool.name: job for job in steps}.items():
        ids = [job.environment] if job.environment else store.images_used(job.recipe.key)
        packages = host_versions(job) if job.on_host else job.recipe.packages
        images[name] = {"recipe": job.recipe.key, "id": next(iter(ids), None), "packages": packages}
        if job.on_host:
            images[name]["isolation"] = "none: it ran on the host, without a container"
        if ids[1:]:
            images[name]["earlier_ids"] = ids[1:]
    described = {"label", "implementation", "parameters", "adjustment", "citation"}
    return {
        "circdem_version": version("circdem"),
        "libraries": {name: version(name) for name in HOST_LIBRARIES},
        "methods": {
            name: {"tool": job.tool.name} | job.method.model_dump(include=described)
            for name, job in {job.method.id: job for job in [*jobs, *steps]}.items()
        },
        "images": images,
    }
