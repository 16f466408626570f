"""Wiring a benchmark's plan into Luigi tasks."""

import math
from collections.abc import Iterable, Sequence

from circdem.commands.benchmark import description_key, record
from circdem.commands.benchmark_plan import BenchmarkPlan
from circdem.core.keys import key_of
from circdem.execution.batches import PRESUMED_WORKERS, plan_batches
from circdem.execution.running import Workspace
from circdem.methods.recipes import Recipe
from circdem.simulators.scenario import Scenario
from circdem.store.jobs import Trial, runnable
from circdem.store.output_folder import OutputFolder
from tasks.step import Step
from tasks.steps import Describe, ProvideImage, RunMethods, Score, Simulate, WriteReport

# Chunks are as small as these minimums allow while their number stays near this.
CHUNKS_PER_STAGE = 150
MIN_MATRICES_TO_SIMULATE = 60
MIN_MATRICES_TO_SCORE = 10
# Every method waits for its matrix and its image, and the longest batches should start first.
PREPARATION_PRIORITY = 1e12


def _chunks(trials: Sequence[Trial], fewest: int) -> list[Sequence[Trial]]:
    size = max(fewest, math.ceil(len(trials) / CHUNKS_PER_STAGE))
    by_scenario: dict[Scenario, list[Trial]] = {}
    for trial in trials:
        by_scenario.setdefault(trial.matrix.scenario, []).append(trial)
    return [own[start : start + size] for own in by_scenario.values() for start in range(0, len(own), size)]


def _image(workspace: Workspace, recipe: Recipe) -> Step:
    assert workspace.engine
    # Only an engine that builds needs the base, and two workers should not both wait for it.
    needs = [_image(workspace, recipe.parent)] if recipe.parent and workspace.engine.builds else []
    name = f"{recipe.name}, {recipe.key[:12]}, {workspace.engine.scope}"
    return ProvideImage(workspace, name, needs, recipe=recipe, priority=PREPARATION_PRIORITY)


def last_task(
    plan: BenchmarkPlan, folder: OutputFolder, workspace: Workspace, workers: int = PRESUMED_WORKERS
) -> Step:
    """Return the task that writes the report. It requires all others: simulate, run each method, score."""
    makers: dict[str, Step] = {}

    def makers_of(keys: Iterable[str]) -> list[Step]:
        return list(dict.fromkeys(makers[key] for key in keys if key in makers))

    for trials in _chunks(plan.trials, MIN_MATRICES_TO_SIMULATE):
        matrices = {trial.matrix.key: trial.matrix for trial in trials}
        name = f"{trials[0].matrix.scenario}, {key_of(list(matrices))[:12]}"
        task: Step = Simulate(
            workspace, name, matrices=list(matrices.values()), priority=PREPARATION_PRIORITY
        )
        makers |= dict.fromkeys(matrices, task)

    scenario_of = {trial.matrix.key: str(trial.matrix.scenario) for trial in plan.trials}
    for batch in plan_batches(runnable(plan.jobs), workers):
        jobs = batch.jobs
        methods = ", ".join(dict.fromkeys(job.method.id for job in jobs))
        scenarios = "; ".join(dict.fromkeys(scenario_of[job.matrix_key] for job in jobs))
        needs = makers_of(
            [*(job.matrix_key for job in jobs), *(job.weights.key for job in jobs if job.weights)]
        )
        needs += [] if jobs[0].on_host else [_image(workspace, jobs[0].recipe)]
        name = f"{methods} on {scenarios}, {len(jobs)} runs, {batch.key[:12]}"
        task = RunMethods(workspace, name, needs, batch=batch, priority=batch.seconds)
        makers |= {job.key: task for job in jobs}

    last: list[Step] = []
    for trials in _chunks(plan.trials, MIN_MATRICES_TO_SCORE):
        keys = [key for trial in trials for key in (trial.matrix.key, *(job.key for job in trial.jobs))]
        name = f"{trials[0].matrix.scenario}, {key_of(keys)[:12]}"
        last.append(Score(workspace, name, makers_of(keys), trials=trials))
    for source in plan.sources:
        last.append(
            Describe(workspace, f"{source.settings.name}, {description_key(source)[:12]}", source=source)
        )
    return WriteReport(workspace, key_of(record(plan, folder))[:12], last, plan=plan, output_folder=folder)
