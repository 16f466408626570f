"""``analyse``: running methods on the user's own counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from circdem.commands import methods_text
from circdem.commands.experiment import Experiment
from circdem.commands.planner import Planner, missing_inputs, named_in
from circdem.commands.publishing import Manifest
from circdem.commands.results import (
    DEFAULT_METHODS,
    Assignments,
    Result,
    folder_of,
    for_report,
    run_tests,
    write_normalised,
)
from circdem.commands.session import Session
from circdem.core.files import write_csv, write_text
from circdem.core.names import joined
from circdem.description.overall_shift import Shift, describe, overall_shift
from circdem.errors import InputError, MachineryError
from circdem.evaluation import MAIN_ALPHA
from circdem.execution.settings import RunOptions
from circdem.methods.catalogue import Method
from circdem.store.output_folder import REPORT, OutputFolder

SUMMARY, PARAGRAPH, NORMALISED = "summary.csv", "methods.txt", "normalised_counts.csv"
SUMMARY_COLUMNS = ["test", "hypothesis", "method", "significant", "null_calls"]
NULL_CHECK = (
    "Calls by chance are a method's mean number of calls on simulations of these samples in which nothing "
    "changed, from thinning or, where that cannot be used, from negbin."
)


def assign_methods(experiment: Experiment, names: Sequence[str], planner: Planner) -> Assignments:
    """Return the methods of each hypothesis: the default, or those of `names` that can test it.

    A test that no method can run is an error if the user named it, and is otherwise left out with a note.
    """
    design, named = experiment.design, named_in(names)
    asked = bool(experiment.options.contrast or experiment.options.test)

    def obstacle(method: Method) -> str | None:
        lacking = missing_inputs(method, experiment.matrix(method.layers), design.uses_library_sizes)
        if method.id not in named and (method.successor or method.is_baseline or lacking):
            return "runs only when it is named"
        found = [planner.obstacle(method, experiment, hypothesis) for hypothesis in design.hypotheses]
        return (
            next(filter(None, found)) if all(found) or (asked and any(found) and method.id in named) else None
        )

    if names:
        methods = planner.admit(planner.select(names, design.measure, obstacle), named)
    else:
        methods = [planner.catalogue[name] for name in DEFAULT_METHODS[design.measure]]
    assignments = {}
    for position, hypothesis in enumerate(design.hypotheses):
        problems = {method.id: planner.obstacle(method, experiment, hypothesis) for method in methods}
        able = [method for method in methods if not problems[method.id]][: None if names else 1]
        reasons = [
            f"{joined([name for name in problems if problems[name] == problem])} {problem}."
            for problem in dict.fromkeys(filter(None, problems.values()))
        ]
        if not names and able and (reason := planner.unavailable(able[0])):
            reasons.append(f"{able.pop().id} cannot run here. {' '.join(reason.split())}")
        if able:
            assignments[hypothesis] = able
            instead = "" if names else f" {able[0].id} was used instead."
            if reasons and (names or able[0] is not methods[0]):
                planner.notes.append(f"For {hypothesis.name}: {' '.join(reasons)}{instead}")
        elif asked or position == 0:
            raise (InputError if all(problems.values()) else MachineryError)(
                f"Cannot run the test {hypothesis.name}: {' '.join(reasons)}"
            )
        else:
            planner.notes.append(f"The test {hypothesis.name} was left out: {' '.join(reasons)}")
    planner.admit([method for able in assignments.values() for method in able], ())
    return assignments


@dataclass(frozen=True, eq=False)
class Analysis:
    """All that one run of ``analyse`` found."""

    experiment: Experiment
    results: list[Result]
    planner: Planner
    folder: OutputFolder

    def name_of(self, result: Result) -> str:
        """Return the table's path in the folder, without ``.csv``."""
        return folder_of(self.experiment, result.hypothesis) + result.method.id

    @cached_property
    def methods(self) -> list[Method]:
        return list({result.method.id: result.method for result in self.results}.values())

    @cached_property
    def summary_rows(self) -> dict[str, dict[str, Any]]:
        """The row of ``summary.csv`` for each table, by its file."""
        return {
            f"{self.name_of(result)}.csv": {
                "test": result.hypothesis.name,
                "hypothesis": self.experiment.design.describe(result.hypothesis),
                "method": result.method.id,
                "significant": result.significant,
                "null_calls": None if pd.isna(result.null_calls) else result.null_calls,
            }
            for result in self.results
        }

    @cached_property
    def setup(self) -> list[str]:
        ran = [result.method for result in self.results if result.table is not None]
        return [*self.experiment.describe(), *methods_text.normalisations(self.experiment, ran)]

    def chance_warnings(self) -> list[str]:
        several = len(self.experiment.design.hypotheses) > 1
        cases = [
            f"{result.method.id} calls {result.significant:,}{f' for {result.hypothesis.name}' * several}, "
            f"and {result.null_calls:,.1f} on average without any true change"
            for result in self.results
            if result.may_be_chance
        ]
        warning = (
            f"Chance gives about as many: {'; '.join(cases)}. Do not report these; run 'circdem advise'."
        )
        return [warning] if cases else []

    def headline(self) -> str:
        """Return the number of calls of each test, as a range if several methods ran."""
        calls: dict[str, set[int]] = {}
        for result in self.results:
            if result.significant is not None:
                calls.setdefault(result.hypothesis.name, set()).add(result.significant)
        found = [
            " to ".join(f"{number:,}" for number in sorted({min(numbers), max(numbers)})) + f" for {test}"
            for test, numbers in calls.items()
        ]
        return f"Significant circRNAs: {joined(found)}." if found else "No method gave a result."

    def findings(self, with_paths: bool) -> list[str]:
        """Return each hypothesis in words, followed by each method's number of calls."""
        design, lines = self.experiment.design, []
        for hypothesis in dict.fromkeys(result.hypothesis for result in self.results):
            lines.append(f"{hypothesis.name}: " * (len(design.hypotheses) > 1) + design.describe(hypothesis))
            for result in (result for result in self.results if result.hypothesis == hypothesis):
                chance = "" if pd.isna(result.null_calls) else f" ({result.null_calls:,.1f} by chance)"
                path = f", in {self.folder.path / self.name_of(result)}.csv" * with_paths
                found = f"{result.significant or 0:,} features with padj <= {MAIN_ALPHA}{chance}{path}"
                lines.append(f"{result.method.id}: {result.failure if result.table is None else found}")
                if result.method.successor:
                    lines.append(f"  Superseded by {result.method.successor}. {result.method.defect}")
            lines += (
                [describe(self.shifts[hypothesis.name], hypothesis)] if hypothesis.name in self.shifts else []
            )
        return lines

    @cached_property
    def shifts(self) -> dict[str, Shift]:
        """The overall shift of each test, if library sizes are known."""
        design, counts = self.experiment.design, self.experiment.dataset.counts
        if design.library_sizes is None:
            return {}
        shift = partial(overall_shift, counts, design.library_sizes, design.neutral_samples)
        return {each.name: shift(design.model(each), design.slope_unit(each)) for each in design.hypotheses}

    def summary(self, with_paths: bool = True) -> list[str]:
        """Return the lines for the terminal."""
        remarks = [*self.experiment.checks.warnings, *self.planner.notes]
        return [
            *self.chance_warnings(),
            *self.experiment.notes,
            *self.setup,
            *self.findings(with_paths),
            *remarks,
        ]


def analyse(
    experiment: Experiment,
    names: Sequence[str],
    folder: OutputFolder,
    planner: Planner,
    options: RunOptions,
    null_check: bool = True,
) -> Analysis:
    assignments = assign_methods(experiment, names, planner)
    tables = [
        f"{folder_of(experiment, hypothesis)}{method.id}.csv"
        for hypothesis, methods in assignments.items()
        for method in methods
    ]
    for name in {SUMMARY, NORMALISED} & set(tables):
        raise InputError(
            f"A method's table cannot be {name}, which analyse writes too. Give the method another id."
        )
    session = Session(folder, [*tables, SUMMARY, PARAGRAPH, NORMALISED, REPORT], planner, options)
    if folder.is_kept:
        # Importing Matplotlib takes as long as a quick method.
        session.workspace.chores.append(partial(import_module, "circdem.report.analysis"))
    results = run_tests(session, experiment, assignments, null_check)
    analysis = Analysis(experiment, results, planner, folder)
    record = {
        "configuration": experiment.record,
        "outcomes": {
            analysis.name_of(result): {"status": result.outcome.status, "message": result.outcome.message}
            for result in results
        },
        "tables": analysis.summary_rows,
    }
    session.publish_results(experiment, record, partial(_write, analysis), analysis.summary(with_paths=False))
    return analysis


def summary_table(rows: dict[str, dict[str, Any]]) -> pd.DataFrame:
    table = pd.DataFrame(list(rows.values()), columns=SUMMARY_COLUMNS)
    return table.astype({"significant": "Int64", "null_calls": float})


def _carry_over(folder: OutputFolder, manifest: Manifest) -> list[str]:
    """Return the earlier tables of this very experiment, whose records `manifest` gains."""
    earlier = folder.manifest()
    if earlier.get("experiment_key") != manifest["experiment_key"]:
        return []
    kept = [
        name for name in folder.own_files() if name in earlier["tables"] and name not in manifest["tables"]
    ]
    for name in kept:
        method, stem = earlier["tables"][name]["method"], name.removesuffix(".csv")
        tool = earlier["methods"][method]["tool"]
        manifest["tables"] = manifest["tables"] | {
            name: {"image": earlier["images"][tool]} | earlier["tables"][name]
        }
        manifest["outcomes"] = manifest["outcomes"] | {stem: earlier["outcomes"][stem]}
        manifest["methods"].setdefault(method, earlier["methods"][method])
        manifest["images"].setdefault(tool, earlier["images"][tool])
    return kept


def _write(analysis: Analysis, staging: Path, manifest: Manifest) -> list[str]:
    # Matplotlib is slow to import, and only this step draws.
    from circdem.report.analysis import analysis_sections
    from circdem.report.page import write_page
    from circdem.report.qc import sample_section

    experiment, kept = analysis.experiment, _carry_over(analysis.folder, manifest)
    for result in analysis.results:
        if result.table is not None:
            write_csv(result.table, staging / f"{analysis.name_of(result)}.csv")
    summary = summary_table(manifest["tables"])
    normalised = write_normalised(experiment, staging / NORMALISED)
    paragraph = methods_text.methods_paragraph(experiment, analysis.results, analysis.planner)
    write_csv(summary, staging / SUMMARY)
    if analysis.shifts:
        shifts = pd.DataFrame([{"test": name, **vars(shift)} for name, shift in analysis.shifts.items()])
        write_csv(shifts.drop(columns="kind"), staging / "tables" / "overall_shift.csv")
    write_text(paragraph + "\n", staging / PARAGRAPH)
    also = [f"An earlier run on the same inputs and design left {', '.join(kept)}."] if kept else []
    sections = analysis_sections(
        answer=[
            *analysis.chance_warnings(),
            analysis.headline(),
            *analysis.planner.notes,
            *analysis.findings(False),
        ],
        summary=summary,
        tests=for_report(experiment, analysis.results),
        methods=analysis.methods,
        normalised_counts=normalised,
        samples=experiment.design.variables,
        setup=[*analysis.setup, *[NULL_CHECK] * bool(summary["null_calls"].notna().any())],
        methods_paragraph=paragraph,
        extra=[sample_section(experiment.checks)],
        notes=[*also, *experiment.notes],
    )
    write_page(staging, "Differential expression", sections)
    return kept
