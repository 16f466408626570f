"""Everything that a benchmark will do, worked out before any of it starts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from circdem import inputs
from circdem.commands.configuration import Configuration, Download, SourceSettings, parse_configuration
from circdem.commands.downloads import fetch
from circdem.commands.experiment import Experiment, Inputs, prepare
from circdem.commands.planner import Planner, design_obstacle, named_in
from circdem.core.dataset import Dataset
from circdem.core.declarations import read_yaml
from circdem.core.keys import key_of
from circdem.core.study import Study
from circdem.description.filters import apply_filter, passes_filter
from circdem.errors import InputError
from circdem.inputs.groups import two_group_study
from circdem.methods.catalogue import Method
from circdem.simulators.scenario import Scenario, SimulatedMatrix
from circdem.store.jobs import Job, Trial, jobs_of
from circdem.store.output_folder import refuse_newer_format

MAX_RUNS = 1_000_000


@dataclass(frozen=True, eq=False)
class Source:
    """Real counts: `study` is their first two groups, and `experiment` their design if that is kept."""

    settings: SourceSettings
    dataset: Dataset
    study: Study
    experiment: Experiment | None
    fingerprints: dict[str, str]


@dataclass(frozen=True, eq=False)
class BenchmarkPlan:
    configuration: Configuration
    sources: list[Source]
    methods: list[Method]
    trials: list[Trial]
    planner: Planner

    @cached_property
    def jobs(self) -> list[Job]:
        return jobs_of(self.trials)

    @cached_property
    def results_key(self) -> str:
        """Equal for two plans whose matrices, methods, images and seeds are all the same."""
        return key_of([job.key for job in self.jobs])

    @property
    def notes(self) -> list[str]:
        return self.planner.notes


def read_plan(
    path: Path, overrides: dict[str, Any] | None = None, assume_engine: bool = False
) -> BenchmarkPlan:
    """Plan from a configuration, or from the manifest of a run that is to be repeated."""
    content = read_yaml(path)
    if is_manifest := "circdem_version" in content:
        refuse_newer_format(content, path)
        if content.get("command") != "benchmark":
            raise InputError(f"{path} is not the manifest of a benchmark.")
    configuration = parse_configuration(content["configuration"] if is_manifest else content, path)
    plan = plan_benchmark(configuration.overridden(overrides or {}), assume_engine)
    if is_manifest and plan.results_key != content["results_key"]:
        raise InputError(f"Cannot repeat the run of {path}: {_what_changed(plan, content)}.")
    return plan


def _what_changed(plan: BenchmarkPlan, manifest: dict[str, Any]) -> str:
    release = f"circdem {manifest['circdem_version']}"
    for source in plan.sources:
        for name, recorded in manifest["inputs"][source.settings.name].items():
            if source.fingerprints.get(name) != recorded:
                return f"{name} has changed since"
    for job in plan.trials[0].jobs:
        recorded = manifest["images"].get(job.tool.name, {})
        if job.recipe.key != recorded.get("recipe", job.recipe.key):
            return (
                f"the recipe of {job.tool.name} is not the one that {release} ran. "
                "An exact repeat needs that release"
            )
        if (job.on_host or "isolation" in recorded) and job.environment != recorded.get("id"):
            return f"{job.tool.name} would not run with the packages that the manifest lists"
    return f"a simulator or a method's parameters differ from those of {release}"


def _load_source(settings: SourceSettings, configuration: Configuration) -> Source:
    counts, sheet, linear, genes = (
        fetch(file) if isinstance(file, Download) else file
        for file in (settings.counts, settings.samples, settings.linear, settings.genes)
    )
    listed = [(sample, group) for group, members in (settings.groups or {}).items() for sample in members]
    samples = sheet or pd.DataFrame(listed, columns=["sample_id", "condition"])
    reading: dict[str, Any] = {
        "file_format": settings.format,
        "columns": settings.columns,
        "keep_shallow": settings.keep_shallow,
    }
    given = Inputs(counts, samples, linear, genes, settings.gtf, **reading)
    dataset, fingerprints = given.read(settings.compare), given.fingerprints()
    # The configuration holds such a sheet itself.
    fingerprints.pop("samples (data frame)", None)
    if not settings.has_design and None not in configuration.samples_per_group:
        return Source(
            settings,
            dataset,
            two_group_study(dataset, settings.reference, settings.compare),
            None,
            fingerprints,
        )
    experiment = prepare(dataset, settings, fingerprints)
    dataset, pair = experiment.dataset, experiment.design.groups[:2]
    if settings.has_design or not any(configuration.samples_per_group):
        in_pair = dataset.samples["condition"].isin(pair)
        dataset = Dataset(
            dataset.counts.loc[:, in_pair.to_numpy()], dataset.samples[in_pair], notes=dataset.notes
        )
    return Source(
        settings, experiment.dataset, two_group_study(dataset, pair[0], None), experiment, fingerprints
    )


def _scenarios(source: Source, configuration: Configuration) -> Iterator[Scenario]:
    """Yield the source's scenarios. With a design and several tests, each test is a source of its own."""
    name, experiment, studies, pilots = source.settings.name, source.experiment, {}, {}
    studies[name] = apply_filter(source.study, configuration.filter)
    if experiment:
        kept = passes_filter(source.study, configuration.filter) | (configuration.filter == "unfiltered")
        experiment = replace(experiment, counts=experiment.counts[kept.loc[experiment.counts.index]])
        tests = experiment.design.hypotheses
        pilots = {name + f", {test.name}" * (len(tests) > 1): experiment.pilot(test) for test in tests}
    for simulator in source.settings.simulators or configuration.simulators:
        for sizes in configuration.samples_per_group:
            for label, data in (studies if sizes and not source.settings.has_design else pilots).items():
                yield Scenario(label, data, simulator, configuration.seed, configuration.simulation, sizes)


def plan_benchmark(configuration: Configuration, assume_engine: bool = False) -> BenchmarkPlan:
    planner, named = Planner(configuration, assume_engine), named_in(configuration.methods)
    sources = [_load_source(settings, configuration) for settings in configuration.sources]
    scenarios = {}
    for source in sources:
        notes = source.experiment.notes if source.experiment else source.study.notes
        planner.notes += [f"{source.settings.name}: {note}" for note in notes]
        for scenario in _scenarios(source, configuration):
            if problem := scenario.obstacle():
                planner.notes.append(f"Skipped {scenario}: {problem}")
                continue
            scenarios[scenario] = source
            if caveat := scenario.caveat():
                planner.notes.append(f"{scenario}: {caveat}")
    if not scenarios:
        raise InputError(f"Nothing can be simulated. {planner.notes[-1]}")

    def obstacle(method: Method) -> str | None:
        for scenario, source in scenarios.items():
            by_sizes = source.settings.library_sizes
            if problem := design_obstacle(method, scenario.model, scenario.data.samples, by_sizes):
                return f"{problem}, as {scenario.source} needs"
            if method.needs_library_sizes and "library_size" in source.dataset.samples:
                try:
                    inputs.library_sizes(source.dataset)
                except InputError as refusal:
                    return f"needs library sizes. {str(refusal).rstrip('.')}"
        return "needs gene counts, which are not simulated" if "genes" in method.layers else None

    suited = planner.select(configuration.methods, configuration.sources[0].measure, obstacle)
    methods = planner.admit(suited, () if configuration.skip_unavailable else named)
    runs = len(scenarios) * len(configuration.kinds) * configuration.replicates * len(methods)
    if runs > MAX_RUNS:
        raise InputError(f"This grid has {runs:,} runs, and the limit is {MAX_RUNS:,}. Split it up.")
    trials = [
        planner.trial(methods, SimulatedMatrix(scenario, kind, replicate), source.settings.library_sizes)
        for scenario, source in scenarios.items()
        for kind in configuration.kinds
        for replicate in range(1, configuration.replicates + 1)
    ]
    # A set may hold other methods in a later release, so the manifest names them one by one.
    resolved = configuration.replace(methods=[method.id for method in methods])
    return BenchmarkPlan(resolved, sources, methods, trials, planner)
