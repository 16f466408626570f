"""What ``power`` predicts from a pilot of 5 per group, beside ``advise`` and beside new real samples.

Run ``python benchmarks/power.py FOLDER``. It reads ../shared/data, and resumes from FOLDER.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from advice import FRESH_DRAWS, PER_GROUP, true_scores
from experiments import draw_experiment, read_source

import circdem

METHOD, SIZES = "circdem-eb", (PER_GROUP, 10)


def main(folder: Path) -> None:
    source, rng = read_source("ms_leukocyte"), np.random.default_rng(2026)
    pilot = draw_experiment(source, "plain", PER_GROUP, rng)
    data, options = (pilot.counts, pilot.samples), {"reference": "A", "quiet": True}
    # Another seed than the advice's, so that the two rest on different simulations.
    predicted = circdem.power(
        *data, METHOD, sizes=SIZES, depths=1, seed=2, outdir=folder / "power", **options
    )
    advice = circdem.advise(*data, methods=METHOD, outdir=folder / "advice", **options)
    evidence = pd.DataFrame(advice.evidence["finalists"]).query("simulator == 'negbin'")
    print("power", predicted.to_string(), "advise", evidence.to_string(), sep="\n")
    for size in SIZES:
        draws = [draw_experiment(source, "plain", size, rng) for _ in range(FRESH_DRAWS)]
        print(f"real samples, {size} per group", true_scores(draws, [METHOD], folder / "new", None), sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
