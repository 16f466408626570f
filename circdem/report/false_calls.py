"""The sections on wrong calls: false positives without signal, and whether the FDR is what it claims."""

import pandas as pd

from circdem.core.study import Kind
from circdem.evaluation import MAIN_ALPHA
from circdem.evaluation.histograms import BINS, mean_histograms, published_histograms
from circdem.evaluation.signal_to_noise import MIN_ERRORS
from circdem.evaluation.summary import CELL, FAILURES
from circdem.plots.diagnostics import TALLEST_BAR, pvalue_histograms, signal_to_noise
from circdem.plots.scores import adjustment, calibration, type_one_error
from circdem.report.blocks import Block, Section, Table
from circdem.report.scores import BOXES, Scores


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
        scores.figure(
            name,
            f"What marks the {errors}",
            caption,
            signal_to_noise,
            table,
            view,
            scores.order(view, among=table),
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


def _histogram_blocks(scores: Scores) -> list[Block]:
    histograms, keys = scores.tables["histograms"], [*CELL, "kind", "method"]
    if histograms.empty:
        return []
    forms = {"sound": mean_histograms(histograms, keys)}
    caption = (
        "Raw p-values run from 0 to 1 in each panel, averaged over simulations. Without signal the bars "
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
        scores.figure(
            "pvalues",
            "P-value histograms",
            caption,
            pvalue_histograms,
            table,
            view,
            scores.order(view, among=histograms),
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
        scores.figure(
            "type_1_error",
            "Type I error",
            caption,
            type_one_error,
            scores.runs,
            view,
            scores.order_by(view.of(scores.summary), "fpr"),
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


def calibration_section(scores: Scores) -> Section:
    blocks: list[Block] = []
    for view in scores.detailed_views:
        if not view.of(scores.summary)["signal_runs"].any():
            continue
        blocks += [
            scores.figure(
                "calibration",
                "Achieved against nominal FDR",
                "Each panel is one threshold on the adjusted p-value, marked by the dashed line. A dot "
                "right of the line is a method that makes more false calls than it promises. Lines are one "
                "standard error, and the axes are square roots.",
                calibration,
                scores.summary_by_level,
                view,
            ),
            scores.figure(
                "adjustment",
                "Each method's own adjustment against a common one",
                "Filled dots use the method's own adjusted p-values. Open dots use Benjamini-Hochberg on "
                "its raw p-values over all features. Where the two part, the adjustment or a filter makes "
                "the difference, not the test; where they agree, only the filled dot shows.",
                adjustment,
                scores.summary,
                view,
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
