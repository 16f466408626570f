"""``circdem benchmark``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from circdem.cli import options as shared
from circdem.core.locations import DEFAULT_CONFIG, DEFAULT_OUTDIR


def benchmark(
    config: Annotated[
        Path,
        Option(help="A configuration, or the manifest.json of a run to repeat.", show_default="the example"),
    ] = DEFAULT_CONFIG,
    outdir: shared.Outdir = DEFAULT_OUTDIR,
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
    """Simulate from real counts, run the methods, and score them."""
    from circdem.commands.benchmark_plan import read_plan
    from circdem.execution.estimates import estimate
    from tasks.benchmark import benchmark_folder, run_benchmark
    from tasks.session import RunOptions

    overrides = shared.execution_overrides(runtime, tools, images_lock, time_limit, memory_limit)
    plan = read_plan(
        config, overrides | shared.slurm_overrides(partition, account, slurm_minutes, slurm_memory)
    )
    if dry_run:
        folder = benchmark_folder(outdir)
        folder.check([])
        print(*plan.notes, estimate(plan.jobs, folder.store, plan.configuration.limits), sep="\n")
        return
    print(f"Report: {run_benchmark(plan, outdir, RunOptions(workers, slurm, retry_failed))}")
