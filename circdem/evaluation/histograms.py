"""Histograms of p-values."""

import numpy as np
import pandas as pd

from circdem.evaluation.metrics import missing_as_one
from circdem.evaluation.results import Results, ratio

UPPER_EDGES = np.arange(1, 21) / 20
BINS = [f"p_to_{edge:.2f}" for edge in UPPER_EDGES]


def histogram_table(results: Results) -> pd.DataFrame:
    """A row per run with p-values: the share of features in each bin, closed on the right."""
    shown = results.scored & results.has_p
    bins = np.searchsorted(UPPER_EDGES[:-1], missing_as_one(results.p[shown]))
    counts = np.array([np.bincount(row, minlength=len(BINS)) for row in bins]).reshape(-1, len(BINS))
    shares = ratio(counts, results.is_de.size)
    return pd.DataFrame(shares, index=results.methods[shown], columns=BINS).reset_index()


def mean_histograms(histograms: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    return histograms.groupby(by, sort=False)[BINS].mean().reset_index()


def published_histograms(histograms: pd.DataFrame, failed: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """As published: a run's empty bins are skipped, and a failed run has all its p-values at 1.

    `failed` has a row per failed run.
    """
    pooled = pd.concat([histograms, failed[by].assign(**{BINS[-1]: 1.0})], ignore_index=True)
    pooled[BINS] = pooled[BINS].where(pooled[BINS] > 0)
    return mean_histograms(pooled, by)
