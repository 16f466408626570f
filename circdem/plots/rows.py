"""The benchmark's main kind of figure: a row per method, running through several panels.

Each panel draws all its rows as a few collections, so fifty methods cost little more than five.
"""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import FormatStrFormatter, MaxNLocator
from scipy.cluster import hierarchy

from circdem.errors import InputError
from circdem.plots import style
from circdem.plots.tables import require
from circdem.plots.text import shortened

# The label of each method by its id, from the top row down. None shows the table's ids in its order.
Methods = Mapping[str, str] | None

TALL_INCHES = 4.5
# Rows shrink to this height in all, so that the figure fits a journal's page.
PAGE_INCHES = 8.0


def labels_of(table: pd.DataFrame, methods: Methods) -> dict[str, str]:
    labels = {method: method for method in table["method"]} if methods is None else methods
    return {method: shortened(label, 36) for method, label in labels.items()}


def checked(table: pd.DataFrame, methods: Methods, *columns: str, alpha: float | None = None) -> pd.DataFrame:
    """Return the rows of `methods` at the level `alpha`. They must be of one source and one group size."""
    require(table, ["method", *columns])
    for column in ("source", "samples_per_group"):
        if column in table and table[column].nunique() > 1:
            raise InputError(f"The table has several values of {column!r}. Choose the rows of one of them.")
    if alpha is not None and "alpha" in table:
        table = table[table["alpha"] == alpha]
    if methods is not None:
        table = table[table["method"].isin(methods)]
    if table.empty:
        raise InputError("The table has no rows to draw.")
    return table


def draw_tree(axes: Axes, tree: np.ndarray) -> None:
    """A tree with its root on the left and its leaves at 0, 1, 2, ... from the top."""
    branches = hierarchy.dendrogram(tree, no_plot=True)
    # SciPy puts the leaves at 5, 15, 25, ...
    lines = np.stack([-np.array(branches["dcoord"]), (np.array(branches["icoord"]) - 5) / 10], axis=-1)
    axes.add_collection(LineCollection(list(lines), colors=style.GREY, linewidths=0.7))
    axes.set(xlim=(-1.03 * tree[-1, 2] or -1, 0), ylim=(len(tree) + 0.5, -0.5), xticks=[], yticks=[])
    axes.set_axis_off()


class MethodRows:
    """Panels that share their rows. Within a row, each of `simulators` has a line of its own.

    Tables passed to the drawing methods have the columns ``method`` and ``simulator``.
    `keys` are added to the legend.
    """

    def __init__(self, panels: list[Axes], order: Sequence[str], simulators: Sequence[str]) -> None:
        self.panels = panels
        self._places = {method: place for place, method in enumerate(order)}
        self._looks = style.simulator_looks(simulators)
        self.keys = [legend_key(name, look["color"], look["marker"]) for name, look in self._looks.items()]

    def heights(self, table: pd.DataFrame) -> np.ndarray:
        places = table["method"].map(self._places).to_numpy(dtype=float)
        if not self._looks:
            return places
        count = len(self._looks)
        offsets = {name: (line - (count - 1) / 2) * 0.85 / count for line, name in enumerate(self._looks)}
        return places + table["simulator"].map(offsets).to_numpy(dtype=float)

    def spans(self, axes: Axes, table: pd.DataFrame, low: str, high: str, **line: float) -> None:
        table = table.dropna(subset=[low, high])
        colours = [self._looks[name]["color"] for name in table["simulator"]]
        y = self.heights(table)
        segments = np.array([[table[low], y], [table[high], y]], dtype=float).transpose(2, 0, 1)
        axes.add_collection(LineCollection(list(segments), colors=colours, **{"linewidths": 0.8, **line}))

    def dots(self, axes: Axes, table: pd.DataFrame, column: str, hollow: bool = False) -> None:
        for name, look in self._looks.items():
            rows = table[table["simulator"] == name]
            face = "white" if hollow else look["color"]
            values = rows[column].to_numpy(dtype=float)
            axes.plot(values, self.heights(rows), linestyle="", markersize=3.5, markerfacecolor=face, **look)

    def means(self, axes: Axes, table: pd.DataFrame, column: str, error: str) -> None:
        """A dot with a line of one `error` to either side."""
        bounds = table.assign(low=table[column] - table[error], high=table[column] + table[error])
        self.spans(axes, bounds, "low", "high")
        self.dots(axes, table, column)

    def pairs(self, axes: Axes, table: pd.DataFrame, filled: str, hollow: str) -> None:
        self.spans(axes, table, filled, hollow)
        self.dots(axes, table, hollow, hollow=True)
        self.dots(axes, table, filled)

    def boxes(self, axes: Axes, values: pd.DataFrame, column: str) -> None:
        """A thin line over the range, a box over the quartiles, a tick at the median, a dot at the mean."""
        grouped = values.groupby(["method", "simulator"])[column]
        table = grouped.agg(["min", "median", "mean", "max"])
        table = table.assign(lower=grouped.quantile(0.25), upper=grouped.quantile(0.75)).reset_index()
        self.spans(axes, table, "min", "max", linewidths=0.5)
        self.spans(axes, table, "lower", "upper", linewidths=4, alpha=0.4)
        self.dots(axes, table, "mean")
        axes.plot(table["median"], self.heights(table), "k|", markersize=4)

    def label_right(self, labels: Sequence[str]) -> None:
        axes = self.panels[-1]
        axes.yaxis.tick_right()
        axes.set_yticks(range(len(labels)), labels)
        axes.tick_params(axis="y", length=0)


@contextmanager
def method_rows(
    table: pd.DataFrame,
    ax: style.Panels,
    methods: Methods,
    titles: Sequence[str],
    row_inches: float | None = None,
    tree: np.ndarray | None = None,
) -> Iterator[MethodRows]:
    """Yield a panel for each title, after one for the `tree` if there is one, and add the legend at the end.

    With `row_inches`, rows have that height and are not divided among the table's simulators.
    """
    labels = labels_of(table, methods)
    simulators = [] if row_inches else list(table["simulator"].unique())
    wanted = (row_inches or 0.08 + 0.055 * len(simulators)) * len(labels)
    height = min(wanted, max(PAGE_INCHES, 0.11 * len(labels)))
    widths = [0.6] * (tree is not None) + [1.0] * len(titles)
    stripes = [[(0, y - 0.5), (1, y - 0.5), (1, y + 0.5), (0, y + 0.5)] for y in range(0, len(labels), 2)]
    with style.drawing_on_panels(ax, 1.1 + max(height, 0.4), len(widths), width_ratios=widths) as panels:
        if tree is not None:
            draw_tree(panels[0], tree)
        rows = MethodRows(panels[-len(titles) :], list(labels), simulators)
        for axes, title in zip(rows.panels, titles, strict=True):
            lines = [
                textwrap.fill(line, 80 // len(titles), break_long_words=False) for line in title.split("\n")
            ]
            axes.set_title("\n".join(lines), y=None if height > TALL_INCHES else 1)
            axes.set(ylim=(len(labels) - 0.5, -0.5), yticks=[])
            axes.spines["left"].set_visible(False)
            axes.tick_params(axis="x", labelsize="small", labeltop=height > TALL_INCHES)
            axes.xaxis.set_major_locator(MaxNLocator(3 if len(titles) > 3 else 5, steps=[1, 2, 5, 10]))
            axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
            axes.grid(axis="x")
            across = axes.get_yaxis_transform()
            shading = PolyCollection(stripes, facecolors=style.LIGHT_GREY, transform=across, zorder=0)
            axes.add_collection(shading, autolim=False)
        rows.panels[0].set_yticks(range(len(labels)), labels.values())
        rows.panels[0].tick_params(axis="y", length=0)
        yield rows
        if rows.keys:
            style.add_legend(panels, rows.keys, columns=min(len(rows.keys), 6 if simulators else 4))


def legend_key(label: str, colour: str = style.GREY, marker: str = "o", hollow: bool = False) -> Line2D:
    face = "white" if hollow else colour
    return Line2D([], [], linestyle="", marker=marker, color=colour, markerfacecolor=face, label=label)


def _signed_root(values: np.ndarray) -> np.ndarray:
    return np.sign(values) * np.sqrt(np.abs(values))


def error_axis(axes: Axes, nominal: float, largest: float = 1.0) -> None:
    """A square-root axis, which has room around the nominal level, with a line there."""
    axes.set_xscale("function", functions=(_signed_root, lambda root: root * np.abs(root)))
    ticks = [0, nominal, 0.5, 1] if nominal > 0.05 else [0, 0.05, 0.2, 0.5, 1]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set_xlim(-0.002, 1.07 * np.fmax(largest, 0.2))
    reference_line(axes, nominal)


def share_axis(axes: Axes, largest: float = 1.0) -> None:
    """An axis from 0 to just past the largest value drawn."""
    top = min(largest, 1) if largest > 0 else 1
    axes.set_xlim(-0.04 * top, 1.04 * top)


def reference_line(axes: Axes, value: float) -> None:
    axes.axvline(value, color="black", linewidth=0.6, linestyle=(0, (4, 2)), zorder=1.5)
