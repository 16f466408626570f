"""The paper-sized grid with a trivial stand-in for each method: python benchmarks/scale.py NEW_FOLDER

900 matrices of 5,000 features, 38 methods. The stand-ins keep the real methods' tools and declared costs,
so the grid is cut into the tasks that the real one would be, and return full, incompressible tables.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from measuring import CORES, Usage, measure_benchmark

from circdem.commands.benchmark_plan import read_plan
from circdem.execution.running import Workspace
from circdem.methods.catalogue import load_catalogue
from circdem.methods.recipes import recipe_of
from circdem.store.output_folder import OutputFolder
from containers import find_launcher
from tasks.graph import last_task

FEATURES, SOURCES, SAMPLES = 5000, 5, 20
DOCKERFILE = "ARG BASE\nFROM ${BASE}\nCOPY adapter.R /opt/circdem/tool/\n"
ADAPTER = """run_method <- function(counts, samples, parameters, weights) {
  set.seed(sample.int(1e9, 1) + parameters$offset)
  n <- nrow(counts)
  result_table(rownames(counts), pvalue = runif(n), padj = runif(n), log2fc = rnorm(n))
}
"""


def write_stand_ins(folder: Path) -> list[str]:
    catalogue, ids = load_catalogue(), []
    for tool in catalogue.tools:
        methods = []
        for method in (method for method in tool.declaration.methods if method.paper):
            ids.append(f"like-{method.id}")
            cost = method.cost.model_dump()
            methods.append(
                {"id": ids[-1], "label": ids[-1], "cost": cost, "parameters": {"offset": len(ids)}}
            )
        if methods:
            (own := folder / f"like-{tool.name}").mkdir(parents=True)
            declaration = {"startup_seconds": tool.declaration.startup_seconds, "methods": methods}
            (own / "methods.yaml").write_text(yaml.safe_dump(declaration))
            (own / "Dockerfile").write_text(DOCKERFILE)
            (own / "adapter.R").write_text(ADAPTER)
    return ids


def write_sources(folder: Path) -> list[dict[str, object]]:
    """Deep enough that nearly every feature passes the filter at every group size."""
    names, rng, sources = [f"s{number}" for number in range(SAMPLES)], np.random.default_rng(1), []
    for number in range(SOURCES):
        means = 6 + rng.lognormal(1, 1, (FEATURES, 1))
        counts = pd.DataFrame(rng.negative_binomial(4, 4 / (4 + means), (FEATURES, SAMPLES)), columns=names)
        counts.rename("f{}".format).to_csv(folder / f"source{number}.csv", index_label="feature_id")
        groups = {"control": names[: SAMPLES // 2], "case": names[SAMPLES // 2 :]}
        sources.append({"name": f"source{number}", "counts": f"source{number}.csv", "groups": groups})
    return sources


def count_tasks(config: Path, outdir: Path) -> int:
    plan, folder = read_plan(config), OutputFolder(outdir, "benchmark")
    seen, waiting = (
        set(),
        [last_task(plan, folder, Workspace(folder.store, find_launcher(), plan.configuration), CORES)],
    )
    while waiting:
        if (task := waiting.pop()) not in seen:
            seen.add(task)
            waiting += task.requires()
    # With RunBenchmark itself.
    return len(seen) + 1


def run_grid(folder: Path, settings: dict[str, object], replicates: int) -> tuple[Path, Path, Usage]:
    config, outdir = folder / f"{replicates}.yaml", folder / f"out{replicates}"
    config.write_text(yaml.safe_dump(settings | {"replicates": replicates}))
    usage = measure_benchmark(config, outdir)
    gigabytes = sum(path.stat().st_blocks * 512 for path in outdir.rglob("*")) / 1e9
    print(
        f"{len(read_plan(config).jobs):,} runs: {count_tasks(config, outdir):,} tasks, "
        f"{usage.elapsed_seconds:.0f} s, largest process {usage.largest_process_mb:.0f} MB, "
        f"folder {gigabytes:.2f} GB",
        flush=True,
    )
    return config, outdir, usage


def main(folder: Path) -> None:
    folder.mkdir(parents=True)
    settings = {
        "sources": write_sources(folder),
        "simulators": ["negbin"],
        "samples_per_group": [3, 5, 10],
        "tools": ["tools"],
        "methods": write_stand_ins(folder / "tools"),
    }
    for tool in load_catalogue([folder / "tools"]).tools:
        if tool.name.startswith("like-"):
            find_launcher().provide(recipe_of(tool))
    *_, tenth = run_grid(folder, settings, 3)
    config, outdir, full = run_grid(folder, settings, 30)
    rerun = measure_benchmark(config, outdir)
    print(f"The full grid takes {full.elapsed_seconds / tenth.elapsed_seconds:.1f} times a tenth's time")
    print(
        f"A rerun takes {rerun.elapsed_seconds:.1f} s, "
        f"{rerun.elapsed_seconds / full.elapsed_seconds:.1%} of the first run"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
