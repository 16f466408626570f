"""Write the synthetic example beside this script: ``python configs/example/make_example.py``."""

from pathlib import Path

import numpy as np
import pandas as pd

SEED = 1
FEATURES = 1500
SAMPLES_PER_GROUP = 20
CHANGED_SHARE = 0.2
TYPICAL_MAPPED_READS = 60e6


def make_example() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The count matrix and the sample sheet."""
    rng = np.random.default_rng(SEED)
    is_case = np.repeat([False, True], SAMPLES_PER_GROUP)
    depths = rng.lognormal(0, 0.25, len(is_case))
    circular_yields = rng.lognormal(0, 0.15, len(is_case))

    # Most circRNAs average under one back-splice read per sample, and a few reach hundreds.
    abundances = rng.lognormal(np.log(0.7), 1.7, (FEATURES, 1))
    log2fc = rng.uniform(0.75, 3, FEATURES) * rng.choice([-1, 1], FEATURES)
    log2fc *= rng.random(FEATURES) < CHANGED_SHARE
    # Two hidden traits of a sample, such as its mixture of cell types, correlate the features.
    traits = rng.normal(0, 0.15, (FEATURES, 2)) @ rng.normal(size=(2, len(is_case)))
    means = abundances * depths * circular_yields * np.exp(traits) * 2 ** np.outer(log2fc, is_case - 0.5)

    dispersions = (0.12 + 0.5 / np.sqrt(abundances + 0.2)) * rng.lognormal(0, 0.5, (FEATURES, 1))
    counts = rng.poisson(means * rng.gamma(1 / dispersions, dispersions, means.shape))

    conditions = np.where(is_case, "case", "control")
    sample_ids = [f"{name}_{row % SAMPLES_PER_GROUP + 1:02}" for row, name in enumerate(conditions)]
    feature_ids = [f"synthetic_circ_{row + 1:04}" for row in range(FEATURES)]
    samples = {"condition": conditions, "library_size": np.rint(TYPICAL_MAPPED_READS * depths).astype(int)}
    return (
        pd.DataFrame(counts, pd.Index(feature_ids, name="feature_id"), sample_ids),
        pd.DataFrame(samples, pd.Index(sample_ids, name="sample_id")),
    )


def main() -> None:
    counts, samples = make_example()
    folder = Path(__file__).parent
    counts.to_csv(folder / "counts.csv.gz", compression={"method": "gzip", "mtime": 0}, lineterminator="\n")
    samples.to_csv(folder / "samples.csv", lineterminator="\n")


if __name__ == "__main__":
    main()
