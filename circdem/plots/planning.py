"""Figures for planning a study."""

from typing import Literal

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from circdem.evaluation import MAIN_ALPHA
from circdem.plots.style import GREY, drawing_on, look
from circdem.plots.tables import require

MOST_TICKS = 8


def power_curve(
    table: pd.DataFrame,
    ax: Axes | None = None,
    *,
    metric: Literal["recall", "fdr"] = "recall",
    alpha: float = MAIN_ALPHA,
) -> Axes:
    """Plot recall, or the FDR, against samples per group, with a line per depth and two standard errors.

    `table` has ``samples_per_group, depth, recall, recall_se, fdr, fdr_se``, as in ``power.csv``.
    A row whose ``holds_fdr`` is false is crossed out. For the FDR, a dashed line marks `alpha`.
    """
    require(table, ["samples_per_group", "depth", metric, f"{metric}_se"])
    table = table.sort_values("samples_per_group")
    with drawing_on(ax, height=2.7) as ax:
        keys: list = []
        for number, (depth, rows) in enumerate(table.groupby("depth")):
            label = f"{depth:g}\N{MULTIPLICATION SIGN} depth"
            points = rows["samples_per_group"], rows[metric], 2 * rows[f"{metric}_se"]
            keys.append(ax.errorbar(*points, label=label, elinewidth=0.8, **look(number)))
        if "holds_fdr" in table and not (lost := table[table["holds_fdr"].isin([False])]).empty:
            keys += ax.plot(
                lost["samples_per_group"], lost[metric], "kx", ms=8, zorder=3, label="FDR not held"
            )
        if metric == "fdr":
            ax.axhline(alpha, color=GREY, linestyle="--", linewidth=0.8)
        else:
            ax.yaxis.set_major_formatter(PercentFormatter(1))
        if len(sizes := table["samples_per_group"].unique()) <= MOST_TICKS:
            ax.set_xticks(sizes, [f"{size:g}" for size in sizes])
        else:
            ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.set(xlabel="samples per group", ylabel="FDR" if metric == "fdr" else "recall")
        ax.set_ylim(0, min(1.02, 1.05 * ax.get_ylim()[1]))
        ax.grid(axis="y")
        ax.legend(handles=keys, frameon=False)
    return ax
