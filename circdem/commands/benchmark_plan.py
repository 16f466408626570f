"""Everything that a benchmark will do, worked out before any of it starts."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from circdem.commands.configuration import Configuration, parse_configuration
from circdem.commands.sources import Source, load_source
from circdem.core.declarations import read_yaml
from circdem.core.errors import InputError
from circdem.core.keys import key_of
from circdem.methods.catalogue import Method
from circdem.qc.filters import apply_filter
from circdem.store.jobs import Job, JobMaker, Trial
from circdem.store.matrices import Cell, SimulatedMatrix
from circdem.store.output_folder import refuse_newer_format

MAX_RUNS = 1_000_000


@dataclass(frozen=True, eq=False)
class BenchmarkPlan:
    configuration: Configuration
    sources: list[Source]
    methods: list[Method]
    trials: list[Trial]
    notes: list[str]

    @cached_property
    def jobs(self) -> list[Job]:
        return [job for trial in self.trials for job in trial.jobs]

    @cached_property
    def results_key(self) -> str:
        """Equal for two plans whose matrices, methods, images and seeds are all the same."""
        return key_of([job.key for job in self.jobs])


def read_plan(path: Path, overrides: dict[str, Any] | None = None) -> BenchmarkPlan:
    """Plan from a configuration, or from the manifest of a run that is to be repeated."""
    content = read_yaml(path)
    if is_manifest := "circdem_version" in content:
        refuse_newer_format(content, path)
        if content.get("command") != "benchmark":
            raise InputError(f"{path} is not the manifest of a benchmark.")
    configuration = parse_configuration(content["configuration"] if is_manifest else content, path)
    plan = plan_benchmark(configuration.overridden(overrides or {}))
    if is_manifest and plan.results_key != content["results_key"]:
        raise InputError(f"Cannot repeat the run of {path}: {_what_changed(plan, content)}.")
    return plan


def _what_changed(plan: BenchmarkPlan, manifest: dict[str, Any]) -> str:
    for source in plan.sources:
        for name, recorded in manifest["inputs"][source.name].items():
            if source.file_hashes.get(name) != recorded:
                return f"{name} has changed since"
    for job in plan.trials[0].jobs:
        if job.recipe.key != manifest["images"].get(job.tool.name, {}).get("recipe", job.recipe.key):
            return (
                f"the recipe of {job.tool.name} is not the one that circdem {manifest['circdem_version']} ran"
            )
    return f"a simulator or a method's parameters differ from those of circdem {manifest['circdem_version']}"


def plan_benchmark(configuration: Configuration) -> BenchmarkPlan:
    maker = JobMaker.for_execution(configuration)
    methods = maker.catalogue.select(configuration.methods)
    sources = [load_source(settings) for settings in configuration.sources]
    notes = [f"{source.name}: {note}" for source in sources for note in source.study.notes]
    cells = []
    for source, settings in zip(sources, configuration.sources, strict=True):
        filtered = replace(source, study=apply_filter(source.study, configuration.filter))
        for simulator in settings.simulators or configuration.simulators:
            for sizes in configuration.samples_per_group:
                cell = Cell(filtered, simulator, configuration.simulation, sizes, configuration.seed)
                if obstacle := cell.obstacle():
                    notes.append(f"Skipped {cell}: {obstacle}")
                    continue
                cells.append(cell)
                if caveat := cell.caveat():
                    notes.append(f"{cell}: {caveat}")
    if not cells:
        raise InputError(f"Nothing can be simulated. {notes[-1]}")
    runs = len(cells) * len(configuration.kinds) * configuration.replicates * len(methods)
    if runs > MAX_RUNS:
        raise InputError(f"This grid has {runs:,} runs, and the limit is {MAX_RUNS:,}. Split it up.")
    trials = [
        maker.trial(methods, SimulatedMatrix(cell, kind, replicate))
        for cell in cells
        for kind in configuration.kinds
        for replicate in range(1, configuration.replicates + 1)
    ]
    # A set may hold other methods in a later release, so the manifest names them one by one.
    resolved = configuration.replace(methods=[method.id for method in methods])
    return BenchmarkPlan(resolved, sources, methods, trials, notes)
