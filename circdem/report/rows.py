"""The report's main kind of figure: a row per method, running through several panels.

Each panel draws all its rows as a few collections, so fifty methods cost little more than five.
"""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FormatStrFormatter, MaxNLocator
from scipy.cluster import hierarchy

from circdem.plots import style
from circdem.report.scores import Scores, key_to_marks

LONGEST_LABEL = 42
MARKER_POINTS = 5.0
TALL_INCHES = 6


def shortened(label: str) -> str:
    half = LONGEST_LABEL // 2
    return label if len(label) <= LONGEST_LABEL else f"{label[:half]}\N{HORIZONTAL ELLIPSIS}{label[-half:]}"


def leaf_order(tree: np.ndarray | None, methods: Sequence[str]) -> list[str]:
    return list(methods) if tree is None else [methods[leaf] for leaf in hierarchy.leaves_list(tree)]


def draw_tree(axes: Axes, tree: np.ndarray) -> None:
    """A tree with its root on the left and its leaves at 0, 1, 2, ... from the top."""
    branches = hierarchy.dendrogram(tree, no_plot=True)
    # SciPy puts the leaves at 5, 15, 25, ...
    lines = np.stack([-np.array(branches["dcoord"]), (np.array(branches["icoord"]) - 5) / 10], axis=-1)
    axes.add_collection(LineCollection(list(lines), colors=style.GREY, linewidths=0.9))
    axes.set(xlim=(-1.03 * tree[-1, 2] or -1, 0), ylim=(len(tree) + 0.5, -0.5), xticks=[], yticks=[])
    axes.set_axis_off()


class MethodRows:
    """Panels that share their rows. Within a row, each of `simulators` has a line of its own.

    Tables passed to the drawing methods have the columns ``method`` and ``simulator``.
    """

    def __init__(
        self,
        scores: Scores,
        order: Sequence[str],
        titles: Sequence[str],
        simulators: Sequence[str] = (),
        row_inches: float | None = None,
        tree: np.ndarray | None = None,
    ) -> None:
        self._places = {method: place for place, method in enumerate(order)}
        self._simulators = list(simulators)
        self._styles = {name: scores.simulators.index(name) % len(style.PALETTE) for name in simulators}
        self._labels = [shortened(scores.labels[method]) for method in order]
        height = (row_inches or 0.11 + 0.075 * max(1, len(simulators))) * len(order)
        self.figure = Figure(figsize=(style.WIDTH_INCHES, 1.35 + max(height, 0.5)), layout="constrained")
        widths = [0.6] * (tree is not None) + [1.0] * len(titles)
        self.panels: list[Axes] = list(
            self.figure.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0]
        )
        if tree is not None:
            draw_tree(self.panels.pop(0), tree)
        stripes = [[(0, y - 0.5), (1, y - 0.5), (1, y + 0.5), (0, y + 0.5)] for y in range(0, len(order), 2)]
        for axes, title in zip(self.panels, titles, strict=True):
            axes.set_title("\n".join(textwrap.fill(line, 100 // len(titles)) for line in title.split("\n")))
            axes.set(ylim=(len(order) - 0.5, -0.5), yticks=[])
            axes.spines["left"].set_visible(False)
            axes.tick_params(axis="x", labelsize=8, labeltop=height > TALL_INCHES)
            axes.xaxis.set_major_locator(MaxNLocator(3 if len(titles) > 3 else 5, steps=[1, 2, 5, 10]))
            axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
            axes.grid(axis="x")
            across = axes.get_yaxis_transform()
            shading = PolyCollection(stripes, facecolors=style.LIGHT_GREY, transform=across, zorder=0)
            axes.add_collection(shading, autolim=False)
        self.panels[0].set_yticks(range(len(order)), self._labels)
        self.panels[0].tick_params(axis="y", length=0)

    def heights(self, table: pd.DataFrame) -> np.ndarray:
        places = table["method"].map(self._places).to_numpy(dtype=float)
        if not self._simulators:
            return places
        count = len(self._simulators)
        offsets = {
            name: (line - (count - 1) / 2) * 0.85 / count for line, name in enumerate(self._simulators)
        }
        return places + table["simulator"].map(offsets).to_numpy(dtype=float)

    def spans(self, axes: Axes, table: pd.DataFrame, low: str, high: str, **line: float) -> None:
        table = table.dropna(subset=[low, high])
        colours = [style.PALETTE[self._styles[name]] for name in table["simulator"]]
        y = self.heights(table)
        segments = np.array([[table[low], y], [table[high], y]], dtype=float).transpose(2, 0, 1)
        axes.add_collection(LineCollection(list(segments), colors=colours, **{"linewidths": 1.0, **line}))

    def dots(self, axes: Axes, table: pd.DataFrame, column: str, hollow: bool = False) -> None:
        for name, number in self._styles.items():
            rows = table[table["simulator"] == name]
            colour = style.PALETTE[number]
            axes.plot(
                rows[column].to_numpy(dtype=float),
                self.heights(rows),
                linestyle="",
                marker=style.MARKERS[number],
                markersize=MARKER_POINTS,
                color=colour,
                markerfacecolor="white" if hollow else colour,
            )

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
        self.spans(axes, table, "min", "max", linewidths=0.7)
        self.spans(axes, table, "lower", "upper", linewidths=5.5, alpha=0.4)
        self.dots(axes, table, "mean")
        axes.plot(table["median"], self.heights(table), "k|", markersize=5.5)

    def label_right(self, labels: Sequence[str]) -> None:
        axes = self.panels[-1]
        axes.yaxis.tick_right()
        axes.set_yticks(range(len(labels)), labels)
        axes.tick_params(axis="y", length=0)

    def finish(self, title: str, keys: Sequence[Line2D] = ()) -> Figure:
        """Add the legend, and enough text for the figure to be understood away from the page."""
        simulators = [
            legend_key(name, style.PALETTE[number], style.MARKERS[number])
            for name, number in self._styles.items()
        ]
        if handles := [*simulators, *keys]:
            self.figure.legend(handles=handles, loc="outside upper center", ncols=min(len(handles), 7))
        footnote(self.figure, title, self._labels)
        return self.figure


def footnote(figure: Figure, title: str, labels: Sequence[str]) -> None:
    text = ". ".join(filter(None, [title, key_to_marks(labels)]))
    figure.supxlabel(textwrap.fill(text, 170), fontsize=8, color=style.GREY)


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
    axes.axvline(value, color="black", linewidth=0.8, linestyle=(0, (4, 2)), zorder=1.5)
