"""The tasks of a benchmark's graph. Each calls one function of circdem, and asks the store if it is done."""

from collections.abc import Sequence

from circdem.commands import benchmark, scoring
from circdem.commands.benchmark_plan import BenchmarkPlan, Source
from circdem.execution.batches import Batch
from circdem.execution.executor import provide_image
from circdem.methods.recipes import Recipe
from circdem.simulators.scenario import SimulatedMatrix
from circdem.store.jobs import Trial
from circdem.store.output_folder import OutputFolder
from tasks.step import Step


class ProvideImage(Step):
    recipe: Recipe

    def complete(self) -> bool:
        return bool(self.workspace.engine and self.workspace.engine.image_id(self.recipe))

    def work(self) -> None:
        provide_image(self.workspace, self.recipe, self.heartbeat)


class Simulate(Step):
    matrices: Sequence[SimulatedMatrix]

    def complete(self) -> bool:
        return not scoring.missing_matrices(self.matrices, self.workspace.store)

    def work(self) -> None:
        for left in scoring.simulate(self.matrices, self.workspace.store):
            self.show(left, len(self.matrices), "matrices")


class RunMethods(Step):
    batch: Batch

    def complete(self) -> bool:
        return not self.workspace.pending(self.batch.jobs)

    def work(self) -> None:
        for left in self.workspace.run_pending(self.batch, self.heartbeat):
            self.show(left, len(self.batch.jobs), "runs")


class Score(Step):
    trials: Sequence[Trial]

    def complete(self) -> bool:
        return all(scoring.is_scored(trial, True, self.workspace) for trial in self.trials)

    def work(self) -> None:
        for done, trial in enumerate(self.trials, start=1):
            scoring.score(trial, True, self.workspace)
            self.show(len(self.trials) - done, len(self.trials), "matrices")


class Describe(Step):
    source: Source

    def complete(self) -> bool:
        return self.workspace.store.has_tables("descriptions", benchmark.description_key(self.source))

    def work(self) -> None:
        benchmark.describe(self.source, self.workspace.store)


class WriteReport(Step):
    plan: BenchmarkPlan
    output_folder: OutputFolder

    def complete(self) -> bool:
        return benchmark.is_finished(self.plan, self.output_folder)

    def work(self) -> None:
        self.workspace.channel.send("status", "writing the report")
        benchmark.finish(self.plan, self.output_folder)
