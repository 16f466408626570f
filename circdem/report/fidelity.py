"""The report's account of how closely each simulator imitates its source."""

import textwrap
from functools import partial
from typing import Any

import matplotlib.figure
import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from circdem.plots.style import MARKERS, PALETTE, WIDTH_INCHES
from circdem.qc.fidelity import CHARACTERISTICS
from circdem.report.blocks import Block, Figure, Paragraph, Section, Table

CELL = ["source", "simulator", "samples_per_group", "kind"]
LABELS = {
    "expression": "Average log2 CPM",
    "zero_share": "Share of zeros",
    "dispersion": "Biological CV",
    "correlation": "Correlation of two features",
}
ROW_COUNTS = [
    "rows",
    "distinct_features",
    "true_rows",
    "distinct_true_features",
    "observed_log2fc",
    "samples_compared",
    "simulated_features",
    "real_features",
]
SPSIMSEQ_NOTE = " spsimseq keeps only features seen in half the samples, which alone moves its curves."
REAL_COLOUR = "#BBBBBB"
LEGEND_COLUMNS = 5


def fidelity_section(tables: dict[str, pd.DataFrame]) -> Section:
    """`tables` include those of `measure_fidelity`, with each matrix's coordinates as columns."""
    title = "How well the simulators imitate the source"
    if "fidelity" not in tables or tables["fidelity"].empty:
        return Section(title, [])
    cells = tables["fidelity"].drop(columns="replicate").groupby(CELL, sort=False).mean().reset_index()
    blocks: list[Block] = [
        Paragraph(
            "A benchmark holds for your data only as far as the simulated matrices resemble them. Each one "
            "is compared with a random subsample of its source, with the same number of samples on both "
            "sides and only features seen in at least 3 of them."
        ),
        *(Paragraph(warning) for warning in _copy_warnings(cells)),
        *_figures(cells, tables["fidelity_quantiles"]),
        Table(
            "fidelity_distances",
            "Distances from the source",
            "Means over replicates. ks is the largest gap between the two cumulative distributions, from 0 "
            "to 1; area is the area between them, in the characteristic's own unit. A yardstick is the same "
            "distance between two subsamples of the source.",
            _distance_table(cells),
        ),
        Table(
            "fidelity_features",
            "Rows, and the source features behind them",
            "Means over replicates. Fewer distinct features than rows means that some rows are copies. "
            "observed_log2fc is the median size of the truly changed rows' log2 fold change, as their counts "
            "show it. The last two columns count the features on each side of the comparison.",
            cells[CELL + ROW_COUNTS],
        ),
    ]
    return Section(title, blocks)


def _copy_warnings(cells: pd.DataFrame) -> list[str]:
    copied = cells[cells["distinct_true_features"] < cells["true_rows"]]
    means = copied.groupby(["source", "simulator"], sort=False)[
        ["true_rows", "distinct_true_features"]
    ].mean()
    return [
        f"On {row['source']}, the {row['true_rows']:,.0f} truly changed rows of an average "
        f"{row['simulator']} matrix are copies of only {row['distinct_true_features']:,.0f} of the source's "
        "features. Recall, F1 and AUPRC under this simulator rest on those few effects."
        for row in means.reset_index().to_dict("records")
    ]


def _distance_table(cells: pd.DataFrame) -> pd.DataFrame:
    measures = ["ks", "yardstick_ks", "area", "yardstick_area"]
    parts = [
        cells[CELL].assign(
            characteristic=name, **{measure: cells[f"{name}_{measure}"] for measure in measures}
        )
        for name in CHARACTERISTICS
    ]
    return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)


def _figures(cells: pd.DataFrame, quantiles: pd.DataFrame) -> list[Block]:
    # Planted changes are meant to differ from the source, so matrices without them are the fairer test.
    kind = "no_signal" if (cells["kind"] == "no_signal").any() else "signal"
    matrices = "matrices without true changes" if kind == "no_signal" else "matrices with true changes"
    cells = cells[(cells["kind"] == kind) & cells["expression_ks"].notna()]
    if cells.empty:
        return [Paragraph("No feature passed the detection filter, so there is nothing to compare.")]
    looks = {
        simulator: {"color": PALETTE[i % len(PALETTE)], "marker": MARKERS[i % len(MARKERS)], "ms": 4.5}
        for i, simulator in enumerate(cells["simulator"].unique())
    }
    shown = quantiles.merge(_size_to_overlay(cells)[CELL])
    return [
        Figure(
            "fidelity_overlays",
            "Simulated and real features",
            f"Cumulative distributions over features, averaged over {matrices}. A faithful simulator lies "
            "on the broad grey curve; one to its right has larger values. Biological CV is the scatter "
            "within groups beyond counting noise. Correlations are among the most abundant features, where "
            "a flatter curve means stronger ones. Each source is shown at the largest size that the most "
            "simulators reach." + (SPSIMSEQ_NOTE if "spsimseq" in looks else ""),
            partial(_draw_overlays, shown, looks),
        ),
        Figure(
            "fidelity_distances",
            "Distance from the source",
            f"The largest gap between the simulated and the real distribution, averaged over {matrices}; "
            "nearer 0 is better, and each panel has its own scale. The grey bar is the gap between two "
            "subsamples of the source, so a simulator within it is as close as real data are to themselves. "
            "The subsamples overlap, which makes the bar strict, and there is none where the whole source "
            "is used.",
            partial(_draw_distances, cells, looks),
        ),
    ]


def _size_to_overlay(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells of one size per source."""
    reach = cells.groupby(["source", "samples_per_group"], sort=False).agg(
        simulators=("simulator", "size"), samples=("samples_compared", "max")
    )
    ranked = reach.sort_values(["simulators", "samples"], ascending=False).reset_index()
    return cells.merge(ranked.drop_duplicates("source")[["source", "samples_per_group"]])


def _row_label(source: object, size: object) -> str:
    return f"{textwrap.fill(str(source), 22)}\n{size} per group"


def _add_legend(figure: matplotlib.figure.Figure, looks: dict[str, dict[str, Any]], real: str) -> None:
    handles = [Line2D([], [], color=REAL_COLOUR, lw=5, label=real)]
    handles += [Line2D([], [], label=simulator, lw=1, **look) for simulator, look in looks.items()]
    figure.legend(handles=handles, loc="outside upper center", ncols=LEGEND_COLUMNS)


def _draw_overlays(quantiles: pd.DataFrame, looks: dict[str, dict[str, Any]]) -> matplotlib.figure.Figure:
    by_source = quantiles.groupby(["source", "samples_per_group"], sort=False)
    figure = matplotlib.figure.Figure((WIDTH_INCHES, 0.9 + 1.7 * by_source.ngroups), layout="constrained")
    grid = figure.subplots(by_source.ngroups, len(LABELS), sharey=True, squeeze=False)
    for panels, ((source, size), rows) in zip(grid, by_source, strict=True):
        for axes, name in zip(panels, LABELS, strict=True):
            points = rows[rows["characteristic"] == name]
            real = points.groupby("quantile")["real"].mean()
            axes.plot(real, real.index, color=REAL_COLOUR, lw=5)
            curves = points.groupby(["quantile", "simulator"])["simulated"].mean().unstack()
            for i, (simulator, look) in enumerate(looks.items()):
                if simulator in curves:
                    axes.plot(curves[simulator], curves.index, lw=1, markevery=(2 * i, 8), **look)
            axes.locator_params(axis="x", nbins=5)
        panels[0].set(ylabel=_row_label(source, size), ylim=(0, 1), yticks=[0, 0.5, 1])
    for axes, label in zip(grid[-1], LABELS.values(), strict=True):
        axes.set_xlabel(label)
    _add_legend(figure, looks, "source")
    return figure


def _draw_distances(cells: pd.DataFrame, looks: dict[str, dict[str, Any]]) -> matplotlib.figure.Figure:
    by_row = cells.groupby(["source", "samples_per_group"], sort=False)
    places = by_row.ngroup()
    figure = matplotlib.figure.Figure((WIDTH_INCHES, 1.2 + 0.5 * by_row.ngroups), layout="constrained")
    panels = figure.subplots(1, len(LABELS), sharey=True)
    shifts = 0.16 * (np.arange(len(looks)) - (len(looks) - 1) / 2)
    for axes, (name, label) in zip(panels, LABELS.items(), strict=True):
        axes.barh(range(by_row.ngroups), by_row[f"{name}_yardstick_ks"].mean().fillna(0), color=REAL_COLOUR)
        for shift, (simulator, look) in zip(shifts, looks.items(), strict=True):
            own = cells["simulator"] == simulator
            axes.plot(cells.loc[own, f"{name}_ks"], places[own] + shift, ls="", clip_on=False, **look)
        axes.set(title=label, xlim=(0, max(0.2, axes.get_xlim()[1])))
        axes.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
        axes.grid(axis="x")
    panels[0].set_yticks(range(by_row.ngroups), [_row_label(*key) for key, _ in by_row])
    panels[0].set_ylim(by_row.ngroups - 0.5, -0.5)
    figure.supxlabel("Kolmogorov-Smirnov distance", fontsize="medium")
    _add_legend(figure, looks, "source against itself")
    return figure
