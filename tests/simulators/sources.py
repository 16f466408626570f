"""Sources for the simulators' tests."""

import numpy as np
import pandas as pd

from circdem.core.study import Study
from tests.support.shared import shared_path


def reference_table(*parts, **options):
    return pd.read_csv(shared_path("reference", "simulators", *parts), **options)


def reference_source(small=False):
    """The matrix behind the outputs of the R packages, with their group 1 as A."""
    sheet = reference_table("source", "samples.csv", index_col="sample_id")
    if small:
        sheet = sheet[sheet["in_small"] == 1]
    counts = reference_table("source", "counts.csv", index_col="feature_id")[sheet.index]
    return Study(counts, pd.DataFrame({"condition": sheet["group"].map({1: "A", 2: "B"})}))


def study_of(counts, sizes):
    """A's samples come first, and a sample's library size is 1000 plus its position."""
    sample_ids = pd.Index([f"real{position}" for position in range(sum(sizes))], name="sample_id")
    feature_ids = pd.Index([f"circ{position}" for position in range(len(counts))], name="feature_id")
    samples = {"condition": np.repeat(["A", "B"], sizes), "library_size": 1000 + np.arange(sum(sizes))}
    return Study(pd.DataFrame(counts, feature_ids, sample_ids), pd.DataFrame(samples, sample_ids))


def made_up_source(features=400, sizes=(12, 12), typical_mean=3, dispersion=0.2, fold_change=4):
    """Negative binomial counts in which the first quarter of the features is higher in B."""
    rng = np.random.default_rng(1)
    means = rng.lognormal(np.log(typical_mean), 1, (features, 1)) * rng.uniform(0.7, 1.4, sum(sizes))
    means[: features // 4, sizes[0] :] *= fold_change
    return study_of(rng.poisson(means * rng.gamma(1 / dispersion, dispersion, means.shape)), sizes)


def real_positions(simulation):
    """Which samples of a `study_of` stand behind the simulated ones."""
    return simulation.samples["library_size"].to_numpy() - 1000
