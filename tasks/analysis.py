"""Running chosen methods on a real study."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from circdem.commands.configuration import Execution
from circdem.commands.experiment import Design, Prepared, choose_methods, prepare, results_table
from circdem.commands.sources import Source
from circdem.core.files import write_csv
from circdem.core.outcome import Outcome
from circdem.methods.catalogue import Method
from circdem.store.jobs import JobMaker
from circdem.store.manifest import describe_run, final_key
from circdem.store.matrices import RealMatrix
from circdem.store.output_folder import REPORT, OutputFolder
from tasks.session import RunOptions, Session


@dataclass(frozen=True, eq=False)
class Analysis:
    """`tables` has an entry for each method that gave a result; `outcomes` says why another did not."""

    prepared: Prepared
    methods: list[Method]
    outcomes: dict[str, Outcome]
    tables: dict[str, pd.DataFrame]
    folder: Path


def run_analysis(
    source: Source,
    names: Sequence[str],
    design: Design,
    outdir: Path,
    execution: Execution,
    options: RunOptions,
) -> Analysis:
    maker = JobMaker.for_execution(execution)
    methods = choose_methods(maker.catalogue, names, design)
    prepared = prepare(source.study, design)
    matrix = RealMatrix(prepared.study)
    jobs = [maker.job(method, matrix, prepared.columns) for method in methods]
    folder = OutputFolder(outdir.resolve(), "analyse")
    files = [f"{method.id}.csv" for method in methods]
    session = Session(folder, [*files, REPORT], execution, options)
    outcomes = session.analyse("Analysis", matrix, jobs)
    results = {method: outcome.table for method, outcome in outcomes.items() if outcome.table is not None}
    tables = {method: results_table(prepared.study, result) for method, result in results.items()}

    settings = {
        "design": asdict(design),
        "reference": source.study.group_names[0],
        "compared": source.study.group_names[1],
    }
    key = final_key([settings, source.file_hashes], jobs, folder.store)
    # A data frame has no file whose hash would show that its annotations changed.
    if not (source.file_hashes and folder.is_published(key)):
        from circdem.report.analysis import analysis_sections
        from circdem.report.page import write_page

        earlier = [
            name for name in folder.manifest().get("files", {}) if name.endswith(".csv") and "/" not in name
        ]
        kept = [name for name in earlier if name not in files]
        if kept:
            session.say(f"Left from earlier runs, perhaps on other data: {', '.join(kept)}")
        statuses = {
            method: {"status": outcome.status, "message": outcome.message}
            for method, outcome in outcomes.items()
        }
        manifest = {"key": key, "configuration": settings, "outcomes": statuses} | describe_run(
            [source], jobs, folder.store
        )
        with folder.publishing(manifest, keep=kept) as staging:
            for method, table in tables.items():
                write_csv(table, staging / f"{method}.csv")
            write_page(staging, "Differential expression", analysis_sections(prepared, methods, outcomes))
    return Analysis(prepared, methods, outcomes, tables, folder.path)
