"""Running one batch of jobs and storing their outcomes: what every executor and Luigi task comes down to."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cache, partial

from circdem.errors import MachineryError
from circdem.execution.batches import Batch
from circdem.execution.pool import WorkerPool
from circdem.execution.progress import Channel
from circdem.execution.settings import Execution
from circdem.store.jobs import Job
from circdem.store.store import Store
from containers import Launcher, find_launcher
from containers.batch import Request, Worker
from containers.contract import MatrixInput


@cache
def host_launcher() -> Launcher:
    return find_launcher("host")


@dataclass(frozen=True, eq=False)
class Workspace:
    """Where and how jobs run. `engine` is None if none of them needs a container.

    The `chores` are done once each, by a thread that is waiting for a tool.
    """

    store: Store
    engine: Launcher | None
    execution: Execution
    channel: Channel = field(default_factory=Channel)
    pool: WorkerPool = field(default_factory=WorkerPool)
    chores: deque[Callable[[], object]] = field(default_factory=deque)

    def launcher_for(self, job: Job) -> Launcher:
        launcher = host_launcher() if job.on_host else self.engine
        assert launcher
        return launcher

    def pending(self, jobs: Sequence[Job]) -> list[Job]:
        """Return the jobs that have no outcome yet, or one that today's higher limits could change."""
        return [job for job in jobs if not self.store.is_settled(job, self.execution.limits)]

    def verified_image_id(self, job: Job) -> str:
        """Return the id of the job's image, which must be present and the one that the job pins."""
        launcher, name = self.launcher_for(job), job.tool.name
        found = launcher.image_id(job.recipe)
        if job.on_host and found != job.environment:
            raise MachineryError(
                f"This machine's packages for {name} are not those that the run started with."
            )
        if found is None:
            raise MachineryError(
                f"{launcher.describe()} has no image for {name}. Load it with 'circdem images import'."
            )
        if job.environment not in (None, found):
            raise MachineryError(
                f"The image for {name} is {found[:19]}, but the lock pins {str(job.environment)[:19]}. "
                "Load the locked one with 'circdem images import'."
            )
        return found

    def run_pending(self, batch: Batch, heartbeat: Callable[[], None] = lambda: None) -> Iterator[int]:
        """Run and store the batch's pending jobs, yielding after each how many are left."""
        store, limits, first = self.store, self.execution.limits, batch.jobs[0]
        jobs = {
            Request(job.method, job.input_key, partial(_input_of, job, store), job.seed): job
            for job in self.pending(batch.jobs)
        }
        if not jobs:
            return

        def start(resources: ExitStack) -> Worker:
            store.note_image(first.recipe.key, self.verified_image_id(first))
            scratch = resources.enter_context(store.temporary_folder())
            return resources.enter_context(
                closing(Worker(self.launcher_for(first), first.recipe, limits, scratch))
            )

        def while_waiting() -> None:
            heartbeat()
            try:
                chore = self.chores.popleft()
            except IndexError:
                return
            chore()

        with self.pool.worker(batch.tool, start) as worker:
            for request, outcome in worker.run(list(jobs), while_waiting):
                store.write_outcome(jobs.pop(request), outcome, limits)
                yield len(jobs)


def _input_of(job: Job, store: Store) -> MatrixInput:
    """Return only what the method declares: all samples with the design, or else the two-group view."""
    tables = store.read_tables("matrices", job.matrix_key)
    samples, design, contrast = tables["samples"][["condition", *job.columns]], None, None
    if "contrasts" in job.method.supports:
        design, contrast = job.model.matrix(samples), job.model.contrast(samples)
    else:
        samples = job.model.two_group_view(samples)
    columns = tables["samples"].index.get_indexer(samples.index)
    weights = store.outcome(job.weights, tables["counts"].index).table if job.weights else None
    layers = {str(name): tables[name].iloc[:, columns] for name in job.method.layers}
    return MatrixInput(tables["counts"].iloc[:, columns], samples, weights, design, contrast, layers)
