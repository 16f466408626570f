"""circdem-eb-ratio's FDR, recall and calls of the trap, against limma on log ratios and other rivals.

Run ``python -m benchmarks.circdem_eb_ratio OUTDIR``. Ten real samples are
split at random. Of the features, 5% each are thinned 2- to 8-fold in the circle only, in the linear count
only, and in both. The last are the *trap*: their ratio does not change.
"""

import zlib
from functools import cache, partial

import numpy as np
import pandas as pd

from benchmarks.circdem_eb_trials import (
    Trial,
    additive_input,
    entries,
    markdown,
    parser_of,
    run_trials,
    summarise,
)
from benchmarks.experiments import DATA, detect, plant, read_source, thin
from containers.contract import MatrixInput

METHOD = "circdem-eb-ratio"
RIVAL_DRAWS = {"limma-logratio": 100, "edger-pair-qlf": 20, "deseq2-pair": 10, "circtest": 10}
GROUPS = {"covid_blood": "critical", "ms_host": "control"}
# The method was developed with seed 1.
FEATURES, PER_GROUP, SEED = 1500, 5, 2


@cache
def source_of(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return circular and linear counts. Of circles that share their linear counts, one is kept."""
    counts = read_source(name, GROUPS[name], features=10**6).sample(frac=1, random_state=0)
    linear = pd.read_csv(DATA / name / "linear.csv.gz", index_col=0).loc[counts.index, counts.columns]
    linear = linear.drop_duplicates().head(FEATURES)
    return counts.loc[linear.index], linear


def draw(source: str, seed: int, number: int, per_group: int = PER_GROUP) -> tuple[MatrixInput, pd.DataFrame]:
    rng = np.random.default_rng([zlib.crc32(source.encode()), seed, number])
    real, real_linear = source_of(source)
    chosen, in_b = rng.permutation(real.shape[1])[: 2 * per_group], np.repeat([False, True], per_group)
    circular, linear = real.to_numpy()[:, chosen], real_linear.to_numpy(float)[:, chosen]
    log2fc = plant(real.index, 0.15, [-1, 1], rng)["log2fc"].to_numpy()
    of_circle, of_linear = np.array([(1, 0), (0, 1), (1, 1)])[rng.integers(3, size=len(real))].T * log2fc

    unknown = np.isnan(linear)
    counts = detect(pd.DataFrame(thin(circular, np.outer(of_circle, in_b), rng), real.index), real)
    linear = thin(np.nan_to_num(linear).astype(int), np.outer(of_linear, in_b), rng)
    linear = pd.DataFrame(np.where(unknown, np.nan, linear), real.index).loc[counts.index]
    if unknown.any():
        # The detector writes no row for a junction that falls under its threshold.
        linear = linear.mask(counts == 0)
    change = of_circle - of_linear
    truth = pd.DataFrame(
        {"is_de": change != 0, "log2fc": change, "is_trap": (log2fc != 0) & (change == 0)}, real.index
    )
    samples = pd.DataFrame({"condition": np.where(in_b, "B", "A")})
    return additive_input(counts, samples, linear=linear), truth.loc[counts.index]


def main() -> None:
    options = parser_of(__doc__, list(GROUPS), draws=300).parse_args()
    rows = []
    for source in options.sources:
        labels = ({"source": source, "seed": SEED, "number": number} for number in range(options.draws))
        trials = [Trial(label, partial(draw, **label)) for label in labels]
        own = run_trials(METHOD, trials, options.outdir)
        print(f"{source}: intervals cover {own['covered'].sum() / own['found'].sum():.1%} of true calls.")
        rivals = (run_trials(name, trials[:draws], options.outdir) for name, draws in RIVAL_DRAWS.items())
        for runs in (own, *rivals):
            lead = own["recall"][: len(runs)].mean() / runs["recall"].mean()
            rows.append(summarise(runs, ["source", "method"]).assign(lead=lead))
    summary = pd.concat(rows)
    table = {
        "draws": summary["draws"],
        "failed": summary["failed"],
        "FDR / recall": entries(summary),
        "trap called": (summary["trapped"] / summary["traps"]).map("{:.2%}".format),
        f"recall of {METHOD} over this, on the same draws": summary["lead"].round(2),
    }
    print(markdown(pd.DataFrame(table).reset_index()))


if __name__ == "__main__":
    main()
