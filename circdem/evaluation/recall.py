"""Recall by the size of the change and by how much of a feature there is."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from circdem.evaluation.metrics import ALPHAS
from circdem.evaluation.results import Results

# Lower edges; a bin includes its lower edge, and the last has no upper one.
BIN_EDGES = {"log2fc_from": (0, 0.5, 1, 1.5, 2, 3, 4), "mean_count_from": (0, 1, 3, 10, 30)}
CHANGES = ("circle", "linear", "both")


def lower_edges(values: np.ndarray, column: str) -> np.ndarray:
    edges = np.array(BIN_EDGES[column], dtype=float)
    return np.where(np.isnan(values), np.nan, edges[np.digitize(values, edges) - 1])


def bin_label(column: str, lower_edge: float) -> str:
    """``1 to 3`` or ``30 or more``, for a value of ``log2fc_from`` or ``mean_count_from``."""
    higher = [edge for edge in BIN_EDGES[column] if edge > lower_edge]
    return f"{lower_edge:g} to {higher[0]:g}" if higher else f"{lower_edge:g} or more"


def _calls_per_bin(results: Results, bins: pd.DataFrame, in_bin: np.ndarray, name: str) -> pd.DataFrame:
    """Repeat `bins` per method and level, with their calls as `name`. `in_bin` is features by bins."""
    binned = in_bin.any(axis=1)
    q = results.q[np.ix_(results.scored, binned)]
    calls = (q[:, None, :] <= np.array(ALPHAS)[:, None]) @ in_bin[binned].astype(float)
    method, alpha, position = np.indices(calls.shape).reshape(3, -1)
    return pd.DataFrame(
        {
            "method": results.methods[results.scored][method],
            "alpha": np.array(ALPHAS)[alpha],
            **{column: values.array[position] for column, values in bins.items()},
            name: calls.ravel().astype(int),
        }
    )


def recall_table(results: Results) -> pd.DataFrame:
    """How many features ``changed`` and were ``found``, per method, level and occupied pair of bins.

    ``log2fc_from`` bins the absolute true change, and is NaN where the simulator does not know it.
    """
    counts = results.simulation.counts[results.is_de]
    effects = np.abs(results.simulation.truth["log2fc"].reindex(counts.index).to_numpy(dtype=float))
    features = pd.DataFrame(
        {
            "log2fc_from": lower_edges(effects, "log2fc_from"),
            "mean_count_from": lower_edges(counts.to_numpy().mean(axis=1), "mean_count_from"),
        }
    )
    by_bin = features.groupby(list(BIN_EDGES), dropna=False)
    bins = by_bin.size().reset_index(name="changed")
    in_bin = np.zeros((len(results.is_de), len(bins)), dtype=bool)
    in_bin[results.is_de] = by_bin.ngroup().to_numpy()[:, None] == np.arange(len(bins))
    return _calls_per_bin(results, bins, in_bin, "found")


def recall_by_change_table(results: Results) -> pd.DataFrame:
    """Count the ``features`` of each kind of ``change``, and those ``called``, per method and level.

    Only simulations of ratios know the kinds; for others the table has no rows. The ratio of a feature
    whose circle and linear reads ``both`` changed is the same as before, so its calls are false.
    """
    truth = results.simulation.truth.reindex(index=results.simulation.counts.index, columns=["change"])
    of_kind = truth.to_numpy(dtype=object, na_value="") == np.array(CHANGES, dtype=object)
    present = of_kind.any(axis=0)
    bins = pd.DataFrame({"change": CHANGES, "features": of_kind.sum(axis=0)})[present]
    return _calls_per_bin(results, bins, of_kind[:, present], "called")


def pool_recall(recall: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Add up ``changed`` and ``found`` per value of the columns `by`, and give their ratio, ``recall``.

    Rows with an unknown value in one of these columns are left out.
    """
    pooled = recall.groupby(list(by), as_index=False)[["changed", "found"]].sum()
    return pooled.assign(recall=pooled["found"] / pooled["changed"])
