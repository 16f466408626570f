"""Wiring jobs into Luigi tasks. All commands run methods through this graph."""

import math
from collections.abc import Iterable, Sequence

from circdem.core.keys import key_of
from circdem.execution.batches import plan_batches
from circdem.methods.recipes import Recipe
from circdem.store.jobs import Job, Trial, runnable
from circdem.store.matrices import Cell
from tasks.running import ProvideImage, RunMethods, Simulate
from tasks.scoring import Score
from tasks.step import Step, Workspace

# Chunks are as small as these minimums allow while their number stays near this.
CHUNKS_PER_STAGE = 150
MIN_MATRICES_TO_SIMULATE = 60
MIN_MATRICES_TO_SCORE = 10
# Every method waits for its matrix and its image, and the longest batches should start first.
PREPARATION_PRIORITY = 1e12


class JobGraph:
    """The tasks for some trials, and for `real_jobs` on matrices that are in the store already."""

    def __init__(
        self, workspace: Workspace, trials: Sequence[Trial] = (), real_jobs: Sequence[Job] = ()
    ) -> None:
        self.workspace, self.trials = workspace, trials
        self.jobs = runnable([*(job for trial in trials for job in trial.jobs), *real_jobs])
        self._makers: dict[str, Step] = {}
        self.simulations = [self._simulation(chunk) for chunk in self._chunks(MIN_MATRICES_TO_SIMULATE)]
        self.batches: list[Step] = []
        for batch in plan_batches(self.jobs):
            inputs = [job.matrix_key for job in batch.jobs] + [
                job.weights.key for job in batch.jobs if job.weights
            ]
            task = RunMethods(
                workspace=workspace,
                name=f"{batch.tool.name}, {len(batch.jobs)} runs, {batch.key[:12]}",
                needs=(self.image(batch.jobs[0].recipe), *self._makers_of(inputs)),
                batch=batch,
            )
            task.priority = batch.seconds
            self._makers |= {job.key: task for job in batch.jobs}
            self.batches.append(task)

    def _chunks(self, fewest: int) -> list[Sequence[Trial]]:
        size = max(fewest, math.ceil(len(self.trials) / CHUNKS_PER_STAGE))
        by_cell: dict[Cell, list[Trial]] = {}
        for trial in self.trials:
            by_cell.setdefault(trial.matrix.cell, []).append(trial)
        return [
            trials[start : start + size]
            for trials in by_cell.values()
            for start in range(0, len(trials), size)
        ]

    def _makers_of(self, keys: Iterable[str]) -> tuple[Step, ...]:
        return tuple(dict.fromkeys(self._makers[key] for key in keys if key in self._makers))

    def _simulation(self, trials: Sequence[Trial]) -> Step:
        matrices = tuple(trial.matrix for trial in trials)
        name = f"{matrices[0].cell}, {key_of([matrix.key for matrix in matrices])[:12]}"
        task = Simulate(workspace=self.workspace, name=name, matrices=matrices)
        task.priority = PREPARATION_PRIORITY
        self._makers |= {matrix.key: task for matrix in matrices}
        return task

    def image(self, recipe: Recipe) -> Step:
        # Only an engine that builds needs the base, and two workers should not both wait for it.
        needs = (self.image(recipe.parent),) if recipe.parent and self.workspace.runtime.builds else ()
        name = f"{recipe.name}, {recipe.key[:12]}, {self.workspace.runtime.scope}"
        task = ProvideImage(workspace=self.workspace, name=name, needs=needs, recipe=recipe)
        task.priority = PREPARATION_PRIORITY
        return task

    def scores(self, diagnostics: bool) -> list[Step]:
        tasks: list[Step] = []
        for trials in self._chunks(MIN_MATRICES_TO_SCORE):
            keys = [key for trial in trials for key in (trial.matrix.key, *(job.key for job in trial.jobs))]
            tasks.append(
                Score(
                    workspace=self.workspace,
                    name=f"{trials[0].matrix.cell}, {key_of(keys, diagnostics)[:12]}",
                    needs=self._makers_of(keys),
                    trials=tuple(trials),
                    diagnostics=diagnostics,
                )
            )
        return tasks
