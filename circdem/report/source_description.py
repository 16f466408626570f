"""The report's description of each source: Figure 1C to 1G of Buratin et al. 2023."""

import math
import textwrap
from functools import partial
from typing import Any

import matplotlib.figure
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from circdem.plots.style import BLUE, GREY, MARKERS, PALETTE, WIDTH_INCHES
from circdem.qc.filters import FILTERS
from circdem.report.blocks import Block, Figure, Paragraph, Section, Table

FILTER_LABELS: dict[str, str] = {name: name.replace("_", " ").capitalize() for name in FILTERS}
BARS: dict[str, dict[str, Any]] = {
    "real": {"label": "Real counts", "facecolor": BLUE, "edgecolor": BLUE},
    "pure_nb": {"label": "Pure NB counts", "facecolor": "#CCCCCC", "edgecolor": GREY},
}
VERDICT_FILTER = "three_samples"
PANELS_PER_ROW = 5
Z_95 = 1.96


def sources_section(tables: dict[str, pd.DataFrame], published_definitions: bool) -> Section:
    """`tables` are those of `describe_source`, each with a ``source`` column."""
    overview, filters = tables["source_overview"], tables["source_filters"]
    sources = overview["source"].tolist()
    models = tables["source_count_models"]
    if not published_definitions:
        models = models[models["scoring"] == "sound"]
    blocks: list[Block] = [
        *(Paragraph(_introduce(row, models)) for row in overview.to_dict("records")),
        Table(
            "sources",
            "The sources",
            "Features without a read are left out. The last three columns are the shares of cells that "
            "are zero, of cells below 10, and of features whose mean count is below 10.",
            overview,
        ),
        Figure(
            "source_counts",
            "Counts and library sizes",
            "Left: the share of the matrix's cells that hold each count, on a logarithmic axis. A dip at 1 "
            "means that the detector wants two reads. Right: each dot is one sample's reads in this matrix, "
            "and the bar is the median.",
            partial(_draw_counts, sources, tables),
        ),
        Figure(
            "source_abundance",
            "Abundance of features",
            "Left: the share of features whose mean count is at most the value on the axis. Right: the "
            "median and quartiles of that mean, by the share of samples in which a feature has a read. "
            "Features that few samples show have very little to test.",
            partial(_draw_abundance, sources, tables),
        ),
        Figure(
            "source_filters",
            "What each filter costs and gains",
            "Further right, more features are lost; further down, fewer zeros remain. 'By condition' looks "
            "at the group labels, so it would bias a test and is shown for description only.",
            partial(_draw_filters, sources, filters),
        ),
        Table(
            "source_filters",
            "The five filters",
            "What each filter leaves. The correlations are Pearson's, between the counts of two samples of "
            "one group.",
            filters,
        ),
    ]
    if len(models):
        blocks += _count_model_blocks(models, published_definitions)
    return Section("The source data", blocks)


def _introduce(row: dict[Any, Any], models: pd.DataFrame) -> str:
    text = (
        f"{row['source']} has {row['features']:,} features in {row['reference_samples']} "
        f"{row['reference_group']} and {row['other_samples']} {row['other_group']} samples, and "
        f"{row['zero_share']:.0%} of its cells are zero."
    )
    chosen = models[
        (models["source"] == row["source"])
        & (models["filter"] == VERDICT_FILTER)
        & (models["scoring"] == "sound")
    ]
    if len(chosen) < len(BARS):
        return text
    shares = chosen.set_index("counts")["zinb_share"]
    margin = Z_95 * math.hypot(*chosen["zinb_share_se"])
    verdict = (
        "so there are more zeros than a negative binomial explains"
        if shares["real"] - shares["pure_nb"] > margin
        else "a difference too small to show excess zeros"
    )
    return (
        f"{text} Among features seen in at least 3 samples, {shares['real']:.1%} are fitted better by a "
        f"zero-inflated model, against {shares['pure_nb']:.1%} by chance, {verdict}."
    )


def _count_model_blocks(models: pd.DataFrame, published_definitions: bool) -> list[Block]:
    caption = (
        "The share of features that a zero-inflated negative binomial (ZINB) fits better than a negative "
        "binomial (NB), by AIC, with a 95% interval. The pale bars repeat the comparison on counts drawn "
        "from a fitted NB, where every ZINB win is chance. Only a dark bar well beyond its pale one is "
        "evidence of excess zeros, and a detector that wants two reads is enough to cause that."
    )
    if published_definitions:
        caption += " The published scoring does not charge the ZINB for its extra parameter."
    return [
        Figure(
            "source_count_models",
            "Are there more zeros than a negative binomial explains?",
            caption,
            partial(_draw_count_models, models),
        ),
        Table(
            "source_count_models",
            "NB against ZINB",
            "A large matrix is represented by a random sample of features_fitted features. The errors are "
            "root mean squares over features, of ln(1 + mean count) and of the share of zeros. They are "
            "measured on the fitted counts, which favours the larger model.",
            models,
        ),
    ]


def _canvas(height: float, width: float = WIDTH_INCHES) -> matplotlib.figure.Figure:
    return matplotlib.figure.Figure(figsize=(width, height), layout="constrained")


def _wrapped(name: str) -> str:
    return textwrap.fill(name, 20)


def _look(position: int) -> dict[str, Any]:
    return {"color": PALETTE[position % len(PALETTE)], "marker": MARKERS[position % len(MARKERS)], "ms": 4}


def _add_source_legend(figure: matplotlib.figure.Figure, sources: list[str]) -> None:
    handles = [Line2D([], [], **_look(position)) for position in range(len(sources))]
    figure.legend(handles, map(_wrapped, sources), loc="outside upper center", ncols=PANELS_PER_ROW)


def _draw_counts(sources: list[str], tables: dict[str, pd.DataFrame]) -> matplotlib.figure.Figure:
    counts, samples = tables["source_counts"], tables["source_samples"]
    figure = _canvas(3.4)
    cells, reads = figure.subplots(1, 2, width_ratios=[3, 2])
    above = counts["count"].max()
    for position, source in enumerate(sources):
        shares = counts[counts["source"] == source].set_index("count")["share_of_cells"].replace(0, np.nan)
        cells.plot(shares.iloc[:-1], **_look(position))
        cells.plot(shares.iloc[-1:], **_look(position))
        totals = samples.loc[samples["source"] == source, "reads"]
        spread = position + np.linspace(-0.2, 0.2, len(totals))
        reads.plot(totals, spread, ls="", alpha=0.7, **_look(position))
        reads.vlines(totals.median(), position - 0.35, position + 0.35, color="black")
    cells.set_xticks(range(above + 1), [*map(str, range(above)), f"{above}+"])
    cells.set(xlabel="Count", ylabel="Share of cells", yscale="log", ylim=(None, 1))
    cells.grid(axis="y")
    reads.set_yticks(range(len(sources)), map(_wrapped, sources))
    reads.set(xlabel="Reads per sample", xlim=(0, None), ylim=(len(sources) - 0.4, -0.6))
    reads.locator_params(axis="x", nbins=4)
    reads.xaxis.set_major_formatter("{x:,.0f}")
    _add_source_legend(figure, sources)
    return figure


def _draw_abundance(sources: list[str], tables: dict[str, pd.DataFrame]) -> matplotlib.figure.Figure:
    means, detection = tables["source_means"], tables["source_detection"]
    samples = tables["source_samples"]["source"].value_counts()
    figure = _canvas(3.4)
    cumulative, by_detection = figure.subplots(1, 2)
    for position, source in enumerate(sources):
        look = _look(position)
        curve = means[means["source"] == source]
        cumulative.step(curve["mean_count"], curve["share_of_features"], where="post", markevery=15, **look)
        quartiles = detection[detection["source"] == source]
        seen_in = quartiles["detected_in"] / samples[source]
        by_detection.plot(seen_in, quartiles["median"], markevery=len(quartiles) // 15 + 1, **look)
        by_detection.fill_between(seen_in, quartiles["p25"], quartiles["p75"], fc=look["color"], alpha=0.15)
    cumulative.set(xlabel="Mean count", ylabel="Cumulative share of features", xscale="log", ylim=(0, 1.02))
    cumulative.yaxis.set_major_formatter(PercentFormatter(1))
    by_detection.set(xlabel="Samples with a read", ylabel="Mean count", yscale="log", xlim=(0, 1.02))
    by_detection.xaxis.set_major_formatter(PercentFormatter(1))
    cumulative.grid()
    by_detection.grid()
    _add_source_legend(figure, sources)
    return figure


def _source_grid(
    n_sources: int, rows_each: int, row_height: float
) -> tuple[matplotlib.figure.Figure, list[Any]]:
    """A figure and, for each source, its `rows_each` panels from top to bottom."""
    columns = min(n_sources, PANELS_PER_ROW)
    bands = math.ceil(n_sources / columns)
    figure = _canvas(0.8 + row_height * bands * rows_each, min(WIDTH_INCHES, 3 + 3 * columns))
    grid = figure.subplots(bands * rows_each, columns, sharey=True, squeeze=False)
    stacks = [stack for band in np.split(grid, bands) for stack in band.T]
    for unused in stacks[n_sources:]:
        for axes in unused:
            axes.set_visible(False)
    return figure, stacks[:n_sources]


def _draw_filters(sources: list[str], filters: pd.DataFrame) -> matplotlib.figure.Figure:
    figure, stacks = _source_grid(len(sources), 1, 2.3)
    # Hollow markers, so that two filters that keep the same features both show.
    looks: dict[str, dict[str, Any]] = {
        name: _look(i) | {"ms": 8, "mfc": "none", "mew": 1.5, "ls": ""} for i, name in enumerate(FILTERS)
    }
    for source, (axes,) in zip(sources, stacks, strict=True):
        for row in filters[filters["source"] == source].to_dict("records"):
            axes.plot(row["discarded_share"], row["zero_share"], clip_on=False, **looks[row["filter"]])
        axes.set(title=_wrapped(source), xlabel="Features discarded", xlim=(-0.05, 1.05), ylim=(0, 1))
        axes.set(ylabel="Zeros in what is left", xticks=[0, 0.5, 1])
        axes.label_outer()
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        axes.grid()
    handles = [Line2D([], [], label=FILTER_LABELS[name], **look) for name, look in looks.items()]
    figure.legend(handles=handles, loc="outside right center")
    return figure


def _draw_count_models(models: pd.DataFrame) -> matplotlib.figure.Figure:
    sources, scorings = models["source"].unique(), models["scoring"].unique()
    figure, stacks = _source_grid(len(sources), len(scorings), 2.0)
    limit = min(1, max(0.1, 1.05 * (models["zinb_share"] + Z_95 * models["zinb_share_se"]).max()))
    for source, stack in zip(sources, stacks, strict=True):
        for scoring, axes in zip(scorings, stack, strict=True):
            _draw_shares(axes, models[(models["source"] == source) & (models["scoring"] == scoring)])
            suffix = f"\n{scoring} scoring" if len(scorings) > 1 else ""
            axes.set(title=_wrapped(source) + suffix, xlim=(0, limit))
    figure.supxlabel("Features that the ZINB fits better", fontsize="medium")
    figure.legend(handles=[Patch(**look) for look in BARS.values()], loc="outside upper center", ncols=2)
    return figure


def _draw_shares(axes: Axes, rows: pd.DataFrame) -> None:
    for shift, (kind, look) in zip((-0.19, 0.19), BARS.items(), strict=True):
        bars = rows[rows["counts"] == kind]
        places = pd.Index(FILTERS).get_indexer(pd.Index(bars["filter"])) + shift
        axes.barh(places, bars["zinb_share"], 0.36, **look)
        margin = Z_95 * bars["zinb_share_se"]
        axes.hlines(places, bars["zinb_share"] - margin, bars["zinb_share"] + margin, color="black", lw=1)
    axes.set_yticks(range(len(FILTERS)), FILTER_LABELS.values())
    axes.set_ylim(len(FILTERS) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins=3, steps=[1, 2, 5, 10])
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="x")
