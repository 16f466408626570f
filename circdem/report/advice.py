"""The sections of the report of ``advise``: the answer, what to expect of it, and the evidence."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import PercentFormatter

from circdem.evaluation import MAIN_ALPHA
from circdem.evaluation.summary import FAILURES
from circdem.plots import style
from circdem.plots.recall_bins import BINNED_BY, MIN_CHANGES_IN_BIN
from circdem.report.blocks import Block, Figure, Paragraph, Section, Table
from circdem.report.record import provenance_section
from circdem.report.study_plan import draw_bins, draw_power
from circdem.selection.race import LEFT_EARLY, Race

TERMS = (
    f"Methods called features at an adjusted p-value of {MAIN_ALPHA} or less, on matrices whose true changes "
    "are known: your own samples with reads thinned out (thinning), the same with changes that go mostly one "
    "way (one-sided), and a negative binomial fitted to your samples (negbin). The false discovery rate "
    "(FDR) is the share of calls that were wrong. Recall is the share of true changes that were found."
)


def answer_section(headline: str, answer: Sequence[str], keep_in_mind: Paragraph) -> Section:
    return Section(
        "The answer", [Paragraph("", headline, answer), Paragraph(TERMS, small=True), keep_in_mind]
    )


def expectation_section(method: str, recall_by: Callable[..., pd.DataFrame], power: pd.DataFrame) -> Section:
    """`recall_by` gives the method's recall per scenario, in the bins of the columns that it is given."""
    blocks: list[Block] = [
        Figure(
            "recall_by_effect_and_count",
            "Recall by size of change and by count",
            "The share of true changes found at your group sizes. Where it is near 0, a feature that is not "
            f"significant may well have changed. Bins with fewer than {MIN_CHANGES_IN_BIN} simulated "
            "changes are not drawn.",
            partial(draw_bins, {column: recall_by(column) for column in BINNED_BY}, "simulator"),
        ),
        Table(
            "recall_by_effect_and_count",
            "Recall by both at once",
            "Bins are named by their lower edge. Features are added up over the race's simulations.",
            recall_by(*BINNED_BY),
            folded=True,
        ),
    ]
    if not power.empty:
        points = power[power["replicates"] > 0].assign(samples_per_group=power["mean_size"], depth=1)
        caption = (
            "Under negbin, the only simulator that can go beyond your samples and usually the more hopeful "
            "one. Bars are two standard errors. Other sizes have few simulations; 'circdem power' runs "
            "enough."
        )
        blocks += [
            Figure("power", "What more samples would give", caption, partial(draw_power, points)),
            Table("power", "Recall and FDR by group size", "se is the standard error.", power, True),
        ]
    return Section(f"What {method} can find", blocks)


def _draw_finalists(table: pd.DataFrame) -> Canvas:
    verdicts = table.groupby("method", sort=False)["verdict"].first()
    # Sorted, so that a scenario has the colour that it has in the figure of recall.
    scenarios = table.groupby("simulator")
    figure = style.new_figure(style.WIDTH_INCHES, 1.1 + 0.14 * len(table))
    fdr, recall = figure.subplots(1, 2, sharey=True)
    offsets = np.linspace(-0.25, 0.25, scenarios.ngroups)
    for number, (name, rows) in enumerate(scenarios):
        heights = verdicts.index.get_indexer(pd.Index(rows["method"])) + offsets[number]
        bounds = [rows["fdr"] - rows["fdr_low"], rows["fdr_high"] - rows["fdr"]]
        fdr.errorbar(rows["fdr"], heights, xerr=bounds, linestyle="", label=name, **style.look(number))
        recall.errorbar(
            rows["recall"], heights, xerr=2 * rows["recall_se"], linestyle="", **style.look(number)
        )
    fdr.axvline(MAIN_ALPHA, color=style.GREY, linestyle="--")
    fdr.set_yticks(range(len(verdicts)), [f"{method}\n({verdict})" for method, verdict in verdicts.items()])
    fdr.set(xlabel="FDR", xlim=(0, None), ylim=(len(verdicts) - 0.5, -0.5))
    recall.set(xlabel="recall", xlim=(0, None))
    recall.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(*fdr.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def race_section(race: Race) -> Section:
    settings, blocks = race.settings, list[Block]()
    if not race.finalists.empty:
        caption = "Bars are the FDR's bounds, and two standard errors of the recall."
        verdicts = (
            "Every method first ran on one simulation per scenario, and these got more. "
            f"Each bound holds with {1 - settings.rule.risk:.0%} "
            "confidence however often it was looked at, so a test ends as soon as it is settled. A method's "
            f"verdict is its worst in any scenario. {settings.rule} {LEFT_EARLY.capitalize()}: it was "
            "unlikely to win, and was not tested to the end."
        )
        scores = ["replicates", "failed", "calls", "fdr", "fdr_low", "fdr_high", "recall", "recall_se"]
        rows = race.finalists[["method", "verdict", "simulator", *scores]]
        blocks += [
            Figure("finalists", "The finalists", caption, partial(_draw_finalists, race.finalists)),
            Table("finalists", "The finalists' scores", verdicts, rows),
        ]
    caption = (
        "Means over all the matrices that a method ran on. Those of methods that left early are very rough: "
        "leaving means that others looked more promising, and is no verdict."
    )
    blocks.append(Table("standings", "Every method", caption, race.standings, folded=bool(blocks)))
    if not (failures := race.runs[race.runs["status"].isin(FAILURES)]).empty:
        rows = failures.groupby(["method", "status", "message"]).size().reset_index(name="runs")
        blocks.append(Table("failures", "Runs without a result", "Each distinct message.", rows))
    return Section("The race", blocks)


def record_section(manifest: Mapping[str, Any]) -> Section:
    record = Paragraph(
        f"Made by circdem {manifest['circdem_version']}. Beside this page, advice.json has the advice with "
        "its evidence, runs.csv the scores of every run of the race, and manifest.json the record below."
    )
    tables = [block for block in provenance_section(manifest).blocks if isinstance(block, Table)]
    return Section("Provenance", [record, *tables])
