"""Racing methods on simulations of a study, then running the chosen one on the study itself."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from circdem.commands.advice_findings import Findings
from circdem.commands.advice_plan import AdvicePlan
from circdem.commands.advice_record import advice_record, settings_record
from circdem.core.files import write_csv, write_text
from circdem.core.outcome import Outcome, Status
from circdem.evaluation.results import NO_VALUES
from circdem.selection.race import Round, run_race
from circdem.selection.screening import Contender
from circdem.store.jobs import Job, Trial
from circdem.store.manifest import describe_run, final_key
from circdem.store.output_folder import REPORT, OutputFolder
from circdem.store.store import Tables
from tasks.session import RunOptions, Session

ADVICE, RESULTS, RUNS, PARAGRAPH = "advice.json", "results.csv", "runs.csv", "methods.txt"


def advice_folder(outdir: Path) -> OutputFolder:
    return OutputFolder(outdir.resolve(), "advise")


class _Rounds:
    """Runs the steps of one plan, and remembers their jobs and their recall by bin."""

    def __init__(self, plan: AdvicePlan, session: Session) -> None:
        self.plan, self.session = plan, session
        self.jobs: list[Job] = []
        self.binned_recall: list[pd.DataFrame] = []

    def score(self, title: str, trials: Sequence[Trial]) -> Tables:
        self.jobs += [job for trial in trials for job in trial.jobs]
        return self.session.score(title, trials)

    def race(self, stage: Round, contenders: Sequence[Contender]) -> pd.DataFrame:
        trials = self.plan.round_trials([contender.id for contender in contenders], stage)
        tables = self.score(stage.title, trials)
        self.binned_recall.append(tables["recall"])
        return tables["runs"]

    def analyse(self, method: str) -> Outcome:
        self.jobs.append(job := self.plan.real_job(method))
        outcome = self.session.analyse("Your counts", self.plan.real_matrix, [job])[method]
        if outcome.table is not None and outcome.table[["pvalue", "padj"]].isna().all(axis=None):
            return replace(outcome, status=Status.ERROR, table=None, message=NO_VALUES)
        return outcome


def run_advice(plan: AdvicePlan, outdir: Path, options: RunOptions) -> Findings:
    """Every run is stored, so calling this again replays the race and carries on where it stopped."""
    folder = advice_folder(outdir)
    session = Session(folder, [ADVICE, RESULTS, RUNS, PARAGRAPH, REPORT], plan.execution, options)
    rounds = _Rounds(plan, session)
    race = run_race(plan.field, rounds.race)
    described, advised = race.decision.method, race.decision.advised
    findings = Findings(
        plan,
        race,
        pd.concat(rounds.binned_recall, ignore_index=True),
        rounds.score("Other group sizes", plan.power_trials(described))["runs"] if described else None,
        rounds.analyse(advised) if advised else None,
    )
    _publish(findings, rounds.jobs, folder)
    return findings


def _publish(findings: Findings, jobs: Sequence[Job], folder: OutputFolder) -> None:
    plan, record = findings.plan, advice_record(findings)
    annotations = plan.prepared.study.annotations.to_csv()
    key = final_key([record, plan.source.file_hashes, annotations], jobs, folder.store)
    if folder.is_published(key):
        return
    # Matplotlib is slow to import, and only this step draws.
    from circdem.report.advice import advice_sections
    from circdem.report.page import write_page

    manifest = {"key": key, "configuration": settings_record(plan)}
    manifest |= describe_run([plan.source], jobs, folder.store)
    with folder.publishing(manifest) as staging:
        write_text(json.dumps(record, indent=2, allow_nan=False) + "\n", staging / ADVICE)
        write_csv(findings.race.runs, staging / RUNS)
        if findings.results is not None:
            write_csv(findings.results, staging / RESULTS)
            write_text(record["methods_paragraph"] + "\n", staging / PARAGRAPH)
        write_page(staging, "Which method to trust", advice_sections(findings, manifest))
