"""How far two methods agree on one matrix."""

import numpy as np
import pandas as pd

from circdem.evaluation.metrics import MAIN_ALPHA
from circdem.evaluation.results import Results, ratio

TOP = 100


def jaccard(called: np.ndarray) -> np.ndarray:
    """Jaccard index of every pair of rows; NaN for two empty sets."""
    sets = called[:, called.any(axis=0)].astype(float)
    both, sizes = sets @ sets.T, sets.sum(axis=1)
    return ratio(both, sizes[:, None] + sizes - both)


def _tie_blocks(values: np.ndarray, depth: int) -> tuple[np.ndarray, np.ndarray]:
    """For each value, how many are smaller and how many equal; exact for blocks that reach the top."""
    top = np.partition(values, depth - 1)[:depth]
    top.sort()
    ahead = np.searchsorted(top, values)
    tied = np.searchsorted(top, values, side="right") - ahead
    at_cut = values == top[-1]
    return ahead, np.where(at_cut, at_cut.sum(), np.maximum(tied, 1))


def concordance_area(values: np.ndarray) -> np.ndarray:
    """Area under the concordance-at-the-top curve for every pair of rows, from 0 to 1.

    Small values come first and missing ones last. With ties, the overlap is the one expected when each
    method breaks its ties at random. A matrix of fewer than `TOP` features is followed to its end.
    """
    methods, depth = len(values), min(TOP, values.shape[1])
    if depth < 2 or methods == 0:
        return np.full((methods, methods), np.nan)
    blocks = np.array([_tie_blocks(row, depth) for row in np.where(np.isnan(values), np.inf, values)])
    # A feature adds to an overlap only if it can reach the top of two lists.
    shared = (blocks[:, 0] < depth).sum(axis=0) >= 2
    # Features with the same place in every list, as in large blocks of ties, are counted together.
    places = blocks[:, :, shared].reshape(2 * methods, -1)
    kinds, repeats = _distinct_columns(places)
    ahead, tied = kinds[0::2].astype(float), kinds[1::2].astype(float)
    area = np.zeros((methods, methods))
    for size in range(1, depth + 1):
        chance = np.clip((size - ahead) / tied, 0, 1)
        area += (chance * repeats) @ chance.T / size * (0.5 if size in (1, depth) else 1)
    np.fill_diagonal(area, np.nan)
    return area / (depth - 1)


def _distinct_columns(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    columns = np.ascontiguousarray(matrix.T)
    as_bytes = columns.view(f"V{columns.itemsize * columns.shape[1]}").ravel()
    _, first, repeats = np.unique(as_bytes, return_index=True, return_counts=True)
    return matrix[:, first], repeats


def _in_row_order(values: np.ndarray) -> np.ndarray:
    """Each value's position when ties keep their order and missing values come last."""
    positions = np.empty(values.shape)
    order = np.argsort(values, axis=1, kind="stable")
    np.put_along_axis(positions, order, np.arange(values.shape[1]), axis=1)
    return positions


def pairs_table(results: Results) -> pd.DataFrame:
    """A row per pair of runs, with ``method`` before ``other`` in the alphabet.

    The sound values need a signal matrix and two successful runs. The published ones keep failed runs.
    """
    ran = np.flatnonzero(results.scored | results.failed)
    ran = ran[results.methods[ran].argsort()]
    methods, scored, evidence = results.methods[ran], results.scored[ran], results.evidence[ran]
    overlap, published_overlap, area = np.full((3, len(ran), len(ran)), np.nan)
    if results.kind == "signal":
        index = jaccard(results.q[ran] <= MAIN_ALPHA)
        both_scored = np.ix_(scored, scored)
        overlap[both_scored] = index[both_scored]
        published_overlap = np.nan_to_num(index, nan=1.0)
        area[both_scored] = concordance_area(evidence[scored])
    published_area = concordance_area(_in_row_order(evidence)) * (TOP - 1) / TOP
    pairs = np.triu_indices(len(ran), k=1)
    return pd.DataFrame(
        {
            "method": methods[pairs[0]],
            "other": methods[pairs[1]],
            "jaccard": overlap[pairs],
            "aucat": area[pairs],
            "jaccard_published": published_overlap[pairs],
            "aucat_published": published_area[pairs],
        }
    )
