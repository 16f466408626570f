"""Figures with a point per circRNA, from a result table of ``analyse``."""

from collections.abc import Collection
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from circdem.errors import InputError
from circdem.evaluation import MAIN_ALPHA
from circdem.evaluation.results import ratio
from circdem.plots.style import BLUE, COLUMN_INCHES, GREY, MID_GREY, VERMILION, WIDTH_INCHES, drawing_on
from circdem.plots.tables import feature_names, indexed
from circdem.plots.text import shortened

Labels = int | str | Collection[str]

# No count table supports a 2**15-fold change. Larger estimates mean that one group has no reads.
LARGEST_LOG2FC = 15
MOST_VECTOR_POINTS = 1000
MOST_NUMBERED_METHODS = 14
FOLD_CHANGE = "log2 fold change"


def _within_scale(log2fc: pd.Series) -> pd.Series:
    """Return the fold changes, with huge and infinite ones moved to just beyond all the others.

    Huge is more than 15 and more than 30 times the lower quartile: a slope can be large by its unit alone.
    """
    size = log2fc.abs()
    huge = np.fmax(LARGEST_LOG2FC, 30 * size[size < 1e6].quantile(0.25))
    edge = 1.1 * size[size <= huge].max()
    return log2fc.clip(-edge, edge) if edge > 0 else log2fc.clip(-1, 1)


def _chosen(table: pd.DataFrame, significant: pd.Series, labels: Labels) -> pd.DataFrame:
    if isinstance(labels, int | np.integer):
        return table[significant].sort_values(["padj", "pvalue"]).head(labels)
    names = table.filter(["gene", "name"]).assign(feature_id=table.index)
    wanted = [labels] if isinstance(labels, str) else list(labels)
    found = names.isin(wanted).any(axis=1)
    if wanted and not found.any():
        raise InputError(f"No point has {wanted[0]!r} as its gene, name or id, so there is nothing to label.")
    return table[found]


def label_points(ax: Axes, named: pd.DataFrame, points: pd.DataFrame) -> None:
    """Write each name near its point, with a line to it, where it covers no other name and few points."""
    box, size = ax.bbox, 0.85 * float(ax.xaxis.label.get_fontsize())
    ax.autoscale_view()
    # Sizes are in shares of the axes, and estimated from the text's length: measuring needs a renderer.
    letter = size * ax.figure.dpi / 72 / np.array([box.width, box.height])
    to_shares = (ax.transData + ax.transAxes.inverted()).transform
    occupied = np.unique(to_shares(points[["x", "y"]].to_numpy()).round(2), axis=0)
    places = to_shares(named[["x", "y"]].to_numpy())
    taken = [(place, 0.4 * letter) for place in places]
    steps = np.array(list(product((1, -1, 1.7, -1.7), np.arange(-8, 8.5, 0.5))))
    for point, place, name in zip(named[["x", "y"]].to_numpy(), places, feature_names(named), strict=True):
        text = shortened(name, 28)
        half = letter * [0.38 * len(text) + 0.2, 0.65]
        centres = np.clip(place + steps * [half[0] + 0.7 * letter[0], letter[1]], half, 1 - half)
        covered = (abs(centres[:, None] - occupied) < half).all(axis=2).sum(axis=1)
        collisions = sum((abs(centres - other) < half + reach).all(axis=1) for other, reach in taken)
        along = place + np.linspace(0.3, 0.9, 5)[:, None, None] * (centres - place)
        crossings = sum((abs(along - other) < reach).all(axis=2).any(axis=0) for other, reach in taken)
        distance = np.hypot(*((centres - place) / letter).T)
        best = np.argmin(100 * collisions + 8 * crossings + 2 * np.sqrt(covered) + distance)
        centre = centres[best]
        taken += [(centre, half), *((on_line, 0.1 * letter) for on_line in along[:, best])]
        line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.4, "shrinkA": 0, "shrinkB": 1.5}
        label = ax.annotate(
            text, tuple(point), centre, textcoords="axes fraction", arrowprops=line, fontsize=size
        )
        label.set(ha="center", va="center", in_layout=False)


def _scatter(ax: Axes, table: pd.DataFrame, alpha: float, labels: Labels, names: tuple[str, str]) -> None:
    """Draw ``x`` and ``y``, coloured by ``padj`` and the sign of ``log2fc``, and open where ``moved``."""
    table = table.dropna(subset=["x", "y"])
    significant = table["padj"] <= alpha
    for chosen, colour, marker, size, name in (
        (~significant, MID_GREY, "o", 2.0, ""),
        (significant & (table["log2fc"] > 0), VERMILION, "^", 3.2, names[0]),
        (significant & ~(table["log2fc"] > 0), BLUE, "v", 3.2, names[1]),
    ):
        look: dict[str, Any] = {"linestyle": "", "marker": marker, "markersize": size, "color": colour}
        inside, moved = table[chosen & ~table["moved"]], table[chosen & table["moved"]]
        label = f"{name} ({chosen.sum():,})" if name else None
        dense = len(inside) > MOST_VECTOR_POINTS
        ax.plot(inside["x"], inside["y"], markeredgewidth=0, rasterized=dense, label=label, **look)
        ax.plot(moved["x"], moved["y"], markerfacecolor="none", markeredgewidth=0.5, rasterized=dense, **look)
    if table["moved"].any():
        ax.plot([], [], "o", color=GREY, markerfacecolor="none", markersize=3, label="off scale")
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=3, handlelength=1, frameon=False)
    ax.margins(0.06)
    if not (named := _chosen(table, significant, labels)).empty:
        label_points(ax, named, table)


def _with_fold_changes(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    table = indexed(table, "feature_id", ["log2fc", "pvalue", "padj", *columns])
    if table["log2fc"].isna().all():
        raise InputError("This table has no fold changes: a joint test gives none, nor do some methods.")
    return table


def volcano(
    table: pd.DataFrame, ax: Axes | None = None, *, alpha: float = MAIN_ALPHA, labels: Labels = 8
) -> Axes:
    """Plot ``-log10(pvalue)`` against ``log2fc``, or ``-log10(padj)`` for a method without p-values.

    Parameters
    ----------
    table
        A result table: ``feature_id, pvalue, padj, log2fc``, and perhaps ``gene`` or ``name``.
    ax
        Where to draw. The default is a new figure as wide as a journal's column.
    alpha
        Points with ``padj`` at most this are coloured.
    labels
        How many of the most significant points to name, or the genes, names or ids of those to name.

    Huge or infinite fold changes and p-values of 0 are drawn as open markers at the edge.
    """
    table = _with_fold_changes(table)
    column, name = ("pvalue", "p") if table["pvalue"].notna().any() else ("padj", "adjusted p")
    p = table[column]
    x, y = _within_scale(table["log2fc"]), -np.log10(p.where(p > 0))
    y = y.mask(p == 0, 1.08 * np.fmax(y.max(), 2))
    points = table.assign(x=x, y=y, moved=(x != table["log2fc"]) | (p == 0))
    with drawing_on(ax) as ax:
        ax.set(xlabel=FOLD_CHANGE, ylabel=f"\N{MINUS SIGN}log10 {name}")
        ax.update_datalim([(-x.abs().max(), 0), (x.abs().max(), 0)])
        _scatter(ax, points, alpha, labels, ("up", "down"))
    return ax


def ma(table: pd.DataFrame, ax: Axes | None = None, *, alpha: float = MAIN_ALPHA, labels: Labels = 8) -> Axes:
    """Plot ``log2fc`` against the mean of the table's ``mean_count...`` columns. Options are `volcano`'s."""
    table = _with_fold_changes(table)
    means = table.filter(regex="^mean_count")
    if means.columns.empty:
        raise InputError("An MA plot needs a column whose name starts with 'mean_count'.")
    x, y = means.mean(axis=1), _within_scale(table["log2fc"])
    x = x.where(x > 0)
    with drawing_on(ax) as ax:
        ax.axhline(0, color="black", linewidth=0.5)
        ax.set(xlabel="mean count", ylabel=FOLD_CHANGE, xscale="log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if x.max() < 300 * x.min() else (1,)))
        ax.xaxis.set_major_formatter("{x:,g}")
        ax.xaxis.set_minor_formatter(NullFormatter())
        _scatter(ax, table.assign(x=x, y=y, moved=y != table["log2fc"]), alpha, labels, ("up", "down"))
    return ax


def circle_against_host(
    table: pd.DataFrame, ax: Axes | None = None, *, alpha: float = MAIN_ALPHA, labels: Labels = 8
) -> Axes:
    """Plot each circRNA's ``log2fc`` against its ``host_log2fc``. On the diagonal, it follows its host.

    Points are coloured by the test of the ratio (``ratio_padj``) where the table has one, and otherwise by
    ``padj``. Options are `volcano`'s.
    """
    table = _with_fold_changes(table, "host_log2fc")
    x, y = _within_scale(table["host_log2fc"]), _within_scale(table["log2fc"])
    points = table.assign(x=x, y=y, moved=(x != table["host_log2fc"]) | (y != table["log2fc"]))
    names = ("up", "down")
    if "ratio_padj" in table:
        points = points.assign(**{name: table.get(f"ratio_{name}") for name in ("log2fc", "pvalue", "padj")})
        names = ("ratio up", "ratio down")
    with drawing_on(ax) as ax:
        ax.axline((0, 0), slope=1, color="black", linewidth=0.5, linestyle="--")
        ax.set(xlabel=f"{FOLD_CHANGE} of the host", ylabel=f"{FOLD_CHANGE} of the circRNA")
        reach = np.fmax(x.abs().max(), y.abs().max())
        ax.update_datalim([(-reach, -reach), (reach, reach)])
        _scatter(ax, points, alpha, labels, names)
    return ax


def overlap(shared: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Plot how many circRNAs each two methods both call, shaded by their share of the calls of either.

    `shared` is that square table, with each method's own calls on the diagonal.
    """
    shared = indexed(shared, "method")
    both = shared.to_numpy(dtype=float)
    jaccard = ratio(both, np.add.outer(np.diag(both), np.diag(both)) - both)
    width = COLUMN_INCHES if len(shared) <= 6 else WIDTH_INCHES
    with drawing_on(ax, width, min(width, 1.5 + 0.25 * len(shared))) as ax:
        cells = ax.pcolormesh(jaccard, cmap="Blues", vmin=0, vmax=1)
        ax.figure.colorbar(cells, ax=ax, label="shared / called by either")
        if len(shared) <= MOST_NUMBERED_METHODS:
            for (row, column), count in np.ndenumerate(both):
                colour = "white" if jaccard[row, column] > 0.6 else "black"
                ax.text(column + 0.5, row + 0.5, f"{count:.0f}", ha="center", va="center", color=colour)
        ax.set_xticks(np.arange(len(shared)) + 0.5, shared.columns, rotation=90)
        ax.set_yticks(np.arange(len(shared)) + 0.5, shared.index)
        ax.set_ylim(len(shared), 0)
    return ax
