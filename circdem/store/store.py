"""Intermediate results, each under its key and each written whole or not at all."""

import json
import os
import shutil
import socket
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from circdem.core.files import atomically, write_text
from circdem.core.limits import Limits
from circdem.core.outcome import Outcome, Status
from circdem.core.study import Simulation
from circdem.errors import MachineryError
from circdem.store.jobs import Job

STORE_FOLDER = "circdem-store"

Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Store:
    root: Path

    def _tables_path(self, kind: str, key: str) -> Path:
        return self.root / kind / key

    def has_tables(self, kind: str, key: str) -> bool:
        return self._tables_path(kind, key).is_dir()

    def write_tables(self, kind: str, key: str, tables: Mapping[str, pd.DataFrame]) -> None:
        path = self._tables_path(kind, key)
        path.parent.mkdir(parents=True, exist_ok=True)
        with self.temporary_folder() as folder:
            (staged := folder / key).mkdir()
            for name, table in tables.items():
                table.to_parquet(staged / f"{name}.parquet", compression="zstd")
            try:
                staged.rename(path)
            except OSError:
                # Another run may have stored the same thing first.
                if not path.is_dir():
                    raise

    def read_tables(self, kind: str, key: str) -> Tables:
        files = sorted(self._tables_path(kind, key).iterdir())
        return {file.stem: _read_parquet(file, file.parent).to_pandas(use_threads=False) for file in files}

    def read_simulation(self, key: str) -> Simulation:
        return Simulation(**self.read_tables("matrices", key))

    def _result_path(self, job: Job) -> Path:
        return self.root / f"results/{job.key[:2]}/{job.key}.parquet"

    def _failure_path(self, job: Job) -> Path:
        return self.root / f"failures/{job.key}.json"

    def write_outcome(self, job: Job, outcome: Outcome, limits: Limits) -> None:
        usage = {"cpu_seconds": outcome.cpu_seconds, "peak_memory_mb": outcome.peak_memory_mb}
        if outcome.table is None:
            record = {"status": outcome.status, "message": outcome.message, "limits": limits.model_dump()}
            write_text(json.dumps(record | usage), self._failure_path(job))
            return
        columns = list(outcome.table.to_numpy().T)
        table = pa.table(columns, names=list(outcome.table.columns), metadata={"usage": json.dumps(usage)})
        with atomically(self._result_path(job)) as partial:
            pq.write_table(
                table, partial, compression="zstd", use_dictionary=False, use_byte_stream_split=True
            )

    def has_result(self, job: Job) -> bool:
        return self._result_path(job).exists()

    def failure(self, job: Job) -> dict[str, Any] | None:
        """The record of why the job, or its weights step, gave no result."""
        if self.has_result(job):
            return None
        if job.weights and (record := self.failure(job.weights)):
            return record | {
                "message": f"The weights step {job.weights.method.id} failed: {record['message']}"
            }
        try:
            return json.loads(self._failure_path(job).read_bytes())
        except FileNotFoundError:
            return None

    def is_settled(self, job: Job, limits: Limits) -> bool:
        """Whether running the job under these limits could tell nothing new."""
        if job.lacking or self.has_result(job):
            return True
        if (record := self.failure(job)) is None:
            return False
        limit = {Status.TIMEOUT: "seconds", Status.OUT_OF_MEMORY: "memory_mb"}.get(record["status"])
        return limit is None or getattr(limits, limit) <= record["limits"][limit]

    def failures_among(self, jobs: Iterable[Job]) -> dict[str, dict[str, Any] | None]:
        """Keys say what was run but not how it ended, so whatever depends on outcomes also hashes this."""
        failed = {path.stem for path in self.root.glob("failures/*.json")}
        steps = (step for job in jobs for step in (job.weights, job) if step and step.key in failed)
        return {step.key: record for step in steps if (record := self.failure(step))}

    def forget_failure(self, job: Job) -> None:
        self._failure_path(job).unlink(missing_ok=True)

    def usage(self, job: Job) -> dict[str, float]:
        """CPU seconds and peak memory of a job that has a result, without its weights step."""
        return json.loads(pq.read_schema(self._result_path(job)).metadata[b"usage"])

    def outcome(self, job: Job, features: pd.Index) -> Outcome:
        """A settled job's outcome; a method that uses weights is charged their time."""
        if job.lacking:
            return Outcome(Status.NOT_APPLICABLE, message=f"It needs {job.lacking}.")
        if record := self.failure(job):
            usage = {name: record[name] for name in ("cpu_seconds", "peak_memory_mb")}
            return Outcome(Status(record["status"]), message=record["message"], **usage)
        stored = _read_parquet(self._result_path(job), self._result_path(job))
        columns = {name: stored[name].to_numpy() for name in stored.column_names}
        outcome = Outcome(
            Status.OK, pd.DataFrame(columns, index=features), **json.loads(stored.schema.metadata[b"usage"])
        )
        if job.weights and self.has_result(job.weights):
            return replace(outcome, cpu_seconds=outcome.cpu_seconds + self.usage(job.weights)["cpu_seconds"])
        return outcome

    def note_image(self, recipe_key: str, image_id: str) -> None:
        """Two builds of one recipe differ in id, and the manifest must name the one that ran."""
        write_text(image_id, self.root / "images" / recipe_key / image_id.replace(":", "-"))

    def images_used(self, recipe_key: str) -> list[str]:
        """Ids, the most recently used first."""
        notes = (self.root / "images" / recipe_key).glob("sha256-*")
        return [note.read_text() for note in sorted(notes, key=lambda note: -note.stat().st_mtime)]

    @contextmanager
    def temporary_folder(self) -> Iterator[Path]:
        """On the store's file system, and named for its process so that `sweep` can tell if it is in use."""
        (self.root / "scratch").mkdir(exist_ok=True)
        owner = f"{socket.gethostname()}_{os.getpid()}_"
        with tempfile.TemporaryDirectory(
            prefix=owner, dir=self.root / "scratch", ignore_cleanup_errors=True
        ) as name:
            yield Path(name)

    def sweep(self) -> None:
        """Remove the temporary folders of this host's dead processes."""
        prefix = f"{socket.gethostname()}_"
        for folder in self.root.glob("scratch/*"):
            pid = folder.name.removeprefix(prefix).partition("_")[0]
            if folder.name.startswith(prefix) and pid.isdigit() and not _is_alive(int(pid)):
                shutil.rmtree(folder, ignore_errors=True)


def _read_parquet(path: Path, stored_unit: Path) -> pa.Table:
    try:
        with pq.ParquetFile(path) as file:
            return file.read(use_threads=False)
    except pa.ArrowInvalid as error:
        raise MachineryError(
            f"{stored_unit} is damaged. Delete it, and circdem will make it again."
        ) from error


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)
