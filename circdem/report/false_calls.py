"""The sections on wrong calls: false positives without signal, and whether the FDR is what it claims."""

from functools import partial

import matplotlib.figure
import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection, PolyCollection

from circdem.core.study import Kind
from circdem.evaluation import ALPHAS, MAIN_ALPHA
from circdem.evaluation.histograms import BINS, UPPER_EDGES, mean_histograms, published_histograms
from circdem.evaluation.signal_to_noise import CHARACTERISTICS, MIN_ERRORS
from circdem.evaluation.summary import CELL, FAILURES
from circdem.plots import style
from circdem.report.blocks import Block, Figure, Section, Table
from circdem.report.rows import MethodRows, error_axis, legend_key, reference_line, share_axis
from circdem.report.scores import Scores, View

BOXES = (
    "The thin line spans the replicates, the box their middle half; the black tick is the median and the "
    "dot the mean. An empty row has no result."
)
KINDS = {"no_signal": "no signal", "signal": "signal"}
TALLEST_BAR = 0.2


def _draw_type_one_error(scores: Scores, view: View) -> matplotlib.figure.Figure:
    summary = view.of(scores.summary)
    titles = ["False positive rate", "Share of matrices with any call"]
    rows = MethodRows(scores, scores.order_by(summary, "fpr"), titles, view.simulators)
    rows.boxes(rows.panels[0], view.of(scores.runs), "fpr")
    rows.dots(rows.panels[1], summary, "fdr_no_signal")
    error_axis(rows.panels[0], MAIN_ALPHA, view.of(scores.runs)["fpr"].max())
    error_axis(rows.panels[1], MAIN_ALPHA)
    return rows.finish(view.title)


def _draw_signal_to_noise(scores: Scores, view: View, table: pd.DataFrame) -> matplotlib.figure.Figure:
    order = [method for method in scores.order(view) if method in set(table["method"])]
    titles = ["Share of zeros", "Log mean CPM", "Log variance of CPM", "Coefficient of variation", "Runs"]
    rows = MethodRows(scores, order, titles, view.simulators)
    for axes, characteristic in zip(rows.panels, CHARACTERISTICS, strict=False):
        values = table[table["characteristic"] == characteristic]
        rows.boxes(axes, values, "value")
        reference_line(axes, 0)
        reach = 1.1 * np.fmax(values["value"].abs().max(), 0.5)
        axes.set_xlim(-reach, reach)
    runs = table.groupby(["method", "simulator"], as_index=False).agg(runs=("replicate", "nunique"))
    rows.dots(rows.panels[-1], runs, "runs")
    rows.panels[-1].set_xlim(0, 1.1 * runs["runs"].max())
    rows.panels[-1].locator_params(axis="x", integer=True)
    return rows.finish(view.title)


def signal_to_noise_blocks(scores: Scores, kind: Kind) -> list[Block]:
    errors, others = {
        "no_signal": ("false positives", "the features rightly left uncalled"),
        "signal": ("false negatives", "the true changes that were found"),
    }[kind]
    table = scores.tables["signal_to_noise"]
    table = table[table["kind"] == kind]
    if table.empty:
        return []
    name = errors.replace(" ", "_")
    caption = (
        f"Right of the dashed line, a method's {errors} have more of this property than {others}; the unit "
        f"is the sum of the two standard deviations. Only runs with at least {MIN_ERRORS} {errors} count, "
        f"and the last panel gives their number. Methods with no such run are left out. {BOXES}"
    )
    blocks: list[Block] = [
        Figure(
            view.name(name),
            f"What marks the {errors}: {view.title}",
            caption,
            partial(_draw_signal_to_noise, scores, view, view.of(table)),
        )
        for view in scores.detailed_views
        if not view.of(table).empty
    ]
    columns = {"runs": ("value", "count"), "mean": ("value", "mean"), "median": ("value", "median")}
    explanation = "The signal-to-noise statistic over the runs that qualify, for every group size."
    if scores.published:
        columns["median_published"] = ("value_published", "median")
        explanation += " The published form takes no logarithms and leaves out features without a value."
    means = table.groupby([*CELL, "method", "characteristic"], sort=False).agg(**columns).reset_index()
    return [*blocks, Table(name, f"Signal-to-noise of {errors}", explanation, means, folded=True)]


def _histogram_outlines(rows: MethodRows, table: pd.DataFrame) -> list[np.ndarray]:
    """For each row of `table`, the corners of its bars, from the floor and back to it."""
    shares = np.minimum(table[BINS].fillna(0).to_numpy(), TALLEST_BAR) / TALLEST_BAR
    levels = np.pad(np.repeat(shares, 2, axis=1), ((0, 0), (1, 1)))
    x = np.repeat([0, *UPPER_EDGES], 2)
    return [np.column_stack([x, y]) for y in rows.heights(table)[:, None] + 0.47 - 0.92 * levels]


def _draw_histograms(scores: Scores, view: View, table: pd.DataFrame) -> matplotlib.figure.Figure:
    order = [method for method in scores.order(view) if method in set(table["method"])]
    panels = [(name, kind) for kind in KINDS if kind in set(table["kind"]) for name in view.simulators]
    rows = MethodRows(scores, order, [f"{name}\n{KINDS[kind]}" for name, kind in panels], row_inches=0.34)
    for axes, (simulator, kind) in zip(rows.panels, panels, strict=True):
        shown = table[
            (table["simulator"] == simulator) & (table["kind"] == kind) & table["method"].isin(order)
        ]
        sound, published = (shown[shown["definition"] == form] for form in ("sound", "published"))
        colour = style.PALETTE[scores.simulators.index(simulator) % len(style.PALETTE)]
        axes.add_collection(PolyCollection(_histogram_outlines(rows, sound), facecolors=colour, alpha=0.8))
        uniform = [
            line[[1, -2]] for line in _histogram_outlines(rows, sound.assign(**dict.fromkeys(BINS, 0.05)))
        ]
        axes.add_collection(LineCollection(uniform, colors="black", linewidths=0.6, linestyles="dotted"))
        axes.add_collection(
            LineCollection(_histogram_outlines(rows, published), colors="black", linewidths=0.5)
        )
        axes.set(xlim=(0, 1), xticks=[0, 0.5, 1])
        axes.grid(visible=False, axis="x")
    return rows.finish(view.title)


def _histogram_blocks(scores: Scores) -> list[Block]:
    histograms, keys = scores.tables["histograms"], [*CELL, "kind", "method"]
    if histograms.empty:
        return []
    forms = {"sound": mean_histograms(histograms, keys)}
    caption = (
        "Raw p-values run from 0 to 1 in each panel, averaged over replicates. Without signal the bars "
        "should be level with the dotted line: a peak on the left means false positives. With signal, that "
        "peak is the true changes. A peak on the right comes from sparse or untested features; a missing "
        f"p-value is drawn at 1. Bars are cut off at {TALLEST_BAR:.0%} of the features."
    )
    if scores.published:
        with_pvalues = scores.runs["method"].map(lambda method: scores.methods[method].has_pvalues)
        failed = scores.runs[scores.runs["status"].isin(FAILURES) & with_pvalues]
        forms["published"] = published_histograms(histograms, failed, keys)
        caption += " The outline is the published form, which skips empty bins and keeps failed runs."
    table = pd.concat([rows.assign(definition=form) for form, rows in forms.items()])[
        [*keys, "definition", *BINS]
    ]
    figures = [
        Figure(
            view.name("pvalues"),
            f"P-value histograms: {view.title}",
            caption,
            partial(_draw_histograms, scores, view, view.of(table)),
        )
        for view in scores.detailed_views
        if not view.of(histograms).empty
    ]
    explanation = "The mean share of features in each bin of width 0.05, named by its upper edge."
    return [*figures, Table("pvalues", "P-value histograms", explanation, table, folded=True)]


def false_positive_section(scores: Scores) -> Section:
    caption = (
        f"Nothing changed in these matrices. Left: the share of raw p-values at or under {MAIN_ALPHA}, which "
        "should be near the dashed line; right of it a method is liberal, far left of it conservative. "
        f"{BOXES} Right: how often a method still called something after adjustment, which should also not "
        "pass the line. Both axes are square roots."
    )
    figures = [
        Figure(
            view.name("type_1_error"),
            f"Type I error: {view.title}",
            caption,
            partial(_draw_type_one_error, scores, view),
        )
        for view in scores.detailed_views
        if view.of(scores.summary)["no_signal_runs"].any()
    ]
    columns = ["no_signal_runs", "fpr", "fpr_se", "fpr_median", "fdr_no_signal", "missing_share"]
    table = Table(
        "type_1_error",
        "Type I error",
        "fdr_no_signal is the share of matrices with any call, and missing_share the share of features "
        "without an adjusted p-value. A method that gives no p-values has no fpr.",
        scores.summary[[*CELL, "method", *columns]],
        folded=True,
    )
    blocks = [*figures, table, *signal_to_noise_blocks(scores, "no_signal"), *_histogram_blocks(scores)]
    return Section("False positives", blocks)


def _draw_calibration(scores: Scores, view: View) -> matplotlib.figure.Figure:
    summary = view.of(scores.summary_by_level)
    titles = [f"FDR achieved at {alpha}" for alpha in ALPHAS]
    rows = MethodRows(scores, scores.order(view), titles, view.simulators)
    for axes, alpha in zip(rows.panels, ALPHAS, strict=True):
        rows.means(axes, summary[summary["alpha"] == alpha], "fdr", "fdr_se")
        error_axis(axes, alpha)
    return rows.finish(view.title)


def _draw_adjustment(scores: Scores, view: View) -> matplotlib.figure.Figure:
    summary = view.of(scores.summary)
    rows = MethodRows(scores, scores.order(view), ["False discovery rate", "Recall"], view.simulators)
    for axes, metric in zip(rows.panels, ("fdr", "tpr"), strict=True):
        rows.pairs(axes, summary, metric, f"{metric}_bh")
    error_axis(rows.panels[0], MAIN_ALPHA)
    share_axis(rows.panels[1], summary[["tpr", "tpr_bh"]].max().max())
    return rows.finish(
        view.title, [legend_key("own adjustment"), legend_key("Benjamini-Hochberg", hollow=True)]
    )


def calibration_section(scores: Scores) -> Section:
    blocks: list[Block] = []
    for view in scores.detailed_views:
        if not view.of(scores.summary)["signal_runs"].any():
            continue
        blocks += [
            Figure(
                view.name("calibration"),
                f"Achieved against nominal FDR: {view.title}",
                "Each panel is one threshold on the adjusted p-value, marked by the dashed line. A dot "
                "right of the line is a method that makes more false calls than it promises. Lines are one "
                "standard error, and the axes are square roots.",
                partial(_draw_calibration, scores, view),
            ),
            Figure(
                view.name("adjustment"),
                f"Each method's own adjustment against a common one: {view.title}",
                "Filled dots use the method's own adjusted p-values. Open dots use Benjamini-Hochberg on "
                "its raw p-values over all features. Where the two part, the adjustment or a filter makes "
                "the difference, not the test; where they agree, only the filled dot shows.",
                partial(_draw_adjustment, scores, view),
            ),
        ]
    columns = [name + end for name in ("fdr", "tpr", "fdr_bh", "tpr_bh") for end in ("", "_se")]
    table = Table(
        "calibration",
        "FDR and recall at every level",
        "Columns with bh use the common Benjamini-Hochberg adjustment; se is the standard error.",
        scores.summary_by_level[[*CELL, "method", "alpha", *columns]],
        folded=True,
    )
    return Section("Thresholds and adjustment", [*blocks, table])
