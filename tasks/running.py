"""Tasks that make matrices and images, and run methods on them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial

from circdem.core.errors import MachineryError
from circdem.core.limits import Limits
from circdem.execution.batches import Batch
from circdem.methods.recipes import Recipe
from circdem.simulators import SIMULATORS
from circdem.store.jobs import Job
from circdem.store.matrices import SimulatedMatrix
from circdem.store.store import Store
from containers import Launcher
from containers.batch import Request, run_batch
from containers.contract import MatrixInput
from tasks.step import Step


class ProvideImage(Step):
    recipe: Recipe

    def complete(self) -> bool:
        return self.workspace.runtime.image_id(self.recipe) is not None

    def work(self) -> None:
        self.workspace.channel.send("note", f"Building the image for {self.recipe.name} (needed once)")
        self.workspace.runtime.provide(self.recipe, self._progress)
        self.workspace.channel.send("status", "")

    def _progress(self, message: str) -> None:
        self.show(message)
        self.workspace.channel.send("status", message)


class Simulate(Step):
    """Replicates of one cell, from one fit of its simulator."""

    matrices: Sequence[SimulatedMatrix]

    def _missing(self) -> list[SimulatedMatrix]:
        return [
            matrix for matrix in self.matrices if not self.workspace.store.has_tables("matrices", matrix.key)
        ]

    def complete(self) -> bool:
        return not self._missing()

    def work(self) -> None:
        cell, missing = self.matrices[0].cell, self._missing()
        simulator = SIMULATORS[cell.simulator](cell.source.study, cell.settings)
        for done, matrix in enumerate(missing, start=1):
            simulation = simulator.draw(cell.sizes, matrix.kind, matrix.rng("counts"))
            self.workspace.store.write_tables(
                "matrices",
                matrix.key,
                {name: table for name, table in vars(simulation).items() if table is not None},
            )
            self.show(f"{done} of {len(missing)} matrices", done / len(missing))


class RunMethods(Step):
    """One container, which works through the jobs of a batch that have no outcome yet."""

    batch: Batch

    def complete(self) -> bool:
        return all(
            self.workspace.store.is_settled(job, self.workspace.execution.limits) for job in self.batch.jobs
        )

    def work(self) -> None:
        workspace, total = self.workspace, len(self.batch.jobs)
        self.show(f"Starting {self.batch.tool.name}")
        for left in settle(
            self.batch, workspace.store, workspace.runtime, workspace.execution.limits, self.heartbeat
        ):
            self.show(f"{total - left} of {total} runs", 1 - left / total)


def settle(
    batch: Batch, store: Store, runtime: Launcher, limits: Limits, heartbeat: Callable[[], None]
) -> Iterator[int]:
    """Run and store the batch's unsettled jobs, yielding after each how many are left."""
    jobs = {
        Request(job.method, job.input_key, partial(_input_of, job, store), job.seed): job
        for job in batch.jobs
        if not store.is_settled(job, limits)
    }
    if not jobs:
        return
    recipe = batch.jobs[0].recipe
    store.note_image(recipe.key, verified_image_id(batch.jobs[0], runtime))
    with store.temporary_folder() as scratch:
        finished = run_batch(runtime, recipe, list(jobs), limits, scratch, heartbeat)
        with closing(finished):
            for request, outcome in finished:
                store.write_outcome(jobs.pop(request), outcome, limits)
                yield len(jobs)


def verified_image_id(job: Job, runtime: Launcher) -> str:
    found = runtime.image_id(job.recipe)
    if found is None:
        raise MachineryError(
            f"{runtime.describe()} has no image for {job.tool.name}. Load it with 'circdem images import'."
        )
    if job.pinned_image not in (None, found):
        raise MachineryError(
            f"The image for {job.tool.name} is {found[:19]}, but the lock pins {str(job.pinned_image)[:19]}. "
            "Load the locked one with 'circdem images import'."
        )
    return found


def _input_of(job: Job, store: Store) -> MatrixInput:
    matrix = store.read_tables("matrices", job.matrix_key)
    weights = store.outcome(job.weights, matrix["counts"].index).table if job.weights else None
    return MatrixInput(matrix["counts"], matrix["samples"][["condition", *job.columns]], weights)
