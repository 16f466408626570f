"""Six experiments with a known truth, made by thinning real samples. They use none of circdem's simulators.

==================  ====================================================================================
plain               Samples split at random. 10% of features are thinned 2- to 8-fold in either group.
shallow             The same, with every count of group B thinned by half
one-sided           30% of features change, all down in B
batch               Batch 2 holds four fifths of B and one fifth of A, and at least one sample of each
                    lies in either batch. It moves a third of the features by a log2 effect of N(0, 1.5^2).
paired              A pair is one real sample split binomially in two. Each member adds 30% of the reads
                    of a further sample of its own.
paired and shallow  Both
==================  ====================================================================================
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

EXPERIMENTS = ("plain", "shallow", "one-sided", "batch", "paired", "paired and shallow")
DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@dataclass(frozen=True, eq=False)
class Experiment:
    """`samples` has condition (A or B), and subject or batch. `truth` has is_de and log2fc (B over A)."""

    counts: pd.DataFrame
    samples: pd.DataFrame
    truth: pd.DataFrame


def read_source(name: str, group: str | None = None, features: int = 2500, data: Path = DATA) -> pd.DataFrame:
    """Return a fixed draw of the features seen in a third of a group (by default the largest)."""
    conditions = pd.read_csv(data / name / "samples.csv", index_col="sample_id")["condition"]
    members = conditions.index[conditions == (group or conditions.value_counts().idxmax())]
    counts = pd.read_csv(data / name / "counts.csv.gz", index_col=0)[members]
    counts = counts[(counts > 0).mean(axis=1) >= 1 / 3]
    return counts.iloc[np.sort(np.random.default_rng(0).permutation(len(counts))[:features])]


def samples_needed(experiment: str, per_group: int) -> int:
    return (3 if "paired" in experiment else 2) * per_group


def draw_experiment(
    source: pd.DataFrame, experiment: str, per_group: int, rng: np.random.Generator, signal: bool = True
) -> Experiment:
    """Return one experiment, made from new samples of `source`."""
    if experiment not in EXPERIMENTS:
        raise ValueError(f"{experiment!r} is not one of {', '.join(EXPERIMENTS)}.")
    if (needed := samples_needed(experiment, per_group)) > source.shape[1]:
        raise ValueError(f"{experiment} at {per_group} per group needs {needed} samples.")
    counts = source.to_numpy(int)[:, rng.permutation(source.shape[1])[:needed]]
    in_b = np.repeat([False, True], per_group)
    samples = pd.DataFrame({"condition": np.where(in_b, "B", "A")}, [f"s{j + 1}" for j in range(len(in_b))])

    if "paired" in experiment:
        shared, own = counts[:, :per_group], counts[:, per_group:]
        half = rng.binomial(shared, 0.5)
        counts = np.hstack([half, shared - half]) + rng.binomial(own, 0.3)
        samples["subject"] = [f"L{j % per_group + 1}" for j in range(len(in_b))]
    if experiment == "batch":
        few = max(1, round(per_group / 5))
        in_second = np.concatenate([np.arange(per_group) < few, np.arange(per_group) >= few])
        moved = rng.normal(0, 1.5, len(counts)) * (rng.random(len(counts)) < 1 / 3)
        counts = thin(counts, np.outer(moved, in_second), rng)
        samples["batch"] = np.where(in_second, "L2", "L1")
    if "shallow" in experiment:
        counts = rng.binomial(counts, np.where(in_b, 0.5, 1))

    share, signs = (0.3, [-1]) if experiment == "one-sided" else (0.1, [-1, 1])
    truth = plant(source.index, share * signal, signs, rng)
    counts = thin(counts, np.outer(truth["log2fc"], in_b), rng)
    reported = detect(pd.DataFrame(counts, source.index, samples.index), source)
    return Experiment(reported, samples, truth.loc[reported.index])


def plant(features: pd.Index, share: float, signs: list[int], rng: np.random.Generator) -> pd.DataFrame:
    """Return a truth in which `share` of the features have a log2 fold change of size 1 to 3."""
    changed = rng.permutation(len(features)) < round(share * len(features))
    log2fc = np.where(changed, rng.uniform(1, 3, len(features)) * rng.choice(signs, len(features)), 0)
    return pd.DataFrame({"is_de": changed, "log2fc": log2fc}, features)


def detect(counts: pd.DataFrame, source: pd.DataFrame) -> pd.DataFrame:
    """Return the features that are non-zero in 3 samples, after the threshold of the source's detector.

    If the source has fewer counts of 1 than of 2, counts of 1 become 0.
    """
    if (source.to_numpy() == 1).sum() < (source.to_numpy() == 2).sum():
        counts = counts.mask(counts == 1, 0)
    return counts[(counts > 0).sum(axis=1) >= 3]


def thin(counts: np.ndarray, log2_effects: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return counts in which each read is kept with probability ``2^(effect - the row's largest effect)``."""
    return rng.binomial(counts, 2.0 ** (log2_effects - log2_effects.max(axis=1, keepdims=True)))
