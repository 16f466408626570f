"""Recall by the size of the change and by how much of a feature there is."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from circdem.evaluation.metrics import ALPHAS
from circdem.evaluation.results import Results

# Lower edges; a bin includes its lower edge, and the last has no upper one.
BIN_EDGES = {"log2fc_from": (0, 0.5, 1, 1.5, 2, 3, 4), "mean_count_from": (0, 1, 3, 10, 30)}


def _lower_edges(values: np.ndarray, column: str) -> np.ndarray:
    edges = np.array(BIN_EDGES[column], dtype=float)
    return np.where(np.isnan(values), np.nan, edges[np.digitize(values, edges) - 1])


def bin_label(column: str, lower_edge: float) -> str:
    """``1 to 3`` or ``30 or more``, for a value of ``log2fc_from`` or ``mean_count_from``."""
    higher = [edge for edge in BIN_EDGES[column] if edge > lower_edge]
    return f"{lower_edge:g} to {higher[0]:g}" if higher else f"{lower_edge:g} or more"


def recall_table(results: Results) -> pd.DataFrame:
    """How many features ``changed`` and were ``found``, per method, level and occupied pair of bins.

    ``log2fc_from`` bins the absolute true change, and is NaN where the simulator does not know it.
    """
    counts = results.simulation.counts[results.is_de]
    effects = np.abs(results.simulation.truth["log2fc"].reindex(counts.index).to_numpy(dtype=float))
    features = pd.DataFrame(
        {
            "log2fc_from": _lower_edges(effects, "log2fc_from"),
            "mean_count_from": _lower_edges(counts.to_numpy().mean(axis=1), "mean_count_from"),
        }
    )
    by_bin = features.groupby(list(BIN_EDGES), dropna=False)
    bins = by_bin.size().reset_index(name="changed")
    in_bin = by_bin.ngroup().to_numpy()[:, None] == np.arange(len(bins))
    q = results.q[np.ix_(results.scored, results.is_de)]
    found = (q[:, None, :] <= np.array(ALPHAS)[:, None]) @ in_bin.astype(float)
    method, alpha, position = np.indices(found.shape).reshape(3, -1)
    return pd.DataFrame(
        {
            "method": results.methods[results.scored][method],
            "alpha": np.array(ALPHAS)[alpha],
            **{name: column.to_numpy()[position] for name, column in bins.items()},
            "found": found.ravel().astype(int),
        }
    )


def pool_recall(recall: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Add up ``changed`` and ``found`` per value of the columns `by`, and give their ratio, ``recall``.

    Rows with an unknown value in one of these columns are left out.
    """
    pooled = recall.groupby(list(by), as_index=False)[["changed", "found"]].sum()
    return pooled.assign(recall=pooled["found"] / pooled["changed"])
