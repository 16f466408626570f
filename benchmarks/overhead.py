"""What orchestration adds to the methods' own CPU time: python benchmarks/overhead.py NEW_FOLDER

The grid is configs/paper-ipf.yaml with the default set of methods, on two workers.
"""

import sys
from pathlib import Path

import numpy as np
import yaml
from measuring import machine_cpu_seconds, measure_benchmark

from circdem.commands.benchmark_plan import read_plan
from circdem.core.locations import BUNDLED_CONFIGS
from circdem.execution.batches import Batch
from circdem.execution.running import Workspace
from circdem.execution.settings import Execution
from circdem.store.jobs import Job, runnable
from circdem.store.output_folder import OutputFolder
from circdem.store.store import Store
from containers import Launcher, find_launcher

SAMPLED_RUNS = 16


def own_seconds(job: Job, store: Store) -> float:
    return (store.failure(job) or store.usage(job))["cpu_seconds"]


def added_by_a_container_each(jobs: list[Job], store: Store, runtime: Launcher) -> float:
    """Mean CPU seconds beyond the method's own, when a sample of the jobs is run again one by one."""
    added = []
    for position in np.random.default_rng(1).choice(len(jobs), SAMPLED_RUNS, replace=False):
        job = jobs[position]
        for stored in store.root.glob(f"*/**/{job.key}.*"):
            stored.unlink()
        before = machine_cpu_seconds()
        list(Workspace(store, runtime, Execution()).run_pending(Batch(job.tool, (job,))))
        added.append(machine_cpu_seconds() - before - own_seconds(job, store))
    return float(np.mean(added))


def main(folder: Path) -> None:
    folder.mkdir(parents=True)
    config = folder / "config.yaml"
    settings = yaml.safe_load((BUNDLED_CONFIGS / "paper-ipf.yaml").read_text())
    config.write_text(yaml.safe_dump(settings | {"methods": ["default"], "published_definitions": False}))
    jobs, runtime = runnable(read_plan(config).jobs), find_launcher()
    for recipe in {job.recipe for job in jobs}:
        runtime.provide(recipe)

    usage = measure_benchmark(config, folder / "out")
    store = OutputFolder(folder / "out", "benchmark").store
    own = sum(own_seconds(job, store) for job in jobs)
    print(f"{len(jobs)} runs; the methods' own CPU time is {own:.0f} s")
    print(f"All CPU time: {usage.cpu_seconds:.0f} s, {usage.cpu_seconds / own:.2f} times that")
    print(
        f"Elapsed: {usage.elapsed_seconds:.0f} s, "
        f"with two cores {usage.cpu_seconds / usage.elapsed_seconds / 2:.1%} busy"
    )
    added = added_by_a_container_each(jobs, store, runtime)
    print(
        f"A container per run would add {added:.1f} s each: "
        f"{1 + added * len(jobs) / own:.1f} times the methods' own"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
