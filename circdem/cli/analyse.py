"""``circdem analyse``"""

from typing import Annotated

import typer

from circdem.cli import options as shared
from circdem.core.names import as_names


def analyse(
    samples: shared.Samples,
    method: Annotated[str, typer.Option(metavar="ID[,ID...]", help="Methods; 'circdem methods' lists them.")],
    outdir: shared.Outdir,
    counts: shared.Counts = None,
    reference: shared.Reference = None,
    compare: shared.Compare = None,
    file_format: shared.Format = None,
    paired: shared.Paired = False,
    covariates: shared.Covariates = None,
    library_sizes: shared.LibrarySizes = False,
    min_samples: shared.MinSamples = 3,
    workers: shared.Workers = None,
    runtime: shared.RuntimeChoice = None,
    tools: shared.Tools = None,
    images_lock: shared.ImagesLock = None,
    time_limit: shared.TimeLimit = None,
    memory_limit: shared.MemoryLimit = None,
    retry_failed: shared.RetryFailed = False,
) -> None:
    """Run methods on your own counts, and write a table for each."""
    from circdem.commands.configuration import Execution
    from circdem.commands.experiment import Design, called
    from circdem.evaluation import MAIN_ALPHA
    from circdem.store.output_folder import REPORT
    from tasks.analysis import run_analysis
    from tasks.session import RunOptions

    analysis = run_analysis(
        shared.read_source(counts, samples, reference, compare, file_format),
        as_names(method),
        Design(paired, as_names(covariates), library_sizes, min_samples),
        outdir,
        Execution().overridden(
            shared.execution_overrides(runtime, tools, images_lock, time_limit, memory_limit)
        ),
        RunOptions(workers, retry_failed=retry_failed),
    )
    print(*analysis.prepared.study.notes, analysis.prepared.direction, analysis.prepared.filtering, sep="\n")
    for chosen in analysis.methods:
        if (outcome := analysis.outcomes[chosen.id]).table is None:
            print(f"{chosen.id}: {outcome.status.replace('_', ' ')}. {outcome.message}")
        else:
            table = analysis.folder / f"{chosen.id}.csv"
            print(
                f"{chosen.id}: {called(outcome.table).sum():,} features with padj <= {MAIN_ALPHA}, in {table}"
            )
        if chosen.successor:
            print(f"  Superseded by {chosen.successor}. {chosen.defect}")
    print(f"Report: {analysis.folder / REPORT}")
    if not analysis.tables or any(outcome.status.failed for outcome in analysis.outcomes.values()):
        raise typer.Exit(1)
