"""The report of ``advise``: the answer, what to expect of it, the results, and the evidence."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import matplotlib.figure
import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator, PercentFormatter

from circdem.commands import advice_wording as wording
from circdem.commands.advice_findings import Findings, mean_size
from circdem.evaluation import MAIN_ALPHA
from circdem.evaluation.evidence import HIGHEST_ESTIMATE
from circdem.evaluation.recall import bin_label
from circdem.evaluation.summary import FAILURES
from circdem.evaluation.verdicts import TOLERATED_FDR
from circdem.report import style
from circdem.report.analysis import method_section
from circdem.report.blocks import Block, Figure, Paragraph, Section, Table
from circdem.report.power import MIN_FEATURES_IN_BIN
from circdem.report.record import provenance_section
from circdem.selection.decision import HIGHEST_BOUND, RISK
from circdem.selection.race import FINAL_REPLICATES, SIMULATORS

_LOOKS: dict[str, dict[str, Any]] = {
    name: {"color": colour, "marker": marker, "label": name}
    for name, colour, marker in zip(SIMULATORS, style.PALETTE, style.MARKERS, strict=False)
}
_BINNED_BY = {"log2fc_from": "size of the change, |log2 fold change|", "mean_count_from": "mean count"}

TERMS = (
    f"Methods called features at an adjusted p-value of {MAIN_ALPHA} or less, on matrices whose true changes "
    "are known: your own samples with reads thinned out (thinning), and a negative binomial fitted to them "
    "(negbin). The false discovery rate (FDR) is the share of calls that were wrong. Recall is the share of "
    "true changes that were found."
)
VERDICTS = (
    "These replicates played no part in choosing the finalists. Under each simulator, the upper bounds hold "
    f"for all finalists at once with about {1 - RISK:.0%} confidence, without an allowance for the second "
    "look of a longer test. Holds: under both, the estimate is at most "
    f"{HIGHEST_ESTIMATE:g} and the upper bound at most {TOLERATED_FDR:g}. Appears to hold: where not, the "
    f"estimate is at most {MAIN_ALPHA} and the bound at most {HIGHEST_BOUND:g}. Exceeds: a lower bound is "
    f"over {MAIN_ALPHA}. Finds too little: less than one true call per matrix. Doubtful: none of these. A "
    f"finalist with only {FINAL_REPLICATES} replicates was unlikely to win, and was not tested to the end."
)


def _answer_section(findings: Findings) -> Section:
    plan = findings.plan
    inputs = [plan.prepared.direction, plan.prepared.filtering, *plan.prepared.study.notes]
    blocks = [
        Paragraph("", wording.headline(findings), wording.answer(findings)),
        Paragraph(TERMS, small=True),
        Paragraph(wording.basis(plan), "Keep in mind.", wording.caveats(plan)),
        Paragraph("", "Your data.", inputs),
    ]
    return Section("The answer", blocks)


def _draw_recall_by_bin(findings: Findings) -> matplotlib.figure.Figure:
    figure = matplotlib.figure.Figure(figsize=(style.WIDTH_INCHES, 3.2), layout="constrained")
    panels = figure.subplots(1, 2)
    for axes, (column, label) in zip(panels, _BINNED_BY.items(), strict=True):
        table = findings.recall_by(column)
        table = table[table["changed"] >= MIN_FEATURES_IN_BIN]
        edges = sorted(set(table[column]))
        for name, look in _LOOKS.items():
            rows = table[table["simulator"] == name]
            axes.plot(np.searchsorted(edges, rows[column]), rows["recall"], clip_on=False, **look)
        axes.set_xticks(range(len(edges)), [bin_label(column, edge) for edge in edges])
        axes.set(xlabel=label, ylabel="recall", ylim=(0, None))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="y")
    panels[0].legend()
    return figure


def _draw_power(findings: Findings) -> matplotlib.figure.Figure:
    table = findings.power[findings.power["replicates"] > 0]
    figure = matplotlib.figure.Figure(figsize=(style.WIDTH_INCHES, 3.2), layout="constrained")
    recall, fdr = figure.subplots(1, 2)
    for axes, metric, label in ((recall, "recall", "recall"), (fdr, "fdr", "FDR")):
        sizes = mean_size(table["samples_per_group"])
        axes.errorbar(sizes, table[metric], 2 * table[f"{metric}_se"], **_LOOKS["negbin"])
        own = np.mean(findings.plan.prepared.study.sizes)
        axes.axvline(own, color=style.GREY, linestyle=":", label="your study")
        axes.set(xlabel="samples per group", ylabel=label)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(axis="y")
    fdr.axhline(MAIN_ALPHA, color=style.GREY, linestyle="--")
    for axes in (recall, fdr):
        axes.set_ylim(bottom=0)
    recall.yaxis.set_major_formatter(PercentFormatter(1))
    recall.legend()
    return figure


def _expectation_section(findings: Findings) -> Section:
    method = findings.race.decision.method
    if method is None:
        return Section("", [])
    blocks: list[Block] = [
        Figure(
            "recall_by_effect_and_count",
            "Recall by size of change and by count",
            "The share of true changes found at your group sizes. Where it is near 0, a feature that is not "
            f"significant may well have changed. Bins with fewer than {MIN_FEATURES_IN_BIN} simulated "
            "changes are not drawn.",
            partial(_draw_recall_by_bin, findings),
        ),
        Table(
            "recall_by_effect_and_count",
            "Recall by both at once",
            "Bins are named by their lower edge. Features are added up over the final's replicates.",
            findings.recall_by(*_BINNED_BY),
            folded=True,
        ),
        Figure(
            "power",
            "What more samples would give",
            "Under negbin, the only simulator that can go beyond your samples and usually the more hopeful "
            "one. Bars are two standard errors. Other sizes have few replicates, so their FDR is rough, and "
            "another method may be better there.",
            partial(_draw_power, findings),
        ),
        Table("power", "Recall and FDR by group size", "se is the standard error.", findings.power, True),
    ]
    return Section(f"What {method} can find", blocks)


def _results_sections(findings: Findings) -> list[Section]:
    if not (findings.advised and findings.outcome and findings.outcome.table is not None):
        return []
    section = method_section(findings.plan.prepared, findings.advised, findings.outcome.table)
    lead = Paragraph(f"{wording.real_result(findings)} results.csv has every feature.")
    return [
        Section(f"Your results with {section.title}", [lead, *section.blocks]),
        Section("For your methods section", [Paragraph(wording.methods_paragraph(findings))]),
    ]


def _draw_finalists(table: pd.DataFrame) -> matplotlib.figure.Figure:
    verdicts = table.groupby("method", sort=False)["verdict"].first()
    height = 1.3 + 0.42 * len(verdicts)
    figure = matplotlib.figure.Figure(figsize=(style.WIDTH_INCHES, height), layout="constrained")
    fdr, recall = figure.subplots(1, 2, sharey=True)
    for (name, look), offset in zip(_LOOKS.items(), (-0.15, 0.15), strict=True):
        rows = table[table["simulator"] == name]
        heights = verdicts.index.get_indexer(pd.Index(rows["method"])) + offset
        bounds = [rows["fdr"] - rows["fdr_low"], rows["fdr_high"] - rows["fdr"]]
        fdr.errorbar(rows["fdr"], heights, xerr=bounds, linestyle="", **look)
        recall.errorbar(rows["recall"], heights, xerr=2 * rows["recall_se"], linestyle="", **look)
    fdr.axvline(MAIN_ALPHA, color=style.GREY, linestyle="--")
    fdr.set_yticks(range(len(verdicts)), [f"{method}\n({verdict})" for method, verdict in verdicts.items()])
    fdr.set(xlabel="FDR", xlim=(0, None), ylim=(len(verdicts) - 0.5, -0.5))
    recall.set(xlabel="recall", xlim=(0, None))
    recall.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(*fdr.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def _race_section(findings: Findings) -> Section:
    race = findings.race
    blocks: list[Block] = []
    if not race.finalists.empty:
        caption = "Bars are the FDR's bounds, and two standard errors of the recall."
        scores = ["replicates", "failed", "calls", "fdr", "fdr_low", "fdr_high", "recall", "recall_se"]
        rows = race.finalists[["method", "verdict", "simulator", *scores]]
        blocks += [
            Figure("finalists", "The finalists", caption, partial(_draw_finalists, race.finalists)),
            Table("finalists", "The finalists' scores", VERDICTS, rows),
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


def advice_sections(findings: Findings, manifest: Mapping[str, Any]) -> list[Section]:
    record = Paragraph(
        f"Made by circdem {manifest['circdem_version']}. Beside this page, advice.json has the advice with "
        "its evidence, runs.csv the scores of every run of the race, and manifest.json the record below."
    )
    tables = [block for block in provenance_section(manifest).blocks if isinstance(block, Table)]
    return [
        _answer_section(findings),
        _expectation_section(findings),
        *_results_sections(findings),
        _race_section(findings),
        Section("Provenance", [record, *tables]),
    ]
