"""Running many jobs of one tool in one container, or in one subprocess on the host."""

import shutil
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from circdem.core.files import atomically
from circdem.core.limits import Limits
from circdem.core.outcome import Outcome, Status
from circdem.errors import DISK_FULL, MachineryError
from circdem.methods.catalogue import Method
from circdem.methods.recipes import Recipe
from containers import contract
from containers.contract import MatrixInput
from containers.launcher import Launcher

# Polls cost CPU time, so they are frequent only near a batch's end, and slow down as it goes on.
POLL_SHARE, MIN_POLL_SECONDS, EARLY_POLL_SECONDS, MAX_POLL_SECONDS = 0.02, 0.01, 0.2, 1.0
# Beyond a job's own limit: for loading libraries on a slow file system.
STALL_GRACE_SECONDS = 600
FULL_DISK_BYTES = 1_000_000


@dataclass(frozen=True, eq=False)
class Request:
    """One job. Requests with the same `matrix_name` share one input, which `load` gives."""

    method: Method
    matrix_name: str
    load: Callable[[], MatrixInput]
    seed: int


@dataclass(frozen=True, eq=False)
class _Staged:
    request: Request
    features: pd.Index
    samples: pd.Index


class Worker:
    """A tool's container or process, which starts with the first batch and ends with `close`."""

    def __init__(self, launcher: Launcher, recipe: Recipe, limits: Limits, scratch: Path) -> None:
        self._launcher, self._recipe, self._limits = launcher, recipe, limits
        self._batches, self._resources = 0, ExitStack()
        self._last_output: deque[bytes] = deque(maxlen=50)
        scratch.mkdir(parents=True, exist_ok=True)
        temporary = tempfile.TemporaryDirectory(dir=scratch, prefix="batch-", ignore_cleanup_errors=True)
        self._folder = Path(self._resources.enter_context(temporary)).resolve()

    @property
    def is_warm(self) -> bool:
        """Whether it runs, and has said that it takes further batches."""
        return (self._folder / "out" / "warm").exists() and self._listener.is_alive()

    def close(self) -> None:
        self._resources.close()

    def run(
        self, requests: Sequence[Request], heartbeat: Callable[[], None] = lambda: None
    ) -> Generator[tuple[Request, Outcome]]:
        """Yield each outcome within a second of its job's end, so that an interruption loses little.

        `heartbeat` is called at least once a second, and may raise to end the batch.
        """
        self._batches += 1
        waiting, seconds, idle_seconds = _stage(requests, self._limits, self._folder, self._batches), 0.0, 0.0
        if self._batches == 1:
            self._start()
        while waiting:
            heartbeat()
            ended = not self._listener.is_alive()
            for job_folder in (self._folder / "out").iterdir():
                if job_folder.name in waiting and (job_folder / "status.json").exists():
                    staged = waiting.pop(job_folder.name)
                    yield staged.request, _collect(staged, job_folder)
                    idle_seconds = 0.0
            if waiting and ended:
                raise self._ended_early(len(waiting))
            if idle_seconds > self._limits.seconds + STALL_GRACE_SECONDS:
                raise MachineryError(f"The runner for {self._recipe.name} ignores its jobs' time limit.")
            if waiting:
                early = min(MIN_POLL_SECONDS * len(waiting) ** 2, EARLY_POLL_SECONDS)
                pause = min(max(POLL_SHARE * seconds, early), MAX_POLL_SECONDS)
                self._listener.join(pause)
                seconds, idle_seconds = seconds + pause, idle_seconds + pause
        for matrix in (self._folder / "in").glob("m*"):
            shutil.rmtree(matrix, ignore_errors=True)

    def _start(self) -> None:
        running = self._launcher.run(self._recipe, self._folder, self._limits.memory_mb)
        printed = self._resources.enter_context(running)
        self._listener = threading.Thread(target=_keep_last, args=(printed, self._last_output), daemon=True)
        self._listener.start()

    def _ended_early(self, unfinished: int) -> MachineryError:
        if _disk_is_full(self._folder):
            return MachineryError(DISK_FULL)
        output = b"".join(self._last_output).decode(errors="replace").strip()[-1500:]
        kind = "container" if self._launcher.isolates else "process"
        return MachineryError(
            f"The {kind} for {self._recipe.name} ended with {unfinished} of its jobs unfinished."
            + (f" Its last output was:\n{output}" if output else "")
        )


def run_batch(
    launcher: Launcher,
    recipe: Recipe,
    requests: Sequence[Request],
    limits: Limits,
    scratch: Path,
    heartbeat: Callable[[], None] = lambda: None,
) -> Generator[tuple[Request, Outcome]]:
    """Yield the outcomes of `Worker.run`, from a worker that ends with the batch."""
    with closing(Worker(launcher, recipe, limits, scratch)) as worker:
        yield from worker.run(requests, heartbeat)


def _disk_is_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < FULL_DISK_BYTES


def _keep_last(printed: Iterator[bytes], recent: deque[bytes]) -> None:
    for chunk in printed:
        recent.append(chunk)


def _stage(requests: Sequence[Request], limits: Limits, folder: Path, batch: int) -> dict[str, _Staged]:
    """Write the input of a worker's batch. Its names differ from those of earlier ones."""
    (folder / "in").mkdir(exist_ok=True)
    (folder / "out").mkdir(exist_ok=True)
    suffix = f"-{batch}" if batch > 1 else ""
    by_matrix: dict[str, list[Request]] = {}
    for request in requests:
        by_matrix.setdefault(request.matrix_name, []).append(request)
    staged: dict[str, _Staged] = {}
    rows = []
    for number, sharing in enumerate(by_matrix.values(), start=1):
        matrix = sharing[0].load()
        contract.write_matrix(matrix, folder / "in" / f"m{number}{suffix}")
        for request in sharing:
            job_id = f"j{len(staged) + 1}{suffix}"
            staged[job_id] = _Staged(request, matrix.counts.index, matrix.counts.columns)
            rows.append(contract.job_row(job_id, request.method, f"m{number}{suffix}", request.seed, limits))
    jobs = pd.DataFrame(rows)
    if any(job.request.method.produces != "results" for job in staged.values()):
        jobs["produces"] = [job.request.method.produces for job in staged.values()]
    with atomically(folder / "in" / f"jobs{suffix}.csv") as partial:
        jobs.to_csv(partial, index=False)
    return staged


def _collect(staged: _Staged, job_folder: Path) -> Outcome:
    """Read a finished job, give it back its own names, and free its disk space."""
    method = staged.request.method
    outcome = contract.read_outcome(job_folder, method, len(staged.features), len(staged.samples))
    # The disk may be to blame for the failure, which then must not be stored as the method's.
    if outcome.status is Status.ERROR and _disk_is_full(job_folder):
        raise MachineryError(DISK_FULL)
    shutil.rmtree(job_folder, ignore_errors=True)
    if outcome.table is None:
        return outcome
    table = outcome.table.set_axis(staged.features)
    return replace(
        outcome, table=table.set_axis(staged.samples, axis=1) if method.produces == "weights" else table
    )
