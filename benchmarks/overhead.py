"""What orchestration adds to the methods' own CPU time: python benchmarks/overhead.py NEW_FOLDER

The grid is configs/paper-ipf.yaml with the default set of methods, on two workers.
"""

import sys
from pathlib import Path

import numpy as np
import yaml
from measuring import measure_benchmark, promised_over_true_time

from circdem.commands.benchmark_plan import read_plan
from circdem.core.locations import BUNDLED_CONFIGS
from circdem.store.jobs import Job, runnable
from circdem.store.output_folder import OutputFolder
from circdem.store.store import Store
from containers import find_launcher


def own_seconds(job: Job, store: Store) -> float:
    return (store.failure(job) or store.usage(job))["cpu_seconds"]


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
    print(f"Elapsed: {usage.elapsed_seconds:.0f} s, with two cores {usage.busy_share:.1%} busy")
    print(f"Time left, as said over as true: {np.round(promised_over_true_time(usage), 1)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
