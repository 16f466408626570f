"""circdem-eb's CPU time against deseq2-wat's, and its growth from 10,000 to 100,000 features.

Run ``python benchmarks/circdem_eb_cost.py``. It needs a container engine, and fails if a target is missed.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from circdem.core.limits import Limits
from circdem.core.outcome import Status
from circdem.core.study import detected
from circdem.methods.catalogue import load_catalogue
from circdem.methods.recipes import recipe_of
from containers import find_launcher
from containers.batch import Request, run_batch
from containers.contract import MatrixInput

METHOD, RIVAL = "circdem-eb", "deseq2-wat"
USUAL, SMALL, LARGE = 2_000, 10_000, 100_000
# The sizes take turns, so that a change in the machine's load affects them alike.
RUNS = {METHOD: (USUAL, SMALL, USUAL, LARGE, USUAL, SMALL), RIVAL: (USUAL, USUAL, SMALL, USUAL)}
MAX_GROWTH = 1.2 * LARGE / SMALL


def make_matrix(features: int) -> MatrixInput:
    """Five against five, about as sparse as circRNA counts, with a tenth of the features changed."""
    rng, drawn = np.random.default_rng(1), 2 * features
    in_b = np.repeat([False, True], 5)
    log2fc = rng.normal(0, 2, drawn) * (rng.random(drawn) < 0.1)
    means = rng.lognormal(0.3, 1.3, (drawn, 1)) * rng.lognormal(0, 0.25, len(in_b))
    counts = pd.DataFrame(rng.negative_binomial(2, 2 / (2 + means * 2 ** np.outer(log2fc, in_b - 0.5))))
    samples = pd.DataFrame({"condition": np.where(in_b, "B", "A")})
    return MatrixInput(counts[detected(counts)].head(features), samples)


def measure(method_id: str) -> pd.DataFrame:
    """By number of features, the median of what the container's runner recorded for a job."""
    catalogue, runtime = load_catalogue(), find_launcher()
    method = catalogue[method_id]
    recipe = recipe_of(catalogue.tool_of(method))
    runtime.provide(recipe)
    requests = {
        Request(method, f"run {run}", partial(make_matrix, features), run): features
        for run, features in enumerate(RUNS[method_id])
    }
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for request, outcome in run_batch(runtime, recipe, list(requests), Limits(), Path(scratch)):
            if outcome.status != Status.OK:
                sys.exit(f"{method_id} failed on {requests[request]:,} features: {outcome.message}")
            rows.append((requests[request], outcome.cpu_seconds, outcome.peak_memory_mb))
    return pd.DataFrame(rows, columns=["features", "cpu_seconds", "peak_mb"]).groupby("features").median()


def main() -> None:
    costs = pd.concat({method_id: measure(method_id) for method_id in RUNS}, axis=1)
    print(costs.to_string(float_format="{:.2f}".format, na_rep=""))
    own = costs[METHOD, "cpu_seconds"]
    ratios, growth = (own / costs[RIVAL, "cpu_seconds"]).dropna(), own[LARGE] / own[SMALL]
    for features, ratio in ratios.items():
        print(f"{METHOD} over {RIVAL} at {features:,} features: {ratio:.2f} (target: at most 1)")
    print(f"From {SMALL:,} to {LARGE:,} features: {growth:.1f} times (target: at most {MAX_GROWTH:g})")
    if ratios.max() > 1 or growth > MAX_GROWTH:
        sys.exit("Over target.")


if __name__ == "__main__":
    main()
