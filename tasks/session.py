"""One command's use of Luigi: checking that it can start, running tasks, and reporting how it went."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import luigi

from circdem.commands.configuration import Execution
from circdem.core.errors import MachineryError
from circdem.core.outcome import Outcome
from circdem.execution.progress import Monitor, Tally
from circdem.execution.slurm import Cluster
from circdem.store.jobs import Job, Trial, runnable
from circdem.store.matrices import RealMatrix
from circdem.store.output_folder import OutputFolder
from circdem.store.store import Tables
from containers import find_launcher
from tasks.graph import JobGraph
from tasks.luigi_setup import choose_scheduler, default_workers
from tasks.running import verified_image_id
from tasks.scoring import gather_scores
from tasks.step import Workspace


@dataclass(frozen=True)
class RunOptions:
    """Choices of one invocation, which change no result."""

    workers: int | None = None
    slurm: bool = False
    retry_failed: bool = False
    quiet: bool = False


class Session:
    """Refuses to start, before it writes anything, unless the folder is safe and a runtime answers."""

    def __init__(
        self, folder: OutputFolder, outputs: Iterable[str], execution: Execution, options: RunOptions
    ) -> None:
        folder.check(outputs)
        self.workspace = Workspace(folder, find_launcher(execution.runtime), execution)
        self.options = options
        self._retried: set[str] = set()
        self.say(f"Containers: {self.workspace.runtime.describe()}")
        folder.prepare()

    def say(self, text: str) -> None:
        if not self.options.quiet:
            print(text, file=sys.stderr)

    def admit(self, jobs: Sequence[Job]) -> list[Job]:
        """Apply the image lock and the request to retry; return the jobs that are left to run."""
        store, steps = self.workspace.store, runnable(jobs)
        if self.options.retry_failed:
            for job in steps:
                if job.key not in self._retried:
                    store.forget_failure(job)
                    self._retried.add(job.key)
        pending = [job for job in steps if not store.is_settled(job, self.workspace.execution.limits)]
        for job in {job.tool: job for job in pending}.values():
            if job.pinned_image or not self.workspace.runtime.builds:
                verified_image_id(job, self.workspace.runtime)
        return pending

    def monitor(
        self, title: str, jobs: Sequence[Job], pending: list[Job], print_errors: bool = False
    ) -> Monitor:
        tally = self._tally(len(runnable(jobs)), pending)
        return Monitor(self.workspace.channel, title, tally, self.options.quiet, print_errors)

    def _tally(self, total: int, pending: list[Job]) -> Tally:
        store, limits = self.workspace.store, self.workspace.execution.limits
        work = sum(job.declared_seconds for job in pending) or 1.0
        left = list(pending)

        def tally() -> tuple[int, int, float]:
            left[:] = [job for job in left if not store.is_settled(job, limits)]
            return total - len(left), total, 1 - sum(job.declared_seconds for job in left) / work

        return tally

    def run(self, title: str, graph: JobGraph, goals: Sequence[luigi.Task]) -> None:
        """Bring about `goals`, whose methods are the graph's."""
        pending = self.admit(graph.jobs)
        choose_scheduler()
        with self.monitor(title, graph.jobs, pending) as monitor:
            ready = self._run_on_slurm(graph, pending) if self.options.slurm and pending else True
            succeeded = ready and self._build(goals)
        if monitor.errors or not succeeded:
            raise MachineryError(next(iter(monitor.errors), "The run stopped before it was complete."))

    def _run_on_slurm(self, graph: JobGraph, pending: Sequence[Job]) -> bool:
        """False if the images or the matrices, which are made here, could not be."""
        cluster = Cluster(self.workspace)
        images = [graph.image(recipe) for recipe in dict.fromkeys(job.recipe for job in pending)]
        if prepared := self._build([*images, *graph.simulations]):
            cluster.settle(graph.jobs)
        return prepared

    def _build(self, goals: Sequence[luigi.Task]) -> bool:
        luigi.build(list(goals), workers=self.options.workers or default_workers())
        return all(goal.complete() for goal in goals)

    def score(self, title: str, trials: Sequence[Trial]) -> Tables:
        """Simulate, run and score; the tables are those of `score_runs`, over all trials."""
        graph = JobGraph(self.workspace, trials)
        self.run(title, graph, graph.scores(diagnostics=False))
        return gather_scores(trials, False, self.workspace.store)

    def analyse(self, title: str, matrix: RealMatrix, jobs: Sequence[Job]) -> dict[str, Outcome]:
        """Run methods on a real matrix."""
        store, study = self.workspace.store, matrix.study
        if not store.has_tables("matrices", matrix.key):
            store.write_tables("matrices", matrix.key, {"counts": study.counts, "samples": study.samples})
        graph = JobGraph(self.workspace, real_jobs=jobs)
        self.run(title, graph, graph.batches)
        return {job.method.id: store.outcome(job, study.counts.index) for job in jobs}
