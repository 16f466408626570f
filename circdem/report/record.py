"""The closing sections of the benchmark report: cost, failures, methods and provenance."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from circdem.core.outcome import Status
from circdem.evaluation.summary import CELL, FAILURES
from circdem.plots.scores import cost
from circdem.report.blocks import Block, Paragraph, Section, Table
from circdem.report.scores import BOXES, Scores


def cost_section(scores: Scores) -> Section:
    runs = scores.runs[scores.runs["status"] == Status.OK]
    figures = [
        scores.figure(
            "cost",
            "Time and memory",
            "Successful runs only; further left is cheaper, and the time axis is logarithmic. A method that "
            f"needs weights is charged for computing them. {BOXES}",
            cost,
            runs,
            view,
            scores.order_by(view.of(scores.summary), "cpu_seconds"),
        )
        for view in scores.detailed_views
        if not view.of(runs).empty
    ]
    rows = scores.summary[[*CELL, "method", "cpu_seconds", "peak_memory_mb"]]
    caption = "The mean CPU time and the largest peak memory of the successful runs."
    return Section(
        "Time and memory", [*figures, Table("cost", "Time and memory", caption, rows, folded=True)]
    )


def failure_section(scores: Scores) -> Section:
    runs = scores.runs
    failed = runs["status"].isin(FAILURES).sum()
    ran = (runs["status"] != Status.NOT_APPLICABLE).sum()
    text = f"{failed:,} of {ran:,} runs failed." if failed else f"None of the {ran:,} runs failed."
    if failed:
        text += " The verdicts count them as finding nothing. The other scores leave them out."
    if ran < len(runs):
        text += f" In {len(runs) - ran:,} more cases the method did not apply, which is not a failure."
    blocks: list[Block] = [Paragraph(text)]
    unfinished = runs[runs["status"] != Status.OK]
    if not unfinished.empty:
        keys = ["method", *CELL, "status", "message"]
        rows = unfinished.groupby(keys, dropna=False).size().reset_index(name="runs")
        caption = "Each distinct message, with the number of runs that ended in it."
        blocks.append(
            Table("failures", "Runs without a result", caption, rows[[*keys[:-1], "runs", "message"]])
        )
    return Section("Failures", blocks)


def methods_section(scores: Scores) -> Section:
    rows = pd.DataFrame(
        {
            "method": method.id,
            "label": method.label,
            "class": method.method_class,
            "implementation": method.implementation,
            "adjustment": method.adjustment,
            "pvalues": method.has_pvalues,
            "defect": method.defect,
            "successor": method.successor or "",
            "citation": method.citation,
        }
        for method in scores.methods.values()
    )
    caption = (
        "An upstream implementation runs the authors' own package. An independent one was written for "
        "circdem from the method's description, and an original one is circdem's own method. A successor "
        "corrects the defect named. Baselines are there for comparison, and take no part in the answer or "
        "the ranks."
    )
    return Section("Methods", [Table("methods", "The methods compared", caption, rows)])


def _as_text(setting: Any) -> str:
    return setting if isinstance(setting, str) else json.dumps(setting, ensure_ascii=False)


def provenance_section(manifest: Mapping[str, Any]) -> Section:
    images = manifest["images"]
    tables = {
        "configuration": (
            "Every setting, with the defaults filled in.",
            ["setting", "value"],
            [(key, _as_text(value)) for key, value in manifest["configuration"].items()],
        ),
        "inputs": (
            "The files that the simulations were made from.",
            ["source", "file", "sha256"],
            [(source, *file) for source, files in manifest["inputs"].items() for file in files.items()],
        ),
        "images": (
            "The container image of each tool, and the hash of the recipe that built it.",
            ["tool", "recipe", "id"],
            [(tool, image["recipe"], image["id"]) for tool, image in images.items()],
        ),
        "packages": (
            "The versions installed in each image.",
            ["tool", "package", "version"],
            [(tool, *package) for tool, image in images.items() for package in image["packages"].items()],
        ),
    }
    blocks: list[Block] = [
        Paragraph(
            f"Made by circdem {manifest['circdem_version']}. The design follows Buratin, Bortoluzzi and "
            "Gaffo, Briefings in Bioinformatics 2023; 24(1): bbac612. Beside this page, runs.csv has the "
            "scores of every run, summary.csv their means, and manifest.json the record below."
        )
    ]
    for name, (caption, columns, rows) in tables.items():
        table = pd.DataFrame(rows, columns=columns)
        blocks.append(Table(name, name.capitalize(), caption, table, folded=name == "packages"))
    return Section("Provenance", blocks)
