"""Running the jobs that a store lacks as one Slurm job array."""

import shlex
import shutil
import sys
import time
import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from circdem.core.files import write_text
from circdem.core.keys import key_of
from circdem.errors import InputError, MachineryError
from circdem.execution import slurm_queue
from circdem.execution.estimates import CostModel
from circdem.execution.executor import provide_images
from circdem.execution.running import Workspace
from circdem.execution.shards import JobDescription, Shard, plan_shards
from circdem.execution.slurm_queue import ENDED, Element
from circdem.store.jobs import Job

# Beside a job's own memory: the runner with its libraries, and the Python that stores the results.
DEFAULT_EXTRA_MEMORY_MB = 2048
MIN_EXTRA_MEMORY_MB = 512
MIN_POLL_SECONDS, MAX_POLL_SECONDS = 3.0, 60.0
MAX_FAILED_POLLS = 10
# NFS may go on denying for a minute that a node has written a file.
FILE_SYSTEM_LAG_SECONDS = 90
ORDINARY_REASONS = ("None", "Priority", "Resources")
REMEDIES = {
    "TIMEOUT": " Raise --slurm-minutes if this recurs.",
    "OUT_OF_MEMORY": " Raise --slurm-memory if this recurs.",
}


@dataclass(frozen=True, eq=False)
class _Array:
    id: str
    folder: Path
    shards: list[list[Job]]


class SlurmExecutor:
    """Refuses at once, before anything is simulated, if no array could be submitted."""

    def __init__(self, workspace: Workspace, workers: int) -> None:
        slurm_queue.require_slurm()
        self._workspace, self._store, self._workers = workspace, workspace.store, workers
        self._settings, self._limits = workspace.execution.slurm, workspace.execution.limits
        self._memory_mb = self._settings.memory_mb or self._limits.memory_mb + DEFAULT_EXTRA_MEMORY_MB
        # Slurm would kill a method that is within its limit, and that would be recorded as its crash.
        if self._memory_mb < (needed := self._limits.memory_mb + MIN_EXTRA_MEMORY_MB):
            raise InputError(
                f"A run may use {self._limits.memory_mb} MB, so an element needs at least {needed} MB. "
                "Raise --slurm-memory, or lower --memory-limit."
            )
        # Slurm itself then remembers our array, wherever the command that submitted it has gone.
        self._job_name = f"circdem-{key_of(str(self._store.root))[:12]}"

    def run(self, jobs: Sequence[Job]) -> None:
        provide_images(self._workspace, self._workspace.pending(jobs), self._workers)
        try:
            if array := self._submit_missing(jobs):
                self._conclude(array, self._wait(array.id))
        except KeyboardInterrupt:
            slurm_queue.cancel(self._job_name)
            self._note("Cancelled the Slurm array. Finished runs are kept.")
            raise
        finally:
            self._workspace.channel.send("status", "")

    def _note(self, text: str) -> None:
        self._workspace.channel.send("note", text)

    def _submit_missing(self, jobs: Sequence[Job]) -> _Array | None:
        while missing := self._workspace.pending(jobs):
            with FileLock(self._store.root / "slurm" / "submitting.lock"):
                active = [element for element in slurm_queue.elements(self._job_name) if element.is_active]
                if not active:
                    missing = self._workspace.pending(missing)
                    return self._submit(jobs, missing) if missing else None
            self._note(f"Waiting for Slurm array {active[0].array}, which is still working on this folder")
            self._wait(active[0].array)
        return None

    def _submit(self, jobs: Sequence[Job], missing: Sequence[Job]) -> _Array:
        seconds = CostModel(self._store, jobs)
        shards = plan_shards(missing, seconds, self._settings, slurm_queue.max_array_size())
        folder = self._store.root / "slurm" / f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
        for index, shard in enumerate(shards):
            write_text(self._describe(shard).model_dump_json(), folder / f"{index}.json")
        try:
            array_id = slurm_queue.submit(self._job_name, len(shards), self._options(), _script(folder))
        except MachineryError:
            shutil.rmtree(folder)
            raise
        self._note(f"Submitted Slurm array {array_id} (runs: {len(missing):,}, elements: {len(shards):,})")
        return _Array(array_id, folder, shards)

    def _describe(self, jobs: Sequence[Job]) -> Shard:
        return Shard(
            store=self._store.root,
            runtime=self._workspace.engine.name if self._workspace.engine else None,
            limits=self._limits,
            tools=tuple(folder.resolve() for folder in self._workspace.execution.tools),
            descriptions=tuple(map(JobDescription.of, jobs)),
        )

    def _options(self) -> list[str]:
        options = {
            "partition": self._settings.partition,
            "account": self._settings.account,
            "time": self._settings.time_minutes,
            "mem": f"{self._memory_mb}M",
            "ntasks": 1,
            "cpus-per-task": 1,
            "export": "ALL",
            # The script opens its own log, because Slurm reads % and \ in a path as patterns.
            "output": "/dev/null",
            "error": "/dev/null",
        }
        return [f"--{name}={value}" for name, value in options.items() if value is not None]

    def _wait(self, array_id: str) -> dict[str, str]:
        """Wait for the array's end, and return the state in which each element was last seen."""
        started, failed_polls = time.monotonic(), 0
        states: dict[str, str] = {}
        explained = set(ORDINARY_REASONS)
        while True:
            time.sleep(min(max((time.monotonic() - started) / 10, MIN_POLL_SECONDS), MAX_POLL_SECONDS))
            try:
                listed = [each for each in slurm_queue.elements(self._job_name) if each.array == array_id]
            except MachineryError as error:
                if (failed_polls := failed_polls + 1) < MAX_FAILED_POLLS:
                    continue
                raise MachineryError(
                    f"{error}\nArray {array_id} may still be running. The same command will wait for it."
                ) from error
            failed_polls = 0
            states |= {element.index: element.state for element in listed}
            if not (active := [element for element in listed if element.is_active]):
                return states
            self._show(active, explained)

    def _show(self, active: Sequence[Element], explained: set[str]) -> None:
        counts = Counter(element.state.lower() for element in active)
        listed = ", ".join(f"{count} {state}" for state, count in sorted(counts.items()))
        self._workspace.channel.send("status", f"Slurm: {listed}")
        # Slurm accepts some requests that it can never grant, such as more time than a partition allows.
        for reason in {element.reason for element in active if element.state == "PENDING"} - explained:
            explained.add(reason)
            self._note(f"Slurm is holding elements back, for the reason {reason}")

    def _conclude(self, array: _Array, states: dict[str, str]) -> None:
        deadline = time.monotonic() + FILE_SYSTEM_LAG_SECONDS
        left = {str(index): shard for index, shard in enumerate(array.shards)}
        while left := {
            index: missing for index, jobs in left.items() if (missing := self._workspace.pending(jobs))
        }:
            if time.monotonic() > deadline or all(states.get(index) != "COMPLETED" for index in left):
                raise MachineryError(_explain_failure(array, left, states))
            time.sleep(MIN_POLL_SECONDS)


def _script(folder: Path) -> str:
    stem = f'{shlex.quote(str(folder))}/"$SLURM_ARRAY_TASK_ID"'
    # -P keeps files in the user's working folder from shadowing our packages.
    command = f"{shlex.quote(sys.executable)} -P -m circdem.execution.element"
    return f"#!/bin/sh\nexec {command} {stem}.json >>{stem}.log 2>&1\n"


def _explain_failure(array: _Array, left: dict[str, list[Job]], states: dict[str, str]) -> str:
    """Of several elements, it names one that did not merely get cancelled, if there is one."""
    index = min(left, key=lambda index: states.get(index) not in ENDED.keys() - {"CANCELLED"})
    state, log = states.get(index, ""), array.folder / f"{index}.log"
    if log.exists():
        evidence = f"; its log is {log}"
        cause = "".join(log.read_text(errors="replace").strip().splitlines()[-1:])
    else:
        evidence, cause = f" before it wrote its log, {log}", "Can the nodes write to that folder?"
    if state == "FAILED":
        evidence += f"\n{cause}"
    return (
        f"Slurm array {array.id} is incomplete (runs missing: {sum(map(len, left.values())):,}, "
        f"in {len(left)} of {len(array.shards)} elements). "
        f"Element {index} {ENDED.get(state, 'left the queue')}{evidence}\n"
        f"The same command submits only what is missing.{REMEDIES.get(state, '')}"
    )
