"""circdem-eb's CPU time against deseq2-wat's, and its growth to 200,000 features of 100 samples.

Run ``python -m benchmarks.circdem_eb_cost``. It needs a container engine,
and fails if a target is missed.
"""

import sys

import numpy as np
import pandas as pd

from benchmarks.circdem_eb_trials import additive_input, run_in_container
from circdem.core.outcome import Status
from circdem.core.study import detected
from containers.contract import MatrixInput

METHOD, RIVAL = "circdem-eb", "deseq2-wat"
# Features and samples.
USUAL, WIDE, LARGE = (10_000, 10), (10_000, 100), (200_000, 100)
RUNS = {METHOD: (USUAL, WIDE, USUAL, LARGE, USUAL), RIVAL: (USUAL, USUAL)}
MAX_RATIO = 0.25
# Growth counts as linear up to this many times the growth of the matrix.
MAX_GROWTH = 1.2


def make_matrix(features: int, samples: int) -> MatrixInput:
    """Return pairs about as sparse as circRNA counts, with a tenth of the features changed."""
    rng, drawn = np.random.default_rng(1), 3 * features // 2
    subject, in_b = np.divmod(np.arange(samples), 2)
    log2fc = rng.normal(0, 2, drawn) * (rng.random(drawn) < 0.1)
    means = rng.lognormal(0.3, 1.3, (drawn, 1)) * rng.lognormal(0, 0.25, samples)
    means *= rng.lognormal(0, 0.5, (drawn, samples // 2))[:, subject] * 2 ** np.outer(log2fc, in_b - 0.5)
    counts = pd.DataFrame(rng.negative_binomial(4, 4 / (4 + means)))
    sheet = pd.DataFrame({"condition": np.where(in_b, "B", "A"), "subject": [f"L{n + 1}" for n in subject]})
    return additive_input(counts[detected(counts)].head(features), sheet)


def measure(method_id: str) -> pd.DataFrame:
    """Return by size of matrix the median of what the container's runner recorded for a job."""
    sizes, rows = RUNS[method_id], []
    for number, outcome in run_in_container(method_id, [make_matrix(*size) for size in sizes]):
        if outcome.status != Status.OK:
            sys.exit(f"{method_id} failed on {sizes[number]}: {outcome.message}")
        rows.append((*sizes[number], outcome.cpu_seconds, outcome.peak_memory_mb))
    table = pd.DataFrame(rows, columns=["features", "samples", "cpu_seconds", "peak_mb"])
    return table.groupby(["features", "samples"]).median()


def main() -> None:
    own, rival = measure(METHOD), measure(RIVAL)
    print(pd.concat({METHOD: own, RIVAL: rival}, axis=1).to_string(float_format="{:.2f}".format, na_rep=""))
    ratio = own["cpu_seconds"][USUAL] / rival["cpu_seconds"][USUAL]
    print(f"{METHOD} over {RIVAL}: {ratio:.2f} (target: at most {MAX_RATIO})")
    is_over = ratio > MAX_RATIO
    for small, large in ((USUAL, WIDE), (WIDE, LARGE)):
        cells, growth = np.prod(large) / np.prod(small), own.loc[large] / own.loc[small]
        print(f"{cells:g} times the cells, from {small} to {large}: {growth.round(1).to_dict()}")
        is_over |= growth.max() > MAX_GROWTH * cells
    if is_over:
        sys.exit("Over target.")


if __name__ == "__main__":
    main()
