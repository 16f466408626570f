"""The CPU time of the independent implementations against edger-rbst's, and its growth with the features.

Run ``python benchmarks/independent_methods.py``. It needs a container engine and the reference input in
``../shared``, and fails if a target is missed.
"""

import statistics
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from circdem.core.limits import Limits
from circdem.core.outcome import Outcome, Status
from circdem.methods.catalogue import load_catalogue
from circdem.methods.recipes import recipe_of
from containers import find_launcher
from containers.batch import Request, run_batch
from containers.contract import MatrixInput

N05 = Path(__file__).resolve().parents[2] / "shared" / "reference" / "pipelines" / "n05"
YARDSTICK = "edger-rbst"
# The original packages of these are the slow ones.
BUDGETED = ["zinbwave-weights", "desingle", "nbid-dt", "nbid-sc", "mast", "lncdiff"]
OTHERS = ["mast-fixed", "poissonseq", "circmeta-dt", "circmeta-lc"]
RUNS = 3
ENLARGEMENT = 20
MAX_COST_RATIO, MAX_GROWTH = 2.5, 1.5 * ENLARGEMENT


def enlarge(counts: pd.DataFrame) -> pd.DataFrame:
    """Copies with each group's samples reordered and some reads added, so that few rows repeat."""
    rng = np.random.default_rng(1)
    groups = np.hsplit(np.tile(counts.to_numpy(), (ENLARGEMENT, 1)), 2)
    copies = np.hstack([rng.permuted(group, axis=1) for group in groups])
    return pd.DataFrame(copies + rng.poisson(0.1 * copies), columns=counts.columns).add_prefix("circ", axis=0)


def run(method_id: str, matrices: list[pd.DataFrame], samples: pd.DataFrame) -> dict[int, list[Outcome]]:
    """The outcomes by number of features."""
    catalogue, runtime = load_catalogue(), find_launcher()
    method = catalogue[method_id]
    recipe = recipe_of(catalogue.tool_of(method))
    runtime.provide(recipe)
    requests = [
        Request(method, str(len(counts)), partial(MatrixInput, counts, samples), seed)
        for seed, counts in enumerate(matrices)
    ]
    outcomes = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for request, outcome in run_batch(runtime, recipe, requests, Limits(), Path(scratch)):
            if outcome.status != Status.OK:
                sys.exit(f"{method_id} failed on {request.matrix_name} features: {outcome.message}")
            outcomes[int(request.matrix_name)].append(outcome)
    return outcomes


def main() -> None:
    if not N05.is_dir():
        sys.exit(f"Needs the reference input in {N05}.")
    small = pd.read_csv(N05 / "counts.csv", index_col="feature_id")
    samples = pd.read_csv(N05 / "samples.csv", index_col="sample_id")
    large = enlarge(small)

    rows = {}
    for method_id in [YARDSTICK, *BUDGETED, *OTHERS]:
        outcomes = run(method_id, [small] * RUNS + ([] if method_id == YARDSTICK else [large]), samples)
        rows[method_id] = {"seconds": statistics.median(each.cpu_seconds for each in outcomes[len(small)])}
        for outcome in outcomes[len(large)]:
            rows[method_id] |= {"large_seconds": outcome.cpu_seconds, "large_peak_mb": outcome.peak_memory_mb}
    table = pd.DataFrame.from_dict(rows, orient="index")
    table["growth"] = table["large_seconds"] / table["seconds"]
    ratio = table["seconds"][BUDGETED].sum() / table["seconds"][YARDSTICK]

    print(table.to_string(float_format="{:.3g}".format, na_rep=""))
    print(f"CPU seconds on {len(small):,} features, and on {len(large):,} (large).")
    print(f"{', '.join(BUDGETED)} together cost {ratio:.2f} times {YARDSTICK}.")
    missed = [f"the growth of {method_id}" for method_id in table.index[table["growth"] > MAX_GROWTH]]
    if ratio > MAX_COST_RATIO:
        missed.append("the cost ratio")
    if missed:
        sys.exit(f"Over target: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
