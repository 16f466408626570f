"""Whether the advice for three real studies holds on fresh replicates, and what it costs.

Run ``python benchmarks/advice.py FOLDER``. It reads ../shared/data, needs a container engine, resumes from
FOLDER, and fails if a target is missed.
"""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd

from circdem.commands.advice_findings import Findings
from circdem.commands.advice_plan import AdvicePlan, plan_advice
from circdem.commands.advice_wording import summary
from circdem.commands.configuration import Execution
from circdem.commands.experiment import Design
from circdem.commands.sources import Source
from circdem.evaluation import MAIN_ALPHA
from circdem.execution.batches import plan_batches, startup_seconds
from circdem.inputs import read_study
from circdem.selection.race import FINAL_REPLICATES, FIRST_FRESH, SIMULATORS, Round
from circdem.store.jobs import Job, Trial, runnable
from circdem.store.output_folder import OutputFolder
from circdem.store.store import Store
from tasks.advice import ADVICE, advice_folder, run_advice
from tasks.session import RunOptions, Session

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
STUDIES = ("skin_ulcer", "ms_leukocyte", "ipf_lung")
MS_PART = 5
# The race never draws these.
FRESH = range(1001, 1031)
MAX_FDR, MIN_SHARE_OF_BEST, MIN_MS_RECALL, MAX_COST_RATIO = 0.075, 0.8, 0.06, 0.2


def load(name: str, per_group: int | None = None) -> Source:
    """With `per_group`, the first samples of each group in the order of the sheet."""
    sheet = pd.read_csv(DATA / name / "samples.csv")
    part = sheet.groupby("condition").head(per_group or len(sheet))
    return Source("study", read_study(DATA / name / "counts.csv.gz", part))


def check(claim: str, met: bool) -> bool:
    print(f"{'met' if met else 'MISSED'}: {claim}", flush=True)
    return met


def advise(plan: AdvicePlan, outdir: Path, options: RunOptions) -> tuple[Findings, float]:
    """Also gives the CPU seconds spent outside containers, over all attempts until the first that ended."""
    ledger, finished = outdir.with_suffix(".seconds"), (outdir / ADVICE).exists()
    started = sum(os.times()[:4])
    try:
        findings = run_advice(plan, outdir, options)
    finally:
        if not finished:
            with ledger.open("a") as handle:
                print(sum(os.times()[:4]) - started, file=handle)
    return findings, sum(map(float, ledger.read_text().split()))


def jobs_of(trials: list[Trial]) -> list[Job]:
    return runnable(job for trial in trials for job in trial.jobs)


def method_seconds(jobs: list[Job], store: Store) -> float:
    return sum((store.failure(job) or store.usage(job))["cpu_seconds"] for job in jobs)


def cost_ratio(findings: Findings, host_seconds: float, store: Store) -> float:
    """All that advise spent, over the methods' time alone if each had run on every matrix of the race."""
    plan, race = findings.plan, findings.race
    steps = []
    alone = race.runs["method"].where(race.runs["replicate"] >= FIRST_FRESH + FINAL_REPLICATES, "")
    for _, runs in race.runs.groupby(["round", alone], sort=False):
        by_simulator = runs.groupby("simulator")["replicate"]
        stage = Round("", {str(name): range(part.min(), part.max() + 1) for name, part in by_simulator})
        steps.append(jobs_of(plan.round_trials(list(runs["method"].unique()), stage)))
    if race.decision.method:
        steps.append(jobs_of(plan.power_trials(race.decision.method)))
    if race.decision.advised:
        steps.append(runnable([plan.real_job(race.decision.advised)]))
    methods = sum(method_seconds(jobs, store) for jobs in steps)
    starts = sum(startup_seconds(batch.tool) for jobs in steps for batch in plan_batches(jobs))
    per_matrix = method_seconds(steps[0], store) / len({job.matrix_key for job in steps[0]})
    matrices = race.runs.groupby(["simulator", "replicate"]).ngroups
    spent = methods + starts + host_seconds
    print(
        f"Cost: {spent / 60:.1f} CPU min ({methods:.0f} s in methods, {host_seconds:.0f} s outside "
        f"containers, and a declared {starts:.0f} s to start them). All {len(plan.methods)} methods take "
        f"{per_matrix:.0f} s a matrix, or {per_matrix * matrices / 60:.0f} min on all {matrices}."
    )
    return spent / (per_matrix * matrices)


def rescore(trials: list[Trial], session: Session) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The runs, and their means per method and simulator."""
    runs = session.score("Fresh replicates", trials)["runs"]
    runs = runs[runs["alpha"] == MAIN_ALPHA]
    means = runs.groupby(["method", "simulator"], sort=False).agg(
        scored=("fdp", "count"),
        calls=("calls", "mean"),
        fdr=("fdp", "mean"),
        fdr_se=("fdp", "sem"),
        recall=("tpr", "mean"),
        recall_se=("tpr", "sem"),
    )
    print(means.to_string(float_format="{:.4f}".format))
    return runs, means


def check_on_fresh_replicates(findings: Findings, advised: str, session: Session) -> list[bool]:
    """On all of the study's features, although the race may have seen only some."""
    plan = replace(findings.plan, simulated=findings.plan.source)
    last_five = list(findings.race.standings["method"][:5])
    runs, means = rescore(plan.round_trials(last_five, Round("", dict.fromkeys(SIMULATORS, FRESH))), session)
    worst_fdr = means["fdr"].groupby("method").max()
    met = [check(f"{advised} has an FDR of {worst_fdr[advised]:.3f} at worst", worst_fdr[advised] <= MAX_FDR)]
    recalls = runs.pivot_table("tpr", "replicate", "method")
    if (valid := worst_fdr.index[worst_fdr <= MAIN_ALPHA]).empty:
        print(f"None of the five has an FDR within {MAIN_ALPHA}, so there is no recall to compare with.")
        return met
    best = str(recalls[valid].mean().idxmax())
    surplus = recalls[advised] - MIN_SHARE_OF_BEST * recalls[best]
    error = surplus.std() / len(surplus) ** 0.5
    claim = (
        f"it has {recalls[advised].mean() / recalls[best].mean():.0%} of the recall of {best}, "
        f"{surplus.mean():+.4f} (se {error:.4f}) against {MIN_SHARE_OF_BEST:.0%} of it"
    )
    return [*met, check(claim, surplus.mean() + 2 * error >= 0)]


def check_on_whole_study(plan: AdvicePlan, whole: Source, advised: str, session: Session) -> bool:
    cell = replace(plan.cell("thinning"), source=whole)
    _, means = rescore(plan.trials([advised], cell, FRESH), session)
    fdr, recall = means.iloc[0][["fdr", "recall"]]
    claim = f"on thinned samples of the whole study, the FDR is {fdr:.3f} and the recall {recall:.3f}"
    return check(claim, fdr <= MAX_FDR and recall >= MIN_MS_RECALL)


def validate(name: str, folder: Path, options: RunOptions) -> list[bool]:
    print(f"\n== {name}", flush=True)
    source = load(name, MS_PART if name == "ms_leukocyte" else None)
    plan = plan_advice(source, ["default"], Design(), Execution(), seed=1)
    findings, host_seconds = advise(plan, folder / name, options)
    print(*summary(findings), sep="\n")
    ratio = cost_ratio(findings, host_seconds, advice_folder(folder / name).store)
    met = [check(f"the cost ratio is {ratio:.3f}", ratio <= MAX_COST_RATIO)] if name == "skin_ulcer" else []
    if (advised := findings.race.decision.advised) is None:
        return [*met, check("a method is advised", False)]
    session = Session(OutputFolder(folder / f"{name}-fresh", "benchmark"), [], plan.execution, options)
    met += check_on_fresh_replicates(findings, advised, session)
    if name == "ms_leukocyte":
        met.append(check_on_whole_study(plan, load(name), advised, session))
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--studies", nargs="+", choices=STUDIES, default=STUDIES)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    folder, options = arguments.folder.resolve(), RunOptions(arguments.workers)
    folder.mkdir(parents=True, exist_ok=True)
    met = [result for name in arguments.studies for result in validate(name, folder, options)]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
