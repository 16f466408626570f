"""Recall by the size of a change, or by a circRNA's abundance."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from circdem.evaluation.recall import bin_label
from circdem.plots.style import drawing_on, look
from circdem.plots.tables import require

BINNED_BY = {"log2fc_from": "size of the change, |log2 fold change|", "mean_count_from": "mean count"}
MIN_CHANGES_IN_BIN = 10


def recall_by_bin(
    table: pd.DataFrame, ax: Axes | None = None, *, bins: str = "mean_count_from", series: str = "simulator"
) -> Axes:
    """Plot ``recall`` over the bins whose lower edges are in the column `bins`, with a line per `series`."""
    require(table, [bins, series, "changed", "recall"])
    table = table[table["changed"] >= MIN_CHANGES_IN_BIN].sort_values(bins, kind="stable")
    edges = sorted(set(table[bins]))
    with drawing_on(ax, height=2.7) as ax:
        for number, (name, rows) in enumerate(table.groupby(series)):
            ax.plot(
                np.searchsorted(edges, rows[bins]),
                rows["recall"],
                label=str(name),
                clip_on=False,
                **look(number),
            )
        ax.set_xticks(range(len(edges)), [bin_label(bins, edge) for edge in edges])
        ax.set(xlabel=BINNED_BY[bins], ylabel="recall", ylim=(0, None))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.grid(axis="y")
        if edges:
            ax.legend(title=series.replace("_", " "))
    return ax
