"""Which features a benchmark's methods find, miss and call wrongly. Arguments are those of `scores`."""

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_hex

from circdem.evaluation.histograms import BINS, UPPER_EDGES
from circdem.evaluation.signal_to_noise import CHARACTERISTICS
from circdem.plots import style
from circdem.plots.rows import (
    MethodRows,
    Methods,
    checked,
    legend_key,
    method_rows,
    reference_line,
    share_axis,
)
from circdem.plots.style import Panels

KINDS = {"no_signal": "no signal", "signal": "signal"}
TALLEST_BAR = 0.2
CHANGE_TITLES = {
    "circle": "Recall: only the circle changed",
    "linear": "Recall: only the linear reads changed",
    "both": "False calls: both changed alike",
}


def signal_to_noise(table: pd.DataFrame, ax: Panels = None, *, methods: Methods = None) -> list[Axes]:
    """Plot `score_matrix`'s ``signal_to_noise``: a panel for each of four characteristics, and the runs."""
    table = checked(table, methods, "characteristic", "value", "replicate")
    titles = ["Share of zeros", "Log mean CPM", "Log variance of CPM", "Coefficient of variation", "Runs"]
    runs = table.groupby(["method", "simulator"], as_index=False).agg(runs=("replicate", "nunique"))
    with method_rows(table, ax, methods, titles) as rows:
        for axes, characteristic in zip(rows.panels, CHARACTERISTICS, strict=False):
            values = table[table["characteristic"] == characteristic]
            rows.boxes(axes, values, "value")
            reference_line(axes, 0)
            reach = 1.1 * np.fmax(values["value"].abs().max(), 0.5)
            axes.set_xlim(-reach, reach)
        rows.dots(rows.panels[-1], runs, "runs")
        rows.panels[-1].set_xlim(0, 1.1 * runs["runs"].max())
        rows.panels[-1].locator_params(axis="x", integer=True)
    return rows.panels


def _outlines(rows: MethodRows, table: pd.DataFrame) -> list[np.ndarray]:
    """Return, for each row of `table`, the corners of its bars from the floor and back to it."""
    shares = np.minimum(table[BINS].fillna(0).to_numpy(), TALLEST_BAR) / TALLEST_BAR
    levels = np.pad(np.repeat(shares, 2, axis=1), ((0, 0), (1, 1)))
    x = np.repeat([0, *UPPER_EDGES], 2)
    return [np.column_stack([x, y]) for y in rows.heights(table)[:, None] + 0.47 - 0.92 * levels]


def pvalue_histograms(table: pd.DataFrame, ax: Panels = None, *, methods: Methods = None) -> list[Axes]:
    """Plot ``tables/pvalues.csv``, in a panel for each simulator without signal and then with it."""
    table = checked(table, methods, "kind", "definition", *BINS)
    looks = style.simulator_looks(table["simulator"])
    panels = [(name, kind) for kind in KINDS if kind in set(table["kind"]) for name in looks]
    titles = [f"{name}\n{KINDS[kind]}" for name, kind in panels]
    with method_rows(table, ax, methods, titles, row_inches=0.24) as rows:
        for axes, (simulator, kind) in zip(rows.panels, panels, strict=True):
            shown = table[(table["simulator"] == simulator) & (table["kind"] == kind)]
            sound, published = (shown[shown["definition"] == form] for form in ("sound", "published"))
            uniform = [line[[1, -2]] for line in _outlines(rows, sound.assign(**dict.fromkeys(BINS, 0.05)))]
            colour = looks[simulator]["color"]
            axes.add_collection(PolyCollection(_outlines(rows, sound), facecolors=colour, alpha=0.8))
            axes.add_collection(LineCollection(uniform, colors="black", linewidths=0.5, linestyles="dotted"))
            axes.add_collection(LineCollection(_outlines(rows, published), colors="black", linewidths=0.4))
            axes.set(xlim=(0, 1), xticks=[0, 0.5, 1])
            axes.grid(visible=False, axis="x")
    return rows.panels


def recall_steps(table: pd.DataFrame, ax: Panels = None, *, by: str, methods: Methods = None) -> list[Axes]:
    """Plot ``recall`` in a panel per simulator, with a dot for each value of the column `by`.

    Later values are darker. `by` is, for example, ``log2fc_from`` of ``tables/recall_by_effect.csv``.
    """
    table = checked(table.rename(columns={by: "step"}), methods, "step", "recall")
    steps, simulators = table["step"].sort_values().unique(), style.simulator_looks(table["simulator"])
    colours = mpl.colormaps[style.COLOUR_MAP](np.linspace(0.9, 0, len(steps)))
    looks = [(to_hex(colour), style.look(number)["marker"]) for number, colour in enumerate(colours)]
    with method_rows(table, ax, methods, [f"Recall under {name}" for name in simulators], 0.15) as rows:
        for axes, simulator in zip(rows.panels, simulators, strict=True):
            of_simulator = table[table["simulator"] == simulator]
            spread = of_simulator.groupby("method")["recall"].agg(["min", "max"]).reset_index()
            axes.hlines(rows.heights(spread), spread["min"], spread["max"], color=style.GREY, linewidth=0.5)
            for step, (colour, marker) in zip(steps, looks, strict=True):
                shown = of_simulator[of_simulator["step"] == step]
                axes.plot(shown["recall"], rows.heights(shown), marker, color=colour, mec="black", mew=0.3)
            share_axis(axes, table["recall"].max())
        rows.keys += [legend_key(str(step), *look) for step, look in zip(steps, looks, strict=True)]
    return rows.panels


def recall_by_change(table: pd.DataFrame, ax: Panels = None, *, methods: Methods = None) -> list[Axes]:
    """Plot ``share_called`` of a ratio benchmark's ``tables/recall_by_change.csv``, in three panels."""
    table = checked(table, methods, "change", "share_called")
    with method_rows(table, ax, methods, list(CHANGE_TITLES.values())) as rows:
        for axes, change in zip(rows.panels, CHANGE_TITLES, strict=True):
            rows.dots(axes, table[table["change"] == change], "share_called")
            share_axis(axes, table["share_called"].max())
    return rows.panels
