"""``advise``: racing methods on simulations, then running the chosen one on the real counts."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from circdem.commands import advice_wording as wording
from circdem.commands.advice_findings import Findings
from circdem.commands.advice_plan import AdvicePlan
from circdem.commands.advice_record import advice_record, settings_record
from circdem.commands.analyse import NORMALISED, PARAGRAPH
from circdem.commands.publishing import Manifest
from circdem.commands.results import folder_of, for_report, run_tests, write_normalised
from circdem.commands.session import Outlook, Session
from circdem.core.files import write_csv, write_text
from circdem.execution.settings import RunOptions
from circdem.selection.race import Race, Round, Simulations, run_race
from circdem.store.jobs import jobs_of
from circdem.store.output_folder import REPORT, OutputFolder

ADVICE, RESULTS, RUNS = "advice.json", "results.csv", "runs.csv"
# A submission to Slurm goes up to this many times as far as the round needs.
SLURM_LOOKAHEAD = 4


def race_methods(plan: AdvicePlan, session: Session) -> tuple[Race, pd.DataFrame]:
    """Return the finished race, and the ``recall`` table of all its runs."""
    binned_recall = []

    def score(stage: Round) -> pd.DataFrame:
        trials = plan.trials(stage.methods, stage.simulations)
        title, outlook = stage.title, Outlook(proviso="in this round")
        if len(stage.methods) == 1:
            (method,) = stage.methods
            later = [*plan.trials([method], stage.ahead), *plan.power_trials(method)]
            title, outlook = f"{title}, {method}", Outlook(jobs_of(later), "if it wins")
        if session.options.slurm and session.workspace.pending(jobs_of(trials)):
            session.run(title, {}, plan.trials(stage.methods, _with_lookahead(stage, plan)), outlook)
        scores = session.score(title, trials, outlook)
        binned_recall.append(scores["recall"])
        return scores["runs"]

    return run_race(plan.candidates, score, plan.settings), pd.concat(binned_recall, ignore_index=True)


def advise(plan: AdvicePlan, folder: OutputFolder, options: RunOptions) -> Findings:
    """Return the findings. Every run is stored, so a second call replays the race and carries on."""
    experiment, hypotheses = plan.experiment, plan.experiment.design.hypotheses
    tables = [folder_of(experiment, hypothesis) + RESULTS for hypothesis in hypotheses]
    session = Session(folder, [ADVICE, RUNS, PARAGRAPH, NORMALISED, REPORT, *tables], plan.planner, options)
    with session.many_rounds():
        race, binned_recall = race_methods(plan, session)
        described, advised = race.decision.method, race.decision.advised
        power_trials = plan.power_trials(described) if described else []
        assignments = {each: [plan.planner.catalogue[advised]] for each in hypotheses} if advised else {}
        findings = Findings(
            plan,
            race,
            binned_recall,
            session.score("Other group sizes", power_trials)["runs"] if power_trials else None,
            run_tests(session, experiment, assignments, null_check=False),
        )
    advice = advice_record(findings)
    session.publish_results(
        experiment, {"configuration": settings_record(plan)}, partial(_write, findings, advice), advice
    )
    return findings


def _with_lookahead(stage: Round, plan: AdvicePlan) -> Simulations:
    """Return a round's simulations and those of the next few, which spares as many waits in a queue."""
    last = plan.settings.max_simulations
    return {
        label: range(numbers.start, min(SLURM_LOOKAHEAD * numbers[-1], last) + 1)
        for label, numbers in stage.simulations.items()
    }


def _write(findings: Findings, advice: dict[str, Any], staging: Path, manifest: Manifest) -> None:
    # Matplotlib is slow to import, and only this step draws.
    from circdem.report import advice as report
    from circdem.report.analysis import result_sections
    from circdem.report.blocks import Paragraph, Section, notes_section
    from circdem.report.page import write_page
    from circdem.report.qc import sample_section

    plan, experiment, described = findings.plan, findings.plan.experiment, findings.race.decision.method
    write_text(json.dumps(advice, indent=2, allow_nan=False) + "\n", staging / ADVICE)
    write_csv(findings.race.runs, staging / RUNS)
    for result in findings.results:
        if result.table is not None:
            write_csv(result.table, staging / (folder_of(experiment, result.hypothesis) + RESULTS))
    keep_in_mind = Paragraph(wording.basis(plan), "Keep in mind.", wording.caveats(plan))
    sections = [report.answer_section(wording.headline(findings), wording.answer(findings), keep_in_mind)]
    if described:
        sections.append(report.expectation_section(described, findings.recall_by, findings.power))
    if findings.advised and advice["methods_paragraph"]:
        normalised = write_normalised(experiment, staging / NORMALISED)
        write_text(advice["methods_paragraph"] + "\n", staging / PARAGRAPH)
        tests = for_report(experiment, findings.results)
        sections += result_sections(tests, [findings.advised], normalised, experiment.design.variables)
        sections.append(Section("For your methods section", [Paragraph(advice["methods_paragraph"])]))
    notes = [*wording.setup(findings), *plan.planner.notes, *experiment.notes]
    sections += [
        sample_section(experiment.checks),
        report.race_section(findings.race),
        report.record_section(manifest),
    ]
    write_page(staging, "Which method to trust", [*sections, notes_section(notes)])
