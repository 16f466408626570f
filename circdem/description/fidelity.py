"""How far one simulated matrix lies from its source, after countsimQC (Soneson & Robinson 2018).

Distances stand in for its tests, which reject any simulator given thousands of features. Both sides have
the same number of samples and the same filter, and two subsamples of the source supply the yardstick.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from circdem.core.study import MIN_DETECTIONS, GroupSizes, Simulation, Study
from circdem.description.profiles import average_log_cpm, biological_cv, pair_correlations
from circdem.stats.tmm import tmm_factors

FIDELITY_VERSION = 1

CHARACTERISTICS = ("expression", "zero_share", "dispersion", "correlation")
QUANTILES = (np.arange(40) + 0.5) / 40
# Correlation shows only where counting noise is small, so it is measured among the most abundant features.
CORRELATED_FEATURES = 500
CORRELATED_PAIRS = 5_000
PSEUDOCOUNT = 0.5


@dataclass(frozen=True, eq=False)
class Profile:
    """A matrix's number of features and the values of each characteristic, sorted."""

    features: int
    values: dict[str, np.ndarray]


def measure_fidelity(
    source: Study, simulation: Simulation, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """Return ``fidelity``, one row of counts and distances, and ``fidelity_quantiles``, the curves."""
    in_b = _in_b(simulation.samples)
    # A simulation with more samples than the source is cut down to the source's size.
    sizes = min(source.sizes[0], int((~in_b).sum())), min(source.sizes[1], int(in_b.sum()))
    simulated = _profile_of_subsample(simulation, sizes, rng)
    real = _profile_of_subsample(source, sizes, rng)
    other_real = _profile_of_subsample(source, sizes, rng) if sizes != source.sizes else None

    row = {
        "samples_compared": sum(sizes),
        "simulated_features": simulated.features,
        "real_features": real.features,
        **truth_summary(simulation),
    }
    for name in CHARACTERISTICS:
        row[f"{name}_ks"], row[f"{name}_area"] = distances(simulated.values[name], real.values[name])
        row[f"{name}_yardstick_ks"], row[f"{name}_yardstick_area"] = (
            distances(other_real.values[name], real.values[name]) if other_real else (np.nan, np.nan)
        )
    curves = {
        "characteristic": np.repeat(CHARACTERISTICS, len(QUANTILES)),
        "quantile": np.tile(QUANTILES, len(CHARACTERISTICS)),
        "simulated": _quantiles(simulated),
        "real": _quantiles(real),
    }
    return {"fidelity": pd.DataFrame([row]), "fidelity_quantiles": pd.DataFrame(curves)}


def distances(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """Return the largest gap (Kolmogorov-Smirnov) and area between two sorted samples' distributions."""
    if not (first.size and second.size):
        return np.nan, np.nan
    points = np.union1d(first, second)
    below = [np.searchsorted(values, points, side="right") / len(values) for values in (first, second)]
    gaps = np.abs(below[0] - below[1])
    return float(gaps.max()), float(gaps[:-1] @ np.diff(points))


def truth_summary(simulation: Simulation) -> dict[str, float]:
    """Return the numbers of rows and of source features behind them, and the observed size of changes."""
    origin = simulation.truth["source_feature"]
    changed = simulation.truth["is_de"].to_numpy(dtype=bool)
    return {
        "rows": len(origin),
        "distinct_features": origin.nunique(),
        "true_rows": int(changed.sum()),
        "distinct_true_features": origin[changed].nunique(),
        "observed_log2fc": _median_observed_change(simulation, changed),
    }


def profile(counts: np.ndarray, in_b: np.ndarray, rng: np.random.Generator) -> Profile:
    """Measure the features that pass the detection filter."""
    counts = counts[(counts > 0).sum(axis=1) >= MIN_DETECTIONS]
    if not len(counts):
        return Profile(0, dict.fromkeys(CHARACTERISTICS, np.empty(0)))
    zero_share = (counts == 0).mean(axis=1)
    counts, library_sizes, in_b = _samples_with_reads(counts, in_b)
    expression = average_log_cpm(counts, library_sizes)
    abundant = counts[np.argsort(-expression, kind="stable")[:CORRELATED_FEATURES]]
    pairs = rng.integers(len(abundant), size=(CORRELATED_PAIRS, 2))
    values = {
        "expression": expression,
        "zero_share": zero_share,
        "dispersion": biological_cv(counts, library_sizes, in_b),
        "correlation": pair_correlations(abundant, library_sizes, in_b, pairs[pairs[:, 0] != pairs[:, 1]]),
    }
    return Profile(len(counts), {name: np.sort(values[name]) for name in CHARACTERISTICS})


def _in_b(samples: pd.DataFrame) -> np.ndarray:
    return (samples["condition"] == "B").to_numpy()


def _samples_with_reads(counts: np.ndarray, in_b: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the counts, TMM library sizes and groups of the samples that have reads."""
    has_reads = counts.any(axis=0)
    counts = counts[:, has_reads]
    return counts.astype(float), counts.sum(axis=0) * tmm_factors(counts), in_b[has_reads]


def _profile_of_subsample(matrix: Study | Simulation, sizes: GroupSizes, rng: np.random.Generator) -> Profile:
    in_b = _in_b(matrix.samples)
    chosen = [
        rng.choice(np.flatnonzero(group), size, replace=False)
        for group, size in zip((~in_b, in_b), sizes, strict=True)
    ]
    columns = np.sort(np.concatenate(chosen))
    return profile(matrix.counts.iloc[:, columns].to_numpy(), in_b[columns], rng)


def _quantiles(measured: Profile) -> np.ndarray:
    return np.concatenate(
        [
            np.quantile(values, QUANTILES) if values.size else np.full(len(QUANTILES), np.nan)
            for values in measured.values.values()
        ]
    )


def _median_observed_change(simulation: Simulation, changed: np.ndarray) -> float:
    """Return the median absolute log2 ratio of the changed rows' group means, at the mean library size."""
    if not changed.any():
        return np.nan
    counts, library_sizes, in_b = _samples_with_reads(simulation.counts.to_numpy(), _in_b(simulation.samples))
    if in_b.all() or not in_b.any():
        return np.nan
    mean_a, mean_b = (
        counts[changed][:, group].sum(axis=1) * library_sizes.mean() / library_sizes[group].sum()
        for group in (~in_b, in_b)
    )
    return float(np.median(np.abs(np.log2((mean_b + PSEUDOCOUNT) / (mean_a + PSEUDOCOUNT)))))
