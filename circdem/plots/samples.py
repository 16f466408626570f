"""Figures of the sample checks, from the tables of `circdem.description`."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from circdem.description.read_classes import READ_CLASSES
from circdem.errors import InputError
from circdem.plots.results import label_points
from circdem.plots.style import GREY, PALETTE, WIDTH_INCHES, drawing_on, look
from circdem.plots.tables import indexed, require
from circdem.plots.text import shortened

MOST_LABELLED_POINTS = 12
MOST_NAMED_SAMPLES = 70
MOST_BOXED_SAMPLES = 8
MOST_GROUPS = 16


def _groups(table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    """Yield each condition's rows, with its colour, marker and label."""
    if "condition" not in table or table["condition"].nunique() > MOST_GROUPS:
        table = table.assign(condition=None)
    for number, (name, rows) in enumerate(table.groupby("condition", sort=False, dropna=False)):
        label = "no group" if rows["condition"].isna().all() else shortened(name, 24)
        # Beyond the palette, colours return with other markers.
        yield rows, look(number) | {"marker": look(number + number // len(PALETTE))["marker"], "label": label}


def _legend(ax: Axes, handles: list[Any], columns: int = 2) -> None:
    # Labels are passed, or those that begin with an underscore would be dropped.
    labels = [handle.get_label() for handle in handles]
    ax.legend(handles, labels, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderaxespad=0)


def _scatter(table: pd.DataFrame, x: str, y: str, ax: Axes) -> None:
    """Plot the samples by condition, and name the flagged ones."""
    handles = [ax.plot(rows[x], rows[y], linestyle="", **style)[0] for rows, style in _groups(table)]
    if len(handles) > 1:
        _legend(ax, handles)
    ax.margins(0.08)
    if "flags" not in table:
        return
    points = pd.DataFrame({"x": table[x], "y": table[y]}).dropna()
    flagged = points[table.loc[points.index, "flags"].fillna("") != ""]
    ax.plot(flagged["x"], flagged["y"], "o", markersize=9, markerfacecolor="none", color="black")
    label_points(ax, flagged.head(MOST_LABELLED_POINTS), points)


def pca(
    table: pd.DataFrame,
    ax: Axes | None = None,
    *,
    explained_variance: Mapping[str, float] | pd.Series | None = None,
    components: tuple[str, str] = ("pc1", "pc2"),
) -> Axes:
    """Plot two principal components from the table of sample checks. Flagged samples are ringed and named."""
    table = indexed(table, "sample_id", components)
    if table[list(components)].dropna().empty:
        raise InputError("The samples are too few, or too alike, to have these principal components.")
    shares = {} if explained_variance is None else dict(explained_variance)
    x, y = (
        name.upper() + (f" ({shares[name]:.0%} of variance)" if name in shares else "") for name in components
    )
    with drawing_on(ax) as ax:
        _scatter(table, *components, ax)
        ax.set(xlabel=x, ylabel=y)
    return ax


def depth(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Plot ``detected`` circRNAs against ``reads``. Flagged samples are ringed and named."""
    table = indexed(table, "sample_id", ["reads", "detected"])
    with drawing_on(ax) as ax:
        _scatter(table, "reads", "detected", ax)
        ax.set(xlabel="back-spliced reads", ylabel="circRNAs detected")
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(MaxNLocator(5, integer=True))
            axis.set_major_formatter("{x:,.0f}")
    return ax


def correlation_heatmap(
    correlations: pd.DataFrame, ax: Axes | None = None, *, samples: pd.DataFrame | None = None
) -> Axes:
    """Plot a square table of correlations, under its tree from average linkage on ``1 - correlation``.

    If `samples` has ``sample_id`` and ``condition``, a marker under the tree gives each sample's group.
    """
    size = len(correlations)
    if size < 2 or correlations.shape != (size, size):
        raise InputError("This plot needs a square table of the correlations of at least two samples.")
    linkage = hierarchy.linkage(squareform(1 - correlations.to_numpy(), checks=False), "average")
    tree = hierarchy.dendrogram(linkage, no_plot=True)
    ordered = correlations.iloc[tree["leaves"], tree["leaves"]].mask(np.eye(size, dtype=bool))
    # The tree stands above the cells, from just below its lowest join. SciPy puts leaves 10 apart.
    lowest, reach = linkage[0, 2], np.ptp(linkage[:, 2]) or 1
    heights = np.maximum((np.array(tree["dcoord"]) - lowest) / reach + 0.1, 0)
    branches = np.dstack([np.array(tree["icoord"]) / 10, -size * (0.05 + 0.13 * heights)])
    names = [shortened(name, 20) for name in ordered.index] if size <= MOST_NAMED_SAMPLES else []
    width = min(WIDTH_INCHES, 3.2 + 0.07 * size)
    with drawing_on(ax, width, width * 1.05) as ax:
        cells = ax.pcolormesh(ordered.to_numpy(), rasterized=size > MOST_NAMED_SAMPLES)
        ax.add_collection(LineCollection(list(branches), colors=GREY, linewidths=0.6))
        if samples is not None:
            places = indexed(samples, "sample_id").assign(x=pd.Series(np.arange(size) + 0.5, ordered.index))
            handles = [
                ax.plot(rows["x"], np.full(len(rows), -0.025 * size), linestyle="", **style)[0]
                for rows, style in _groups(places)
            ]
            _legend(ax, handles, columns=3)
        ticks = np.arange(len(names)) + 0.5
        ax.set_xticks(ticks, names, rotation=90, fontsize="small")
        ax.set_yticks(ticks, names, fontsize="small")
        ax.set(xlim=(0, size), ylim=(size, -0.2 * size))
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
        ax.figure.colorbar(cells, ax=ax, label="correlation", shrink=0.5, anchor=(0, 0.3))
    return ax


def read_classes(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Plot the reads per gene in each class that the table of `reads_per_gene` has.

    A box gives the median and quartiles, and its whiskers the 5th and 95th percentiles. Up to 8 samples are
    shown one by one, and more are pooled.
    """
    require(table, ["sample_id", "back_spliced"])
    if table.empty:
        raise InputError("No circRNA has a host gene, so there are no reads per gene to plot.")
    if (n_samples := table["sample_id"].nunique()) > MOST_BOXED_SAMPLES:
        table = table.assign(sample_id=f"{n_samples} samples, pooled")
    by_sample = table.groupby("sample_id", sort=False)
    shown = [name for name in READ_CLASSES if name in table]
    step = 0.8 / len(shown)
    with drawing_on(ax, min(WIDTH_INCHES, 3 + 0.45 * by_sample.ngroups)) as ax:
        handles = []
        for number, name in enumerate(shown):
            boxes = ax.boxplot(
                [values.dropna() for _, values in by_sample[name]],
                positions=np.arange(by_sample.ngroups) + step * (number + 0.5) - 0.4,
                widths=0.8 * step,
                whis=(5, 95),
                showfliers=False,
                patch_artist=True,
                manage_ticks=False,
                label=READ_CLASSES[name],
                boxprops={"facecolor": PALETTE[list(READ_CLASSES).index(name)], "linewidth": 0.6},
                medianprops={"color": "black"},
            )
            handles.append(boxes["boxes"][0])
        _legend(ax, handles, columns=2 if by_sample.ngroups < 4 else 4)
        names = [shortened(name, 20) for name in table["sample_id"].unique()]
        ax.set_xticks(
            range(len(names)), names, rotation=90 if len(names) > 1 and max(map(len, names)) > 11 else 0
        )
        ax.set_yscale("symlog", linthresh=1, linscale=0.3)
        ax.yaxis.set_major_formatter("{x:,.0f}")
        ax.set(ylabel="reads per gene", ylim=(0, None), xlim=(-0.5, len(names) - 0.5))
    return ax
