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
) -> None:
    """Replace the folder's final files in one step, unless they are up to date.

    `record` opens the manifest. The files may depend on it, on the jobs' outcomes and on `more`.
    """
    with folder.lock():
        if not folder.is_kept or is_published(folder, record, jobs, more):
            return
        manifest = {"key": final_key([record, more], jobs, folder.store), **record}
        manifest |= describe_run(jobs, folder.store, lambda job: host_launcher().versions(job.recipe))
        with folder.store.temporary_folder() as staging:
            kept = write(staging, manifest)
            folder.replace_files(staging, manifest, kept or ())
