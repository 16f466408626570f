"""The sections on what methods find: performance with signal, and recall by effect, count and group size."""

from collections.abc import Sequence
from functools import partial

import matplotlib as mpl
import matplotlib.figure
import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from circdem.evaluation import MAIN_ALPHA, pool_recall
from circdem.evaluation.recall import bin_label
from circdem.evaluation.summary import CELL
from circdem.plots import style
from circdem.report.blocks import Block, Figure, Section, Table
from circdem.report.false_calls import BOXES, signal_to_noise_blocks
from circdem.report.rows import MethodRows, error_axis, legend_key, reference_line, share_axis
from circdem.report.scores import Scores, View, size_order

MIN_FEATURES_IN_BIN = 20
_BINNED_BY = {
    "log2fc_from": ("recall_by_effect", "size of change", "|log2 FC|"),
    "mean_count_from": ("recall_by_count", "mean count", "mean count"),
}


def _draw_performance(scores: Scores, view: View) -> matplotlib.figure.Figure:
    runs, summary = view.of(scores.runs), view.of(scores.summary)
    titles = ["False discovery proportion", "Recall", "F1", "AUPRC", "Share of runs with a call"]
    rows = MethodRows(scores, scores.order(view), titles, view.simulators)
    for axes, metric in zip(rows.panels, ("fdp", "tpr", "f1", "auprc"), strict=False):
        rows.boxes(axes, runs, metric)
        share_axis(axes, runs[metric].max())
    error_axis(rows.panels[0], MAIN_ALPHA)
    for baseline in runs.groupby("simulator")["auprc_baseline"].mean().dropna():
        reference_line(rows.panels[3], baseline)
    rows.dots(rows.panels[4], summary, "share_with_calls")
    share_axis(rows.panels[4])
    return rows.finish(view.title)


def performance_section(scores: Scores) -> Section:
    caption = (
        f"Calls at {MAIN_ALPHA} on matrices with true changes. The mean false discovery proportion is the "
        "FDR, and should not pass the dashed line (the axis is a square root). In the other panels further "
        "right is better. F1 weighs recall against false calls. AUPRC judges the order of the p-values, "
        f"whatever the threshold; its dashed lines are what guessing gets under each simulator. {BOXES}"
    )
    figures = [
        Figure(
            view.name("performance"),
            f"Performance: {view.title}",
            caption,
            partial(_draw_performance, scores, view),
        )
        for view in scores.detailed_views
        if view.of(scores.summary)["signal_runs"].any()
    ]
    columns = [
        "signal_runs",
        "calls",
        "share_with_calls",
        "fdr",
        "fdr_given_calls",
        "ppv",
        "tpr",
        "f1",
        "auprc",
    ]
    table = Table(
        "performance",
        "Performance",
        "fdr counts a run without calls as 0; fdr_given_calls and ppv (precision) leave such runs out.",
        scores.summary[[*CELL, "method", *columns, "auprc_baseline"]],
        folded=True,
    )
    return Section("Performance with signal", [*figures, table])


def _draw_steps(
    scores: Scores, order: Sequence[str], table: pd.DataFrame, steps: Sequence[str], title: str
) -> matplotlib.figure.Figure:
    """A panel per simulator, with a dot for the ``recall`` at each ``step``, darker for a later one."""
    simulators = [name for name in scores.simulators if name in set(table["simulator"])]
    rows = MethodRows(scores, order, [f"Recall under {name}" for name in simulators], row_inches=0.22)
    colours = [to_hex(c) for c in mpl.colormaps[style.COLOUR_MAP](np.linspace(0.9, 0, len(steps)))]
    markers = [style.MARKERS[number % len(style.MARKERS)] for number in range(len(steps))]
    for axes, simulator in zip(rows.panels, simulators, strict=True):
        of_simulator = table[table["simulator"] == simulator]
        spread = of_simulator.groupby("method")["recall"].agg(["min", "max"]).reset_index()
        axes.hlines(rows.heights(spread), spread["min"], spread["max"], color=style.GREY, linewidth=0.7)
        for step, colour, marker in zip(steps, colours, markers, strict=True):
            shown = of_simulator[of_simulator["step"] == step]
            axes.plot(shown["recall"], rows.heights(shown), marker, color=colour, ms=6, mec="black", mew=0.4)
        share_axis(axes, table["recall"].max())
    return rows.finish(title, [legend_key(*key) for key in zip(steps, colours, markers, strict=True)])


def _binned_recall_blocks(scores: Scores, column: str) -> list[Block]:
    name, subject, unit = _BINNED_BY[column]
    recall = scores.tables["recall"]
    pooled = pool_recall(recall[recall["alpha"] == MAIN_ALPHA], [*CELL, "method", column])
    if pooled.empty:
        return []
    steps = {edge: f"{unit} {bin_label(column, edge)}" for edge in sorted(pooled[column].unique())}
    caption = (
        f"The share of true changes found at {MAIN_ALPHA}, by {subject}, over all replicates. Where a dot is "
        "near 0, finding nothing in real data says nothing about such features. Recall counts only for a "
        "method that holds its FDR; those come first. "
        f"A bin with fewer than {MIN_FEATURES_IN_BIN} true changes in all is not drawn."
    )
    if column == "log2fc_from":
        caption += " Simulators that do not know their effect sizes are left out."
    blocks: list[Block] = []
    for view in scores.detailed_views:
        table = view.of(pooled[pooled["changed"] >= MIN_FEATURES_IN_BIN])
        table = table.assign(step=table[column].map(steps))
        if not table.empty:
            present = [step for step in steps.values() if step in set(table["step"])]
            draw = partial(_draw_steps, scores, scores.order(view), table, present, view.title)
            blocks.append(Figure(view.name(name), f"Recall by {subject}: {view.title}", caption, draw))
    explanation = f"{column} is the bin's lower edge. Features are added up over replicates."
    return [*blocks, Table(name, f"Recall by {subject}", explanation, pooled, folded=True)]


def _recall_by_size_figures(scores: Scores) -> list[Block]:
    figures: list[Block] = []
    for view in scores.detailed_views:
        table = scores.summary[scores.summary["source"] == view.source].dropna(subset="tpr")
        sizes = sorted(table["samples_per_group"].unique(), key=size_order)
        if len(sizes) < 2:
            continue
        steps = {size: size if "v" in size else f"{size} per group" for size in sizes}
        table = table.assign(recall=table["tpr"], step=table["samples_per_group"].map(steps))
        figures.append(
            Figure(
                f"recall_by_group_size_{view.source_slug}",
                f"Recall by number of samples: {view.source}",
                f"The mean share of true changes found at {MAIN_ALPHA}. The gap between two dots is what the "
                "extra samples buy. A method may hold its FDR at one size and not at another: see the "
                "answer.",
                partial(_draw_steps, scores, scores.order(view), table, list(steps.values()), view.source),
            )
        )
    return figures


def recall_section(scores: Scores) -> Section:
    blocks = [block for column in _BINNED_BY for block in _binned_recall_blocks(scores, column)]
    blocks += [*_recall_by_size_figures(scores), *signal_to_noise_blocks(scores, "signal")]
    return Section("What is found and what is missed", blocks)


def _draw_definitions(scores: Scores, view: View) -> matplotlib.figure.Figure:
    summary = view.of(scores.summary)
    titles = {"fpr": "False positive rate", "fdr": "FDR", "tpr": "Recall", "f1": "F1", "auprc": "AUPRC"}
    rows = MethodRows(scores, scores.order(view), list(titles.values()), view.simulators)
    for axes, metric in zip(rows.panels, titles, strict=True):
        rows.pairs(axes, summary, metric, f"{metric}_published")
        if metric in ("fpr", "fdr"):
            error_axis(axes, MAIN_ALPHA)
        else:
            share_axis(axes, summary[[metric, f"{metric}_published"]].max().max())
    return rows.finish(view.title, [legend_key("sound"), legend_key("published", hollow=True)])


def definitions_section(scores: Scores) -> Section:
    differences = (
        "The published figures are medians over replicates, not means. Their false positive rate counts a "
        "missing p-value as a false positive. Their FDR leaves out runs without a call, and their F1 runs "
        "without a true call. Their AUPRC keeps failed runs, at the level of guessing."
    )
    figures = [
        Figure(
            view.name("definitions"),
            f"Sound and published definitions: {view.title}",
            "The same runs, scored as in the rest of this report (filled) and as by Buratin, Bortoluzzi and "
            f"Gaffo 2023 (open). A long line is a result that depends on the definition. {differences}",
            partial(_draw_definitions, scores, view),
        )
        for view in scores.detailed_views
    ]
    columns = [
        name + end for name in ("fpr", "fdr", "tpr", "ppv", "f1", "auprc") for end in ("", "_published")
    ]
    rows = scores.summary[[*CELL, "method", *columns]]
    table = Table("definitions", "Sound and published scores", differences, rows)
    return Section("As published", [*figures, table] if scores.published else [])
