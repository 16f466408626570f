"""The report of ``power``."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd
from matplotlib.figure import Figure as Canvas

from circdem.plots import style
from circdem.plots.planning import power_curve
from circdem.plots.recall_bins import BINNED_BY, MIN_CHANGES_IN_BIN, recall_by_bin
from circdem.report.blocks import Block, Figure, Paragraph, Section, Table, notes_section


def draw_power(table: pd.DataFrame) -> Canvas:
    figure = style.new_figure(style.WIDTH_INCHES, 2.8)
    recall, fdr = figure.subplots(1, 2)
    power_curve(table, recall)
    power_curve(table, fdr, metric="fdr")
    return figure


def draw_bins(tables: Mapping[str, pd.DataFrame], series: str) -> Canvas:
    """Return a panel per table, which is named by the column of its bins."""
    figure = style.new_figure(style.WIDTH_INCHES, 2.8)
    for ax, (column, table) in zip(figure.subplots(1, 2), tables.items(), strict=True):
        recall_by_bin(table, ax, bins=column, series=series)
    return figure


def study_plan_sections(
    answer: Sequence[str],
    basis: Sequence[str],
    table: pd.DataFrame,
    binned: Mapping[str, pd.DataFrame],
    notes: Sequence[str],
) -> list[Section]:
    terms = (
        "Recall is the share of true changes that were found, and the false discovery rate (FDR) the share "
        "of calls that were wrong. Bars are two standard errors. A depth of 2 is twice your reads per "
        "sample."
    )
    depth = table["depth"].min()
    shallowest = {column: rows[rows["depth"] == depth] for column, rows in binned.items()}
    by_bin: list[Block] = [
        Figure(
            "recall_by_effect_and_count",
            "Recall by size of change and by count",
            f"At {depth:g} times today's depth. The count is the circRNA's mean in your samples. Bins with "
            f"fewer than {MIN_CHANGES_IN_BIN} simulated changes are not drawn.",
            partial(draw_bins, shallowest, "samples_per_group"),
        ),
        *(
            Table(
                f"recall_by_{column}",
                f"Recall by {BINNED_BY[column]}",
                "Bins are named by their lower edge.",
                rows,
                True,
            )
            for column, rows in binned.items()
        ),
    ]
    grid: list[Block] = [
        Figure("power", "Recall and FDR by samples and depth", terms, partial(draw_power, table)),
        Table("power", "The same in numbers", "se is the standard error. power.csv has this table.", table),
    ]
    return [
        Section("The answer", [Paragraph("", answer[0], answer[1:]), Paragraph(" ".join(basis), small=True)]),
        Section("Samples and depth", grid),
        Section("Which changes would be found", by_bin),
        notes_section(notes),
    ]
