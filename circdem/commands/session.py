"""One command's use of an output folder: running its jobs, and publishing its files."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from threadpoolctl import threadpool_limits

from circdem.commands import scoring
from circdem.commands.experiment import Experiment
from circdem.commands.planner import Planner
from circdem.commands.publishing import Writer, publish
from circdem.core.outcome import Outcome
from circdem.execution.executor import Executor, Heartbeat, LocalExecutor, in_threads
from circdem.execution.progress import Channel, Monitor
from circdem.execution.running import Workspace
from circdem.execution.settings import RunOptions, default_workers
from circdem.execution.slurm import SlurmExecutor
from circdem.execution.tally import Tally
from circdem.simulators.scenario import Scenario, SimulatedMatrix
from circdem.store.jobs import Job, RealMatrix, Trial, jobs_of, runnable
from circdem.store.output_folder import OutputFolder
from circdem.store.store import Tables

# As many as a race has scenarios. A benchmark may have far more, and a fit can be large.
FITS_KEPT = 6


@dataclass(frozen=True)
class Outlook:
    """The jobs that are expected after those at hand, for the time left, and the words for "if so"."""

    jobs: Sequence[Job] = ()
    proviso: str = ""


class Session:
    """Refuses to start, before it writes anything, if writing `outputs` would lose a file of the user's."""

    def __init__(
        self,
        folder: OutputFolder,
        outputs: Iterable[str],
        planner: Planner,
        options: RunOptions,
        channel: Channel | None = None,
    ) -> None:
        folder.check(outputs)
        self.folder, self.store, self.planner, self.options = folder, folder.store, planner, options
        self.workspace = Workspace(self.store, planner.engine, planner.execution, channel or Channel())
        self.workers = options.workers or default_workers()
        self.executor: Executor = (SlurmExecutor if options.slurm else LocalExecutor)(
            self.workspace, self.workers
        )
        self.jobs: dict[str, Job] = {}
        self._monitor = Monitor(
            self.workspace.channel, Tally(self.workspace.pending, self.store), options.quiet
        )
        self._fit = lru_cache(FITS_KEPT)(Scenario.fit)
        if planner.engine:
            self.say(f"Containers: {planner.engine.describe()}")
        folder.prepare()

    def say(self, text: str) -> None:
        if not self.options.quiet:
            print(text, file=sys.stderr)

    @contextmanager
    def many_rounds(self) -> Iterator[None]:
        """Keep tools running, and one display of progress, from one call of `run` to the next."""
        with self._monitor, self.workspace.pool.keeping(self.workers):
            yield

    def begin(self, title: str, jobs: Sequence[Job], outlook: Outlook = Outlook()) -> Monitor:
        """Record the jobs, apply the image lock and the request to retry, and return their monitor."""
        workspace, steps = self.workspace, runnable(jobs)
        for job in steps if self.options.retry_failed else ():
            if job.key not in self.jobs:
                self.store.forget_failure(job)
        self.jobs |= {job.key: job for job in (*jobs, *steps)}
        for job in {job.tool: job for job in workspace.pending(steps)}.values():
            if job.environment or not workspace.launcher_for(job).builds:
                workspace.verified_image_id(job)
        self._monitor.expect(title, runnable([*steps, *outlook.jobs]), outlook.proviso)
        return self._monitor

    def execute(self, jobs: Sequence[Job], simulated: Iterable[SimulatedMatrix]) -> None:
        """Draw the matrices that the store lacks, and leave an outcome for each job."""
        by_scenario: dict[Scenario, list[SimulatedMatrix]] = {}
        for matrix in simulated:
            by_scenario.setdefault(matrix.scenario, []).append(matrix)

        def simulate(matrices: list[SimulatedMatrix], heartbeat: Heartbeat) -> None:
            for _left in scoring.simulate(matrices, self.store, self._fit):
                heartbeat()

        with threadpool_limits(1):
            in_threads((partial(simulate, matrices) for matrices in by_scenario.values()), self.workers)
        self.executor.run(runnable(jobs))

    def run(
        self,
        title: str,
        real: Mapping[Job, RealMatrix],
        trials: Sequence[Trial] = (),
        outlook: Outlook = Outlook(),
    ) -> dict[Job, Outcome]:
        """Run jobs on real matrices and on simulated ones together, and return the outcomes of the former."""
        for matrix in real.values():
            if not self.store.has_tables("matrices", matrix.key):
                self.store.write_tables("matrices", matrix.key, matrix.tables)
        jobs = [*real, *jobs_of(trials)]
        with self.begin(title, jobs, outlook):
            self.execute(jobs, [trial.matrix for trial in trials])
        return {job: self.store.outcome(job, matrix.tables["counts"].index) for job, matrix in real.items()}

    def score(self, title: str, trials: Sequence[Trial], outlook: Outlook = Outlook()) -> Tables:
        """Simulate, run and score. Return the tables of `score_runs`, over all trials."""
        self.run(title, {}, trials, outlook)
        for trial in trials:
            scoring.score(trial, False, self.workspace)
        return scoring.gather_scores(trials, False, self.store)

    def publish_results(
        self, experiment: Experiment, record: Mapping[str, Any], write: Writer, more: object = None
    ) -> None:
        """Publish the files of one experiment. Those of any other are kept in a subfolder."""
        record = {"experiment_key": experiment.key, "inputs": {"study": experiment.fingerprints}, **record}
        if moved_to := publish(self.folder, record, list(self.jobs.values()), write, more):
            self.say(f"Moved the results of other inputs or settings to {moved_to}")
