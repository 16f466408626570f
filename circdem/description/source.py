"""A source's counts, sparsity, filters and count models, as small tables."""

from itertools import combinations

import numpy as np
import pandas as pd

from circdem.core.study import Study
from circdem.description.filters import FILTERS, passes_filter
from circdem.description.zero_inflation import compare_count_models

DESCRIPTION_VERSION = 1

LARGEST_LISTED_COUNT = 15
SMALL_COUNT = 10
MEAN_CURVE_POINTS = 200
QUARTILES = {"p25": 0.25, "median": 0.5, "p75": 0.75}


def describe_source(study: Study, rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    """Return the tables behind Figure 1C to 1G of Buratin et al. 2023, for the features with a read."""
    counts = study.counts.to_numpy()
    counts = counts[counts.any(axis=1)]
    return {
        "source_overview": overview(study, counts),
        "source_samples": sample_totals(study),
        "source_counts": count_shares(counts),
        "source_means": cumulative_means(counts),
        "source_detection": means_by_detection(counts),
        "source_filters": filter_effects(study),
        "source_count_models": compare_count_models(study, rng),
    }


def _share(chosen: np.ndarray) -> float:
    return chosen.mean() if chosen.size else np.nan


def overview(study: Study, counts: np.ndarray) -> pd.DataFrame:
    row = {
        "reference_group": study.group_names[0],
        "other_group": study.group_names[1],
        "reference_samples": study.sizes[0],
        "other_samples": study.sizes[1],
        "features": len(counts),
        "median_reads_per_sample": np.median(counts.sum(axis=0)),
        "zero_share": _share(counts == 0),
        "cells_below_10": _share(counts < SMALL_COUNT),
        "means_below_10": _share(counts.mean(axis=1) < SMALL_COUNT),
    }
    return pd.DataFrame([row])


def sample_totals(study: Study) -> pd.DataFrame:
    names = dict(zip("AB", study.group_names, strict=True))
    return pd.DataFrame(
        {
            "sample_id": study.samples.index.astype(str),
            "group": study.samples["condition"].map(names).to_numpy(),
            "reads": study.counts.sum().to_numpy(),
            "features_detected": (study.counts > 0).sum().to_numpy(),
        }
    )


def count_shares(counts: np.ndarray) -> pd.DataFrame:
    """Return the share of cells that hold each count; the last row gathers all larger counts."""
    above = LARGEST_LISTED_COUNT + 1
    cells = np.bincount(np.minimum(counts, above).astype(int).ravel(), minlength=above + 1)
    return pd.DataFrame({"count": np.arange(above + 1), "share_of_cells": cells / max(1, counts.size)})


def cumulative_means(counts: np.ndarray) -> pd.DataFrame:
    """Return the share of features whose mean count is at most `mean_count`, at up to 200 means."""
    means, features = np.unique(counts.mean(axis=1), return_counts=True)
    curve = pd.DataFrame({"mean_count": means, "share_of_features": features.cumsum() / len(counts)})
    if len(curve) <= MEAN_CURVE_POINTS:
        return curve
    shown = np.searchsorted(means, np.geomspace(means[0], means[-1], MEAN_CURVE_POINTS), side="right") - 1
    return curve.iloc[np.unique(shown)].reset_index(drop=True)


def means_by_detection(counts: np.ndarray) -> pd.DataFrame:
    """Return quartiles of the mean count of features that are detected in the same number of samples."""
    detected_in = pd.Index((counts > 0).sum(axis=1), name="detected_in")
    means = pd.Series(counts.mean(axis=1), index=detected_in).groupby(level=0)
    quantiles = {name: means.quantile(level) for name, level in QUARTILES.items()}
    return pd.DataFrame({"features": means.size(), **quantiles}).reset_index()


def filter_effects(study: Study) -> pd.DataFrame:
    counts = study.counts.to_numpy()
    seen = counts.any(axis=1)
    rows = []
    for name in FILTERS:
        kept = passes_filter(study, name).to_numpy()
        correlations = pd.Series(_within_group_correlations(counts[kept], study), dtype=float)
        rows.append(
            {
                "filter": name,
                "features": kept.sum(),
                "discarded_share": _share(~kept[seen]),
                "zero_share": _share(counts[kept] == 0),
                "lowest_correlation": correlations.min(),
                "highest_correlation": correlations.max(),
            }
        )
    return pd.DataFrame(rows)


def _within_group_correlations(counts: np.ndarray, study: Study) -> list[float]:
    """Return Pearson's r between every two samples of one group. A constant sample has none."""
    varies = (counts != counts[:1]).any(axis=0)
    if varies.sum() < 2:
        return []
    correlation = np.corrcoef(counts[:, varies], rowvar=False)
    groups = study.samples["condition"].to_numpy()[varies]
    return [correlation[i, j] for i, j in combinations(range(len(groups)), 2) if groups[i] == groups[j]]
