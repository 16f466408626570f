"""A benchmark's scores, with a row per method.

Each function takes the rows of one source and group size, `ax` with as many axes as it has panels, and
`methods`, which maps ids to labels in the order of the rows. It returns its panels.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullLocator

from circdem.core.outcome import Status
from circdem.evaluation import ALPHAS, MAIN_ALPHA
from circdem.evaluation.verdicts import HOLDING, overall_verdict
from circdem.plots.rows import (
    MethodRows,
    Methods,
    checked,
    error_axis,
    labels_of,
    legend_key,
    method_rows,
    reference_line,
    share_axis,
)
from circdem.plots.style import Panels

SHORTEST_SECONDS = 0.001
_FDR_AND_RECALL = {"fdr": "False discovery rate", "tpr": "Recall"}


def fdr_and_recall(verdicts: pd.DataFrame, ax: Panels = None, *, methods: Methods = None) -> list[Axes]:
    """Plot the FDR and the recall of ``tables/verdicts.csv`` with their intervals, in two panels.

    On the right is each method's worst verdict.
    """
    verdicts = checked(verdicts, methods, "verdict", "fdr", "tpr")
    holds = verdicts["verdict"].isin(HOLDING)
    judged = verdicts[verdicts["verdict"] != "baseline"].groupby("method")["verdict"]
    overall = {method: str(overall_verdict(of_method)) for method, of_method in judged}
    with method_rows(verdicts, ax, methods, list(_FDR_AND_RECALL.values())) as rows:
        for axes, metric in zip(rows.panels, _FDR_AND_RECALL, strict=True):
            rows.spans(axes, verdicts, f"{metric}_low", f"{metric}_high")
            rows.dots(axes, verdicts[holds], metric)
            rows.dots(axes, verdicts[~holds], metric, hollow=True)
        error_axis(rows.panels[0], MAIN_ALPHA)
        share_axis(rows.panels[1], verdicts[["tpr", "tpr_high"]].max().max())
        rows.label_right([overall.get(method, "") for method in labels_of(verdicts, methods)])
        rows.keys += [legend_key("holds or appears to"), legend_key("any other verdict", hollow=True)]
    return rows.panels


def _share_with_calls(rows: MethodRows, axes: Axes, runs: pd.DataFrame) -> None:
    scored = runs.assign(any_call=runs["calls"] > 0).dropna(subset="calls")
    rows.dots(axes, scored.groupby(["method", "simulator"])["any_call"].mean().reset_index(), "any_call")


def type_one_error(runs: pd.DataFrame, ax: Panels = None, *, methods: Methods = None) -> list[Axes]:
    """Plot the false positive rate of the ``no_signal`` rows of ``runs.csv``, and their share with a call."""
    runs = checked(runs, methods, "kind", "fpr", "calls", alpha=MAIN_ALPHA).query("kind == 'no_signal'")
    with method_rows(runs, ax, methods, ["False positive rate", "Share of matrices with any call"]) as rows:
        rows.boxes(rows.panels[0], runs, "fpr")
        _share_with_calls(rows, rows.panels[1], runs)
        error_axis(rows.panels[0], MAIN_ALPHA, runs["fpr"].max())
        error_axis(rows.panels[1], MAIN_ALPHA)
    return rows.panels


def performance(runs: pd.DataFrame, ax: Panels = None, *, methods: Methods = None) -> list[Axes]:
    """Plot the FDP, recall, F1, AUPRC and share with a call of the ``signal`` rows of ``runs.csv``."""
    metrics = {"fdp": "False discovery proportion", "tpr": "Recall", "f1": "F1", "auprc": "AUPRC"}
    runs = checked(runs, methods, "kind", *metrics, alpha=MAIN_ALPHA).query("kind == 'signal'")
    with method_rows(runs, ax, methods, [*metrics.values(), "Share of runs with a call"]) as rows:
        for axes, metric in zip(rows.panels, metrics, strict=False):
            rows.boxes(axes, runs, metric)
            share_axis(axes, runs[metric].max())
        error_axis(rows.panels[0], MAIN_ALPHA)
        for baseline in runs.groupby("simulator")["auprc_baseline"].mean().dropna():
            reference_line(rows.panels[3], baseline)
        _share_with_calls(rows, rows.panels[4], runs)
        share_axis(rows.panels[4])
    return rows.panels


def calibration(summary: pd.DataFrame, ax: Panels = None, *, methods: Methods = None) -> list[Axes]:
    """Plot the FDR of ``summary.csv`` with one standard error, in a panel for each of the three levels."""
    summary = checked(summary, methods, "alpha", "fdr", "fdr_se")
    with method_rows(summary, ax, methods, [f"FDR achieved at {alpha}" for alpha in ALPHAS]) as rows:
        for axes, alpha in zip(rows.panels, ALPHAS, strict=True):
            rows.means(axes, summary[summary["alpha"] == alpha], "fdr", "fdr_se")
            error_axis(axes, alpha)
    return rows.panels


def _two_forms(
    summary: pd.DataFrame, ax: Panels, methods: Methods, titles: Mapping[str, str], suffix: str, *names: str
) -> list[Axes]:
    """Draw a panel per metric, with a filled dot for it and an open one for its column ending in `suffix`."""
    summary = checked(summary, methods, *titles, *(metric + suffix for metric in titles), alpha=MAIN_ALPHA)
    with method_rows(summary, ax, methods, list(titles.values())) as rows:
        for axes, metric in zip(rows.panels, titles, strict=True):
            rows.pairs(axes, summary, metric, metric + suffix)
            if metric in ("fpr", "fdr"):
                error_axis(axes, MAIN_ALPHA)
            else:
                share_axis(axes, summary[[metric, metric + suffix]].max().max())
        rows.keys += [legend_key(names[0]), legend_key(names[1], hollow=True)]
    return rows.panels


def adjustment(summary: pd.DataFrame, ax: Panels = None, *, methods: Methods = None) -> list[Axes]:
    """Plot the FDR and recall of ``summary.csv`` under each method's own adjustment and a common one."""
    return _two_forms(summary, ax, methods, _FDR_AND_RECALL, "_bh", "own adjustment", "Benjamini-Hochberg")


def definitions(summary: pd.DataFrame, ax: Panels = None, *, methods: Methods = None) -> list[Axes]:
    """Plot five metrics of ``summary.csv``, each in its sound and its published form."""
    titles = {"fpr": "False positive rate", "fdr": "FDR", "tpr": "Recall", "f1": "F1", "auprc": "AUPRC"}
    return _two_forms(summary, ax, methods, titles, "_published", "sound", "published")


def cost(runs: pd.DataFrame, ax: Panels = None, *, methods: Methods = None) -> list[Axes]:
    """Plot the CPU time and the largest peak memory of the successful rows of ``runs.csv``, in two panels."""
    runs = checked(runs, methods, "status", "cpu_seconds", "peak_memory_mb", alpha=MAIN_ALPHA)
    runs = runs.assign(cpu_seconds=runs["cpu_seconds"].clip(SHORTEST_SECONDS))[runs["status"] == Status.OK]
    least, most = runs["cpu_seconds"].min(), runs["cpu_seconds"].max()
    peaks = runs.groupby(["method", "simulator"])["peak_memory_mb"].max().reset_index()
    with method_rows(runs, ax, methods, ["CPU seconds per matrix", "Peak memory (MB)"]) as rows:
        time, memory = rows.panels
        rows.boxes(time, runs, "cpu_seconds")
        time.set(xscale="log", xlim=(least / 4, most * 4))
        time.xaxis.set_major_locator(LogLocator(subs=(1,) if most > 100 * least else (1, 3)))
        time.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        time.xaxis.set_minor_locator(NullLocator())
        rows.dots(memory, peaks, "peak_memory_mb")
        memory.set_xlim(0, 1.05 * np.fmax(peaks["peak_memory_mb"].max(), 1))
    return rows.panels
