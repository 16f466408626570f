"""Distances between methods, and the trees drawn beside the figures."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from circdem.evaluation.results import ratio

Item = TypeVar("Item")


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


def leaf_order(tree: np.ndarray | None, items: Sequence[Item]) -> list[Item]:
    """Return `items` in the order of the tree's leaves, or as they are without a tree."""
    return list(items) if tree is None else [items[leaf] for leaf in hierarchy.leaves_list(tree)]
