"""``circdem advise``"""

import sys
from typing import Annotated

import typer

from circdem.cli import options as shared
from circdem.core.names import as_names


def advise(
    samples: shared.Samples,
    outdir: shared.Outdir,
    counts: shared.Counts = None,
    methods: Annotated[str, typer.Option(metavar="ID[,ID...]", help="Methods or sets to race.")] = "default",
    seed: Annotated[int, typer.Option(min=0, help="The seed of the simulations.")] = 1,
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
    dry_run: shared.DryRun = False,
    slurm: shared.Slurm = False,
    partition: shared.Partition = None,
    account: shared.Account = None,
    slurm_minutes: shared.SlurmMinutes = None,
    slurm_memory: shared.SlurmMemory = None,
) -> None:
    """Find the method to trust for your counts by simulating from them, then run it."""
    from circdem.commands.advice_plan import plan_advice
    from circdem.commands.advice_wording import summary
    from circdem.commands.configuration import Execution
    from circdem.commands.experiment import Design
    from circdem.execution.estimates import estimate
    from circdem.store.output_folder import REPORT
    from tasks.advice import RESULTS, advice_folder, run_advice
    from tasks.session import RunOptions

    overrides = shared.execution_overrides(runtime, tools, images_lock, time_limit, memory_limit)
    overrides |= shared.slurm_overrides(partition, account, slurm_minutes, slurm_memory)
    plan = plan_advice(
        shared.read_source(counts, samples, reference, compare, file_format),
        as_names(methods),
        Design(paired, as_names(covariates), library_sizes, min_samples),
        Execution().overridden(overrides),
        seed,
    )
    folder = advice_folder(outdir)
    if dry_run:
        folder.check([])
        print(f"Methods: {len(plan.methods)}. This is an upper estimate, as if the slowest won every round.")
        print(estimate(plan.costliest_jobs(), folder.store, plan.execution.limits))
        return
    # In a log, a line of progress a minute would bury the answer. Slurm's job ids are worth keeping.
    quiet = not (sys.stderr.isatty() or slurm)
    findings = run_advice(plan, outdir, RunOptions(workers, slurm, retry_failed, quiet))
    print(*summary(findings), sep="\n")
    if findings.results is not None:
        print(f"Results: {folder.path / RESULTS}")
    print(f"Report: {folder.path / REPORT}")
    if findings.failed:
        raise typer.Exit(1)
