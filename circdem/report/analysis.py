"""The report on methods' results for a real study."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import matplotlib.figure
import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator

from circdem.commands.experiment import Prepared, called, results_table
from circdem.core.outcome import Outcome
from circdem.evaluation import MAIN_ALPHA
from circdem.methods.catalogue import Method
from circdem.report.blocks import Block, Figure, Paragraph, Section, Table
from circdem.report.style import BLUE, GREY, VERMILION

TOP_FEATURES = 25


def overview(methods: Sequence[Method], outcomes: Mapping[str, Outcome]) -> pd.DataFrame:
    rows = []
    for method in methods:
        outcome = outcomes[method.id]
        row: dict[str, Any] = {"method": method.id, "status": str(outcome.status)}
        if (result := outcome.table) is not None:
            changes = result.loc[called(result), "log2fc"]
            row |= {"significant": len(changes), "untested": int(result["pvalue"].isna().sum())}
            if method.has_fold_change:
                row |= {"up": int((changes > 0).sum()), "down": int((changes < 0).sum())}
        rows.append(
            row | {"implementation": method.implementation, "message": outcome.message or method.defect}
        )
    counted = ["significant", "up", "down", "untested"]
    table = pd.DataFrame(rows, columns=["method", "status", *counted, "implementation", "message"])
    return table.astype(dict.fromkeys(counted, "Int64"))


def _within_plot(values: np.ndarray) -> np.ndarray:
    """Infinite values are drawn just beyond the largest finite one."""
    edge = 1.1 * np.abs(values[np.isfinite(values)]).max(initial=1.0)
    return np.clip(values, -edge, edge)


def _draw_ma_and_volcano(prepared: Prepared, result: pd.DataFrame) -> matplotlib.figure.Figure:
    reference, other = prepared.study.group_names
    change_label = f"log2 fold change, {other} over {reference}"
    change, significant = _within_plot(result["log2fc"].to_numpy()), called(result).to_numpy()
    with np.errstate(divide="ignore", invalid="ignore"):
        evidence = _within_plot(-np.log10(result["pvalue"].to_numpy()))
    mean = prepared.study.counts.mean(axis=1).to_numpy()
    figure = matplotlib.figure.Figure(figsize=(10, 4), layout="constrained")
    ma, volcano = figure.subplots(1, 2)
    for chosen, colour, marker, label in (
        (~significant, GREY, ".", "not significant"),
        (significant & (change > 0), VERMILION, "^", f"higher in {other}"),
        (significant & (change <= 0), BLUE, "v", f"lower in {other}"),
    ):
        style = {"linestyle": "", "marker": marker, "markersize": 4, "color": colour, "rasterized": True}
        ma.plot(mean[chosen], change[chosen], label=f"{label} ({chosen.sum():,})", **style)
        volcano.plot(change[chosen], evidence[chosen], **style)
    ma.axhline(0, color="black", linewidth=0.6)
    ma.set(xlabel="mean count", ylabel=change_label, xscale="log")
    ma.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if mean.max() < 1000 * mean.min() else (1,)))
    ma.xaxis.set_major_formatter("{x:g}")
    ma.xaxis.set_minor_formatter("")
    volcano.set(xlabel=change_label, ylabel="-log10 p")
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def method_section(prepared: Prepared, method: Method, result: pd.DataFrame) -> Section:
    """One method's plots and its strongest results."""
    blocks: list[Block] = [Paragraph(f"{method.summary} Adjustment: {method.adjustment}. {method.citation}")]
    if method.successor:
        blocks.append(Paragraph(f"Superseded by {method.successor}. {method.defect}"))
    if result["log2fc"].notna().any():
        caption = (
            f"A point is a feature, coloured if its adjusted p-value is at most {MAIN_ALPHA}. "
            "Large fold changes at low counts are mostly noise. Infinite values stand at the edge."
        )
        draw = partial(_draw_ma_and_volcano, prepared, result)
        blocks.append(Figure(f"{method.id}-ma-volcano", "MA and volcano plots", caption, draw))
    top = results_table(prepared.study, result).sort_values("pvalue", kind="stable").head(TOP_FEATURES)
    blocks.append(Table(f"{method.id}-top", "Smallest p-values", "Significant or not; see padj.", top))
    return Section(method.label, blocks)


def _draw_overlap(shared: pd.DataFrame) -> matplotlib.figure.Figure:
    both = shared.to_numpy(dtype=float)
    either = np.add.outer(np.diag(both), np.diag(both)) - both
    jaccard = np.divide(both, either, out=np.full_like(both, np.nan), where=either > 0)
    side = 3 + 0.32 * len(shared)
    figure = matplotlib.figure.Figure(figsize=(side + 1, side), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(
        axes.imshow(jaccard, cmap="Blues", vmin=0, vmax=1), label="shared / called by either", shrink=0.7
    )
    for (row, column), count in np.ndenumerate(both):
        colour = "white" if jaccard[row, column] > 0.6 else "black"
        axes.text(column, row, f"{count:.0f}", ha="center", va="center", fontsize=8, color=colour)
    axes.set_xticks(range(len(shared)), shared.columns, rotation=90)
    axes.set_yticks(range(len(shared)), shared.index)
    axes.grid(visible=False)
    return figure


def _overlap_blocks(results: Mapping[str, pd.DataFrame]) -> list[Block]:
    calls = pd.DataFrame({method: called(result) for method, result in results.items()}).astype(int)
    shared = calls.T @ calls
    caption = (
        "The number of features that both methods call; the diagonal holds each method's own. "
        "Choosing a method by how much it finds here inflates false discoveries: 'circdem advise' chooses "
        "without looking."
    )
    return [
        Figure("overlap", "Overlap between methods", caption, partial(_draw_overlap, shared)),
        Table("overlap", "Overlap", "The same counts.", shared.rename_axis("method").reset_index()),
    ]


def analysis_sections(
    prepared: Prepared, methods: Sequence[Method], outcomes: Mapping[str, Outcome]
) -> list[Section]:
    results = {method: outcome.table for method, outcome in outcomes.items() if outcome.table is not None}
    summary: list[Block] = [
        Paragraph(text) for text in (prepared.direction, prepared.filtering, *prepared.study.notes)
    ]
    caption = f"Significant means an adjusted p-value of at most {MAIN_ALPHA}."
    summary.append(Table("methods", "What each method finds", caption, overview(methods, outcomes)))
    if len(results) > 1:
        summary += _overlap_blocks(results)
    details = [
        method_section(prepared, method, results[method.id]) for method in methods if method.id in results
    ]
    return [Section("Summary", summary), *details]
