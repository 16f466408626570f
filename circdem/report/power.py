"""The sections on what methods find: performance with signal, and recall by effect, count and group size."""

from functools import partial

import pandas as pd

from circdem.evaluation import MAIN_ALPHA, pool_recall
from circdem.evaluation.recall import bin_label
from circdem.evaluation.summary import CELL
from circdem.plots.diagnostics import recall_by_change, recall_steps
from circdem.plots.recall_bins import MIN_CHANGES_IN_BIN
from circdem.plots.scores import definitions, performance
from circdem.plots.text import size_in_words
from circdem.report.blocks import Block, Section, Table
from circdem.report.false_calls import signal_to_noise_blocks
from circdem.report.scores import BOXES, Scores

_BINNED_BY = {
    "log2fc_from": ("recall_by_effect", "size of change", "|log2 FC|"),
    "mean_count_from": ("recall_by_count", "mean count", "mean count"),
}


def performance_section(scores: Scores) -> Section:
    caption = (
        f"Calls at {MAIN_ALPHA} on matrices with true changes. The mean false discovery proportion is the "
        "FDR, and should not pass the dashed line (the axis is a square root). In the other panels further "
        "right is better. F1 weighs recall against false calls. AUPRC judges the order of the p-values, "
        f"whatever the threshold; its dashed lines are what guessing gets under each simulator. {BOXES}"
    )
    figures = [
        scores.figure("performance", "Performance", caption, performance, scores.runs, view)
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


def _with_steps(table: pd.DataFrame, column: str, labels: dict) -> pd.DataFrame:
    """Add the column ``step``: the label of each value of `column`, ordered as in `labels`."""
    return table.assign(step=pd.Categorical(table[column].map(labels), list(labels.values()), ordered=True))


def _binned_recall_blocks(scores: Scores, column: str) -> list[Block]:
    name, subject, unit = _BINNED_BY[column]
    recall = scores.tables["recall"]
    pooled = pool_recall(recall[recall["alpha"] == MAIN_ALPHA], [*CELL, "method", column])
    if pooled.empty:
        return []
    steps = {edge: f"{unit} {bin_label(column, edge)}" for edge in sorted(pooled[column].unique())}
    caption = (
        f"The share of true changes found at {MAIN_ALPHA}, by {subject}, in all simulations. Where a dot is "
        "near 0, finding nothing in real data says nothing about such features. Recall counts only for a "
        "method that holds its FDR; those come first. "
        f"A bin with fewer than {MIN_CHANGES_IN_BIN} true changes in all is not drawn."
    )
    if column == "log2fc_from":
        caption += " Simulators that do not know their effect sizes are left out."
    table = _with_steps(pooled[pooled["changed"] >= MIN_CHANGES_IN_BIN], column, steps)
    blocks = [
        scores.figure(name, f"Recall by {subject}", caption, partial(recall_steps, by="step"), table, view)
        for view in scores.detailed_views
        if not view.of(table).empty
    ]
    explanation = f"{column} is the bin's lower edge. Features are added up over simulations."
    return [*blocks, Table(name, f"Recall by {subject}", explanation, pooled, folded=True)]


def _recall_by_size_figures(scores: Scores) -> list[Block]:
    figures: list[Block] = []
    for view in scores.detailed_views:
        table = scores.summary[scores.summary["source"] == view.source].dropna(subset="tpr")
        if table["samples_per_group"].nunique() < 2:
            continue
        steps = {
            other.size: size_in_words(other.size) for other in scores.views if other.source == view.source
        }
        figures.append(
            scores.footnoted(
                f"recall_by_group_size_{view.source_slug}",
                "Recall by number of samples",
                view.source,
                f"The mean share of true changes found at {MAIN_ALPHA}. The gap between two dots is what the "
                "extra samples add. A method may hold its FDR at one size and not at another: see the "
                "answer.",
                partial(recall_steps, by="step"),
                _with_steps(table, "samples_per_group", steps)[["method", "simulator", "step"]].assign(
                    recall=table["tpr"]
                ),
                scores.order(view),
            )
        )
    return figures


def change_section(scores: Scores) -> Section:
    """Return the section of a ratio benchmark on each kind of change. It is empty for other benchmarks."""
    title, calls = "Circle, linear reads, or both", scores.tables.get("recall_by_change")
    if calls is None or calls.empty:
        return Section(title, [])
    by_change = calls[calls["alpha"] == MAIN_ALPHA].groupby([*CELL, "method", "change"], sort=False)
    table = by_change[["features", "called"]].sum().reset_index()
    table["share_called"] = table["called"] / table["features"]
    caption = (
        f"The share of features called at {MAIN_ALPHA}, in all simulations. The ratio changes when only the "
        "circle changes, or only its linear reads, so those calls are right. When both change alike it "
        "stays the same, so those calls are false: a method that makes them mistakes a change of the whole "
        "gene for one of back-splicing."
    )
    figures = [
        scores.figure("recall_by_change", "Calls by kind of change", caption, recall_by_change, table, view)
        for view in scores.detailed_views
        if not view.of(table).empty
    ]
    return Section(title, [*figures, Table("recall_by_change", "Calls by kind of change", caption, table)])


def recall_section(scores: Scores) -> Section:
    blocks = [block for column in _BINNED_BY for block in _binned_recall_blocks(scores, column)]
    blocks += [*_recall_by_size_figures(scores), *signal_to_noise_blocks(scores, "signal")]
    return Section("What is found and what is missed", blocks)


def definitions_section(scores: Scores) -> Section:
    differences = (
        "The published figures are medians over simulations, not means. Their false positive rate counts a "
        "missing p-value as a false positive. Their FDR leaves out runs without a call, and their F1 runs "
        "without a true call. Their AUPRC keeps failed runs, at the level of guessing."
    )
    figures = [
        scores.figure(
            "definitions",
            "Sound and published definitions",
            "The same runs, scored as in the rest of this report (filled) and as by Buratin, Bortoluzzi and "
            f"Gaffo 2023 (open). A long line is a result that depends on the definition. {differences}",
            definitions,
            scores.summary,
            view,
        )
        for view in scores.detailed_views
    ]
    columns = [
        name + end for name in ("fpr", "fdr", "tpr", "ppv", "f1", "auprc") for end in ("", "_published")
    ]
    rows = scores.summary[[*CELL, "method", *columns]]
    table = Table("definitions", "Sound and published scores", differences, rows)
    return Section("As published", [*figures, table] if scores.published else [])
