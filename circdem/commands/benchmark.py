"""``benchmark``: describing the sources, and writing the final files from the stored scores."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from circdem.commands.benchmark_plan import BenchmarkPlan, Source
from circdem.commands.publishing import Manifest, is_published, publish
from circdem.commands.scoring import gather_scores, stack
from circdem.core.files import write_csv
from circdem.core.keys import key_of
from circdem.description.source import DESCRIPTION_VERSION, describe_source
from circdem.evaluation import summarise
from circdem.store.output_folder import REPORT, OutputFolder
from circdem.store.store import Store

OUTPUTS = ("runs.csv", "summary.csv", REPORT)


def description_key(source: Source) -> str:
    return key_of(DESCRIPTION_VERSION, source.study.key)


def describe(source: Source, store: Store) -> None:
    key = description_key(source)
    store.write_tables(
        "descriptions", key, describe_source(source.study, np.random.default_rng(int(key, 16)))
    )


def record(plan: BenchmarkPlan, folder: OutputFolder) -> dict[str, Any]:
    """Return what the final files depend on, beside the jobs."""
    return {
        "results_key": plan.results_key,
        "configuration": plan.configuration.as_written_in(folder.path),
        "inputs": {source.settings.name: source.fingerprints for source in plan.sources},
    }


def is_finished(plan: BenchmarkPlan, folder: OutputFolder) -> bool:
    return is_published(folder, record(plan, folder), plan.jobs)


def finish(plan: BenchmarkPlan, folder: OutputFolder) -> None:
    publish(folder, record(plan, folder), plan.jobs, partial(_write, plan, folder.store))


def _write(plan: BenchmarkPlan, store: Store, staging: Path, manifest: Manifest) -> None:
    # Matplotlib is slow to import, and only this step draws.
    from circdem.report.benchmark import BenchmarkResults, write_benchmark_report
    from circdem.report.fidelity import fidelity_section
    from circdem.report.source_description import sources_section

    tables, published = gather_scores(plan.trials, True, store), plan.configuration.published_definitions
    descriptions = stack(
        ({"source": source.settings.name}, store.read_tables("descriptions", description_key(source)))
        for source in plan.sources
    )
    scenarios = dict.fromkeys(trial.matrix.scenario for trial in plan.trials)
    results = BenchmarkResults(
        tables=tables,
        methods=plan.methods,
        notes=plan.notes,
        published_definitions=published,
        manifest=manifest,
        data_sections=[sources_section(descriptions, published), fidelity_section(tables)],
        group_sizes={scenario.size_label: scenario.mean_group_size for scenario in scenarios},
    )
    write_csv(tables["runs"], staging / "runs.csv")
    write_csv(summarise(tables["runs"]), staging / "summary.csv")
    write_benchmark_report(staging, results)
