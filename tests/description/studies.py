"""Invented studies for the sample checks, and the shared real ones as datasets."""

from dataclasses import replace

import numpy as np
import pandas as pd

from circdem.core.dataset import Dataset


def invent(
    seed,
    sizes=(5, 5),
    *,
    features=3000,
    changed=0.1,
    dispersion=0.2,
    depths=1.0,
    depth_sd=0.25,
    subject_sd=0.0,
    batches=None,
    threshold=2,
):
    """Return negative binomial counts with log-normal means, cut at a detector's threshold.

    In each group after the first, and in each batch, a share of the features is fourfold up or down.
    With `subject_sd`, the samples at one position of each group are of one subject.
    """
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(len(sizes)), sizes)
    sheet = {"condition": [f"group{group}" for group in groups]}

    def effects(labels, share):
        size = (features, max(labels) + 1)
        logs = np.log(4) * rng.choice([-1, 1], size) * (rng.random(size) < share)
        logs[:, 0] = 0
        return logs[:, labels]

    logs = rng.normal(0, 1.4, (features, 1)) + rng.normal(0, depth_sd, len(groups)) + effects(groups, changed)
    if subject_sd:
        subjects = np.concatenate([np.arange(size) for size in sizes])
        logs += rng.normal(0, subject_sd, (features, max(sizes)))[:, subjects]
        sheet["subject"] = [f"donor{subject}" for subject in subjects]
    if batches is not None:
        logs += effects(batches, 0.3)
        sheet["run"] = [str(batch) for batch in batches]
    counts = rng.poisson(np.exp(logs) * depths * rng.gamma(1 / dispersion, dispersion, logs.shape))
    counts[counts < threshold] = 0
    names = pd.Index([f"s{number}" for number in range(len(groups))], name="sample_id")
    ids = pd.Index([f"chr1:{row + 1}00-{row + 1}90" for row in range(features)], name="feature_id")
    return Dataset(pd.DataFrame(counts, ids, names), pd.DataFrame(sheet, names))


def swapped(dataset, first, second):
    """Return the dataset with the counts of two samples exchanged."""
    counts = dataset.counts.rename(columns={first: second, second: first})
    return replace(dataset, counts=counts[dataset.counts.columns])


def read_folder(folder):
    samples = pd.read_csv(folder / "samples.csv", index_col="sample_id", dtype=str)
    return Dataset(pd.read_csv(next(folder.glob("counts.csv*")), index_col=0)[samples.index], samples)
