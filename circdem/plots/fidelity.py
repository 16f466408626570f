"""How closely each simulator imitates its source, from the tables of `measure_fidelity`."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from circdem.plots.style import MID_GREY, Panels, add_legend, drawing_on_panels, simulator_looks
from circdem.plots.text import size_in_words

LABELS = {
    "expression": "Average log2 CPM",
    "zero_share": "Share of zeros",
    "dispersion": "Biological CV",
    "correlation": "Correlation of two features",
}


def _row_label(source: object, size: object) -> str:
    return f"{textwrap.fill(str(source), 22)}\n{size_in_words(size)}"


def _keys(looks: dict[str, dict[str, Any]], real: str) -> list[Line2D]:
    simulators = [Line2D([], [], label=simulator, lw=0.8, **look) for simulator, look in looks.items()]
    return [Line2D([], [], color=MID_GREY, lw=4, label=real), *simulators]


def fidelity_overlays(quantiles: pd.DataFrame, ax: Panels = None) -> list[Axes]:
    """Plot simulated and real distributions of four characteristics, a row of panels per source and size."""
    by_source = quantiles.groupby(["source", "samples_per_group"], sort=False)
    looks, columns = simulator_looks(quantiles["simulator"]), len(LABELS)
    with drawing_on_panels(
        ax, 0.6 + 1.25 * by_source.ngroups, columns, by_source.ngroups, sharey=True
    ) as panels:
        for number, (key, rows) in enumerate(by_source):
            for axes, name in zip(panels[number * columns :], LABELS, strict=False):
                points = rows[rows["characteristic"] == name]
                real = points.groupby("quantile")["real"].mean()
                axes.plot(real, real.index, color=MID_GREY, lw=4)
                curves = points.groupby(["quantile", "simulator"])["simulated"].mean().unstack()
                for i, (simulator, look) in enumerate(looks.items()):
                    if simulator in curves:
                        axes.plot(curves[simulator], curves.index, lw=0.8, ms=3, markevery=(2 * i, 8), **look)
                axes.locator_params(axis="x", nbins=4)
                axes.set(ylim=(0, 1), yticks=[0, 0.5, 1])
            panels[number * columns].set_ylabel(_row_label(*key))
        for axes, label in zip(panels[-columns:], LABELS.values(), strict=True):
            axes.set_xlabel(label)
        add_legend(panels, _keys(looks, "source"))
    return panels


def fidelity_distances(cells: pd.DataFrame, ax: Panels = None) -> list[Axes]:
    """Plot each simulator's Kolmogorov-Smirnov distance from its source, in a panel per characteristic."""
    by_row = cells.groupby(["source", "samples_per_group"], sort=False)
    places, looks = by_row.ngroup(), simulator_looks(cells["simulator"])
    shifts = 0.16 * (np.arange(len(looks)) - (len(looks) - 1) / 2)
    with drawing_on_panels(ax, 0.9 + 0.36 * by_row.ngroups, len(LABELS), sharey=True) as panels:
        for axes, (name, label) in zip(panels, LABELS.items(), strict=True):
            axes.barh(range(by_row.ngroups), by_row[f"{name}_yardstick_ks"].mean().fillna(0), color=MID_GREY)
            for shift, (simulator, look) in zip(shifts, looks.items(), strict=True):
                own = cells["simulator"] == simulator
                axes.plot(cells.loc[own, f"{name}_ks"], places[own] + shift, ls="", clip_on=False, **look)
            axes.set(title=label, xlabel="KS distance", xlim=(0, max(0.2, axes.get_xlim()[1])))
            axes.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
            axes.grid(axis="x")
        panels[0].set_yticks(range(by_row.ngroups), [_row_label(*key) for key, _ in by_row])
        panels[0].set_ylim(by_row.ngroups - 0.5, -0.5)
        add_legend(panels, _keys(looks, "source against itself"))
    return panels
