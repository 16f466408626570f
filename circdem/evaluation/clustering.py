"""Distances between methods, and the trees drawn beside the figures."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from circdem.evaluation.results import ratio


def _rescaled_sum(terms: np.ndarray) -> np.ndarray:
    """The sum over the last axis, scaled up for the terms that are missing, as R's ``dist`` does."""
    return ratio(np.nansum(terms, axis=-1) * terms.shape[-1], (~np.isnan(terms)).sum(axis=-1))


def euclidean(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(_rescaled_sum((rows[:, None] - rows) ** 2))


def canberra(rows: np.ndarray) -> np.ndarray:
    """Unlike SciPy's, this drops a coordinate where both values are 0."""
    return _rescaled_sum(ratio(np.abs(rows[:, None] - rows), np.abs(rows[:, None]) + np.abs(rows)))


def complete_linkage(distances: np.ndarray) -> np.ndarray:
    """SciPy's linkage matrix for two or more methods, with the leaves in optimal order.

    An undefined distance counts as the largest one.
    """
    pairs = squareform(distances, checks=False)
    largest = np.max(pairs, initial=0, where=~np.isnan(pairs))
    pairs = np.where(np.isnan(pairs), largest, np.maximum(pairs, 0))
    return hierarchy.linkage(pairs, method="complete", optimal_ordering=True)
