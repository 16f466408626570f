"""What a benchmark's sources are like: Figure 1C to 1G of Buratin et al. 2023.

The tables are those of `describe_source`, each with a ``source`` column.
"""

import math
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from circdem.description.filters import FILTERS
from circdem.plots.style import (
    BLUE,
    COLUMN_INCHES,
    GREY,
    WIDTH_INCHES,
    Panels,
    add_legend,
    drawing_on_panels,
    look,
)

FILTER_LABELS: dict[str, str] = {name: name.replace("_", " ").capitalize() for name in FILTERS}
BARS: dict[str, dict[str, Any]] = {
    "real": {"label": "Real counts", "facecolor": BLUE, "edgecolor": BLUE},
    "pure_nb": {"label": "Pure NB counts", "facecolor": "#CCCCCC", "edgecolor": GREY},
}
PANELS_PER_ROW = 5
Z_95 = 1.96


def _wrapped(name: object) -> str:
    return textwrap.fill(str(name), 20)


def _source_keys(sources: Sequence[str]) -> list[Line2D]:
    return [Line2D([], [], label=_wrapped(source), **look(place)) for place, source in enumerate(sources)]


def source_counts(counts: pd.DataFrame, samples: pd.DataFrame, ax: Panels = None) -> list[Axes]:
    """Plot the share of cells that hold each count, and the reads of each sample, in two panels."""
    sources, above = list(counts["source"].unique()), counts["count"].max()
    with drawing_on_panels(ax, 2.4, 2, width_ratios=[3, 2]) as panels:
        cells, reads = panels
        for place, source in enumerate(sources):
            shares = (
                counts[counts["source"] == source].set_index("count")["share_of_cells"].replace(0, np.nan)
            )
            cells.plot(shares.iloc[:-1], ms=3, **look(place))
            cells.plot(shares.iloc[-1:], ms=3, **look(place))
            totals = samples.loc[samples["source"] == source, "reads"]
            reads.plot(
                totals, place + np.linspace(-0.2, 0.2, len(totals)), ls="", ms=3, alpha=0.7, **look(place)
            )
            reads.vlines(totals.median(), place - 0.35, place + 0.35, color="black")
        cells.set_xticks([*range(0, above, 2), above], [*map(str, range(0, above, 2)), f"{above}+"])
        cells.set(xlabel="Count", ylabel="Share of cells", yscale="log", ylim=(None, 1))
        cells.grid(axis="y")
        reads.set_yticks(range(len(sources)), map(_wrapped, sources))
        reads.set(xlabel="Reads per sample", xlim=(0, None), ylim=(len(sources) - 0.4, -0.6))
        reads.locator_params(axis="x", nbins=4)
        reads.xaxis.set_major_formatter("{x:,.0f}")
        add_legend(panels, _source_keys(sources), PANELS_PER_ROW)
    return panels


def source_abundance(
    means: pd.DataFrame, detection: pd.DataFrame, samples: pd.DataFrame, ax: Panels = None
) -> list[Axes]:
    """Plot the distribution of mean counts, and their quartiles by the share of samples with a read."""
    sources, sizes = list(samples["source"].unique()), samples["source"].value_counts()
    with drawing_on_panels(ax, 2.4, 2) as panels:
        cumulative, by_detection = panels
        for place, source in enumerate(sources):
            line: dict[str, Any] = look(place) | {"ms": 3}
            curve = means[means["source"] == source]
            cumulative.step(
                curve["mean_count"], curve["share_of_features"], where="post", markevery=15, **line
            )
            quartiles = detection[detection["source"] == source]
            seen_in = quartiles["detected_in"] / sizes[source]
            by_detection.plot(seen_in, quartiles["median"], markevery=len(quartiles) // 15 + 1, **line)
            by_detection.fill_between(
                seen_in, quartiles["p25"], quartiles["p75"], fc=line["color"], alpha=0.15
            )
        cumulative.set(
            xlabel="Mean count", ylabel="Cumulative share of features", xscale="log", ylim=(0, 1.02)
        )
        cumulative.yaxis.set_major_formatter(PercentFormatter(1))
        by_detection.set(xlabel="Samples with a read", ylabel="Mean count", yscale="log", xlim=(0, 1.02))
        by_detection.xaxis.set_major_formatter(PercentFormatter(1))
        cumulative.grid()
        by_detection.grid()
        add_legend(panels, _source_keys(sources), PANELS_PER_ROW)
    return panels


@contextmanager
def _panels_for(count: int, ax: Panels, row_inches: float, keys: Sequence[Any]) -> Iterator[list[Axes]]:
    """Yield `count` panels, which a new figure has in rows of five, and add the legend at the end."""
    columns = min(count, PANELS_PER_ROW) if ax is None else count
    rows, width = math.ceil(count / columns), COLUMN_INCHES if count == 1 else WIDTH_INCHES
    with drawing_on_panels(ax, 0.6 + row_inches * rows, columns, rows, width, sharey=True) as panels:
        for unused in panels[count:]:
            unused.set_visible(False)
        yield panels[:count]
        add_legend(panels, keys, columns=3 if count == 1 else PANELS_PER_ROW)


def source_filters(filters: pd.DataFrame, ax: Panels = None) -> list[Axes]:
    """Plot each filter's share of zeros left against its share of features discarded, a panel per source."""
    # Open markers, so that two filters that keep the same features both show.
    looks: dict[str, dict[str, Any]] = {
        name: look(i) | {"ms": 6, "mfc": "none", "mew": 1.1, "ls": ""} for i, name in enumerate(FILTERS)
    }
    keys = [Line2D([], [], label=FILTER_LABELS[name], **marker) for name, marker in looks.items()]
    by_source = filters.groupby("source", sort=False)
    with _panels_for(by_source.ngroups, ax, 1.8, keys) as panels:
        for axes, (source, rows) in zip(panels, by_source, strict=True):
            for row in rows.to_dict("records"):
                axes.plot(row["discarded_share"], row["zero_share"], clip_on=False, **looks[row["filter"]])
            axes.set(title=_wrapped(source), xlabel="Features discarded", xlim=(-0.05, 1.05), ylim=(0, 1))
            axes.set(xticks=[0, 0.5, 1])
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_formatter(PercentFormatter(1))
            axes.grid()
        for axes in panels[::PANELS_PER_ROW]:
            axes.set_ylabel("Zeros in what is left")
    return panels


def count_models(models: pd.DataFrame, ax: Panels = None) -> list[Axes]:
    """Plot the share of features that a zero-inflated model fits better, a panel per source and scoring."""
    limit = min(1, max(0.1, 1.05 * (models["zinb_share"] + Z_95 * models["zinb_share_se"]).max()))
    by_panel = models.groupby(["source", "scoring"], sort=False)
    with _panels_for(by_panel.ngroups, ax, 1.6, [Patch(**bar) for bar in BARS.values()]) as panels:
        for axes, ((source, scoring), rows) in zip(panels, by_panel, strict=True):
            _draw_shares(axes, rows)
            suffix = f"\n{scoring} scoring" if models["scoring"].nunique() > 1 else ""
            axes.set(title=_wrapped(source) + suffix, xlim=(0, limit), xlabel="ZINB fits better")
    return panels


def _draw_shares(axes: Axes, rows: pd.DataFrame) -> None:
    for shift, (kind, colours) in zip((-0.19, 0.19), BARS.items(), strict=True):
        bars = rows[rows["counts"] == kind]
        places = pd.Index(FILTERS).get_indexer(pd.Index(bars["filter"])) + shift
        axes.barh(places, bars["zinb_share"], 0.36, **colours)
        margin = Z_95 * bars["zinb_share_se"]
        axes.hlines(places, bars["zinb_share"] - margin, bars["zinb_share"] + margin, color="black", lw=0.8)
    axes.set_yticks(range(len(FILTERS)), FILTER_LABELS.values())
    axes.set_ylim(len(FILTERS) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins=3, steps=[1, 2, 5, 10])
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="x")
