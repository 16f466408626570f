"""Writing a command's final files, with the manifest that describes them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from circdem.execution.running import host_launcher
from circdem.store.jobs import Job
from circdem.store.manifest import describe_run, final_key
from circdem.store.output_folder import OutputFolder

Manifest = dict[str, Any]
Writer = Callable[[Path, Manifest], Collection[str] | None]
"""Writes the files into an empty folder. It may add to the manifest, and return earlier files to keep."""


def is_published(
    folder: OutputFolder, record: Mapping[str, Any], jobs: Sequence[Job], more: object = None
) -> bool:
    return folder.is_published(final_key([record, more], jobs, folder.store))


def publish(
    folder: OutputFolder, record: Mapping[str, Any], jobs: Sequence[Job], write: Writer, more: object = None
) -> Path | None:
    """Replace the folder's final files in one step, unless they are up to date.

    `record` opens the manifest. The files may depend on it, on the jobs' outcomes and on `more`. Earlier
    files of another ``experiment_key`` are first copied to a subfolder, which is returned.
    """
    with folder.lock():
        if not folder.is_kept or is_published(folder, record, jobs, more):
            return None
        manifest = {"key": final_key([record, more], jobs, folder.store), **record}
        manifest |= describe_run(jobs, folder.store, lambda job: host_launcher().versions(job.recipe))
        is_other = folder.manifest().get("experiment_key") != record.get("experiment_key")
        with folder.store.temporary_folder() as staging:
            kept = write(staging, manifest)
            moved_to = folder.set_aside() if is_other and folder.own_files() else None
            folder.replace_files(staging, manifest, kept or ())
    return moved_to
