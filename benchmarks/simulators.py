"""Each simulator's CPU time against edger-dt's, and its growth from 5,000 to 50,000 features.

Run ``python benchmarks/simulators.py``. It needs a container engine, and fails if a target is missed.
"""

import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from circdem.core.limits import Limits
from circdem.core.outcome import Status
from circdem.core.study import Simulation, Study
from circdem.methods.catalogue import load_catalogue
from circdem.methods.recipes import recipe_of
from circdem.simulators import SIMULATORS, SimulationSettings
from containers import find_launcher
from containers.batch import Request, run_batch
from containers.contract import MatrixInput

SMALL, LARGE = 5_000, 50_000
SOURCE_SIZES, SIMULATED_SIZES = (21, 32), (5, 5)
FITS, DRAWS, EDGER_RUNS = 3, 30, 3
MAX_SHARE_OF_EDGER, MAX_GROWTH, MAX_MEMORY_MB = 0.1, 12, 1000


@dataclass(frozen=True)
class Cost:
    """Seconds are by number of features, and `simulation` is a small one."""

    fit_seconds: dict[int, float]
    draw_seconds: dict[int, float]
    peak_memory_mb: float
    simulation: Simulation


def make_source(features: int) -> Study:
    """Deep enough that the source filters keep nearly every feature, so the sizes are what they say."""
    rng = np.random.default_rng(1)
    in_b = np.repeat([False, True], SOURCE_SIZES)
    log2fc = rng.normal(0, 2, features) * (rng.random(features) < 0.25)
    means = (2 + rng.lognormal(1, 1.3, (features, 1))) * rng.lognormal(0, 0.25, len(in_b))
    means *= 2 ** np.outer(log2fc, in_b - 0.5)
    counts = pd.DataFrame(rng.negative_binomial(2, 2 / (2 + means))).add_prefix("circ", axis=0)
    return Study(counts, pd.DataFrame({"condition": np.where(in_b, "B", "A")}))


def median_cpu_seconds(works: Mapping[int, Callable[[], object]], repeats: int) -> dict[int, float]:
    """The works take turns, so that a change in the machine's load affects them alike."""
    seconds: dict[int, list[float]] = {features: [] for features in works}
    for _ in range(repeats):
        for features, work in works.items():
            start = time.process_time()
            work()
            seconds[features].append(time.process_time() - start)
    return {features: statistics.median(runs) for features, runs in seconds.items()}


def measure(name: str) -> Cost:
    rng = np.random.default_rng(1)
    fits = {n: partial(SIMULATORS[name], make_source(n), SimulationSettings()) for n in (SMALL, LARGE)}
    # These untimed fits also load whatever is imported late.
    draws = {n: partial(fit().draw, SIMULATED_SIZES, "signal", rng) for n, fit in fits.items()}
    with threadpool_limits(1):
        fit_seconds, draw_seconds = median_cpu_seconds(fits, FITS), median_cpu_seconds(draws, DRAWS)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(fit_seconds, draw_seconds, peak / 1e6, draws[SMALL]())


def edger_seconds(simulations: dict[str, Simulation]) -> dict[str, float]:
    catalogue, runtime = load_catalogue(), find_launcher()
    method = catalogue["edger-dt"]
    recipe = recipe_of(catalogue.tool_of(method))
    runtime.provide(recipe)
    requests = [
        Request(method, name, partial(MatrixInput, simulation.counts, simulation.samples), seed)
        for name, simulation in simulations.items()
        for seed in range(EDGER_RUNS)
    ]
    seconds: dict[str, list[float]] = {name: [] for name in simulations}
    with tempfile.TemporaryDirectory() as scratch:
        for request, outcome in run_batch(runtime, recipe, requests, Limits(), Path(scratch)):
            if outcome.status != Status.OK:
                sys.exit(f"edger-dt failed on {request.matrix_name}: {outcome.message}")
            seconds[request.matrix_name].append(outcome.cpu_seconds)
    return {name: statistics.median(runs) for name, runs in seconds.items()}


def main() -> None:
    # A process per simulator, so that each peak of memory is its own.
    with ProcessPoolExecutor(max_workers=1, max_tasks_per_child=1) as pool:
        costs = {name: pool.submit(measure, name).result() for name in SIMULATORS}
    edger = edger_seconds({name: cost.simulation for name, cost in costs.items()})

    rows = {}
    for name, cost in costs.items():
        fit, draw = cost.fit_seconds, cost.draw_seconds
        rows[name] = {
            "rows": len(cost.simulation.counts),
            "fit_s": fit[SMALL],
            "draw_s": draw[SMALL],
            "edger_s": edger[name],
            "draw/edger": draw[SMALL] / edger[name],
            "with_fit/edger": (draw[SMALL] + fit[SMALL] / DRAWS) / edger[name],
            "fit_growth": fit[LARGE] / fit[SMALL],
            "draw_growth": draw[LARGE] / draw[SMALL],
            "peak_mb": cost.peak_memory_mb,
        }
    table = pd.DataFrame.from_dict(rows, orient="index")
    print(table.to_string(float_format="{:.4g}".format))
    print(f"with_fit spreads the fit over {DRAWS} draws. Growth and peak_mb are at {LARGE:,} features.")

    limits = pd.Series(
        {
            "with_fit/edger": MAX_SHARE_OF_EDGER,
            "fit_growth": MAX_GROWTH,
            "draw_growth": MAX_GROWTH,
            "peak_mb": MAX_MEMORY_MB,
        }
    )
    missed = [
        f"{name} {column}" for column, limit in limits.items() for name in table.index[table[column] > limit]
    ]
    if missed:
        sys.exit(f"Over target: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
