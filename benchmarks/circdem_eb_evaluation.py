"""circdem-eb against seven rivals, on matrices simulated from sources that it was not developed on.

Run ``python benchmarks/circdem_eb_evaluation.py OUTDIR``. It needs a container engine. Every scenario gets
its first replicate before any gets its second, and OUTDIR/evaluation.md is rewritten after each round. The
same command resumes a run, and a larger --replicates extends it. A last round gives circdem-eb alone more
replicates, because a few would leave its FDR too uncertain to miss the target.
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from circdem.commands.sources import Source
from circdem.store.matrices import Cell, SimulatedMatrix
from tasks.session import RunOptions, Session

from circdem.commands.configuration import Execution
from circdem.core.errors import InputError
from circdem.core.files import write_csv, write_text
from circdem.core.study import Kind, Study
from circdem.evaluation import summarise
from circdem.execution.estimates import estimate
from circdem.inputs import read_study
from circdem.simulators import SIMULATORS, SimulationSettings
from circdem.store.jobs import JobMaker, Trial
from tasks.benchmark import benchmark_folder

METHOD, BASELINE = "circdem-eb", "deseq2-wat"
RIVALS = (BASELINE, "deseq2-zi", "edger-dt", "edger-qft", "edger4-qlf", "voom-dt", "samseq")
# The groups that are compared, the reference first.
GROUPS = {
    "ms_leukocyte": ("control", "MS"),
    "exosome_hcc": ("normal", "HCC"),
    "ipf_lung": ("normal", "IPF"),
    "skin_ulcer": ("skin", "venous_ulcer"),
}
HELD_OUT = ("ms_leukocyte", "exosome_hcc")
JUDGED_SIMULATORS = ("thinning", "negbin", "simseq")
DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SEED, FEATURES, LEVEL = 7001, 2000, 0.05
# A matrix without signal costs one method's run, and gives only a yes or a no.
NO_SIGNAL_PER_ROUND = 3
SCENARIO = ["source", "simulator", "variation"]


@dataclass(frozen=True)
class Variation:
    """Those that are `extra` count only towards the calls without signal."""

    per_group: int = 5
    kind: Kind = "signal"
    settings: dict[str, Any] = field(default_factory=dict)
    extra: bool = False


# Fitting simseq checks that this share of features could be changed, even where none will be.
_FEW = {"changed_share": 0.001}
VARIATIONS = {
    "default": Variation(),
    "3 per group": Variation(3),
    "10 per group": Variation(10),
    "effects 0.5 to 1": Variation(settings={"log2fc_range": (0.5, 1)}),
    "effects 3 to 5": Variation(settings={"log2fc_range": (3, 5)}),
    "2% changed": Variation(settings={"changed_share": 0.02}),
    "30% changed": Variation(settings={"changed_share": 0.3}),
    "0% changed": Variation(5, "no_signal", _FEW),
    "0% changed, 3 per group": Variation(3, "no_signal", _FEW, extra=True),
    "0% changed, 2 per group": Variation(2, "no_signal", _FEW, extra=True),
}


def subset(study: Study, simulator: str) -> Study:
    """A draw from the features that the simulator keeps, which it decides without the labels."""
    kept = np.flatnonzero(SIMULATORS[simulator].kept(study))
    rows = np.sort(np.random.default_rng(SEED).permutation(kept)[:FEATURES])
    return Study(study.counts.iloc[rows], study.samples, study.group_names)


def obstacle(cell: Cell, kind: Kind) -> str | None:
    """Some obstacles show only when the simulator is fitted."""
    try:
        simulator = SIMULATORS[cell.simulator](cell.source.study, cell.settings)
        truth = simulator.draw(cell.sizes, kind, np.random.default_rng(SEED)).truth
    except InputError as error:
        return str(error)
    return "It finds no feature to change." if kind == "signal" and not truth["is_de"].any() else None


def plan_scenarios(data: Path, names: Sequence[str]) -> tuple[list[tuple[Cell, Kind]], list[str]]:
    """The scenarios that can be simulated, and why the others cannot."""
    scenarios, skipped = [], []
    for name in names:
        files = data / name / "counts.csv.gz", data / name / "samples.csv"
        study = read_study(*files, reference=GROUPS[name][0], compare=GROUPS[name])
        sources = {simulator: Source(name, subset(study, simulator)) for simulator in SIMULATORS}
        for simulator, (label, variation) in product(SIMULATORS, VARIATIONS.items()):
            if not set(variation.settings) <= set(SIMULATORS[simulator].settings_used):
                continue
            # A matrix's random stream follows its source's name, so no two scenarios share their splits.
            source = replace(sources[simulator], name=f"{name}/{label}")
            sizes = variation.per_group, variation.per_group
            cell = Cell(source, simulator, SimulationSettings(**variation.settings), sizes, SEED)
            if reason := cell.obstacle() or obstacle(cell, variation.kind):
                skipped.append(f"Skipped {name}, {simulator}, {label}: {reason}")
            else:
                scenarios.append((cell, variation.kind))
    return scenarios, skipped


def plan_rounds(
    scenarios: list[tuple[Cell, Kind]], rivals: Sequence[str], rounds: int, own_replicates: int
) -> list[list[Trial]]:
    maker = JobMaker.for_execution(Execution())
    alone = maker.catalogue.select([METHOD])
    methods = {"signal": maker.catalogue.select([METHOD, *rivals]), "no_signal": alone}
    per_round = {"signal": 1, "no_signal": NO_SIGNAL_PER_ROUND}
    shared = [
        [
            maker.trial(methods[kind], SimulatedMatrix(cell, kind, done * per_round[kind] + number + 1))
            for cell, kind in scenarios
            for number in range(per_round[kind])
        ]
        for done in range(rounds)
    ]
    last = [
        maker.trial(alone, SimulatedMatrix(cell, kind, number))
        for cell, kind in scenarios
        if kind == "signal"
        for number in range(rounds + 1, own_replicates + 1)
    ]
    return [*shared, last] if last else shared


def summary_of(runs: pd.DataFrame) -> pd.DataFrame:
    """A row per scenario and method. Without signal, the FDR is the share of runs that call anything."""
    runs = runs[runs["alpha"] == LEVEL]
    summary = summarise(runs)
    # Recalls are compared on the same matrices.
    shared = runs[runs["replicate"] <= runs.loc[runs["method"] != METHOD, "replicate"].max()]
    keys = ["source", "simulator", "method"]
    summary = summary.drop(columns="tpr").join(shared.groupby(keys)["tpr"].mean(), on=keys)
    summary[["source", "variation"]] = summary["source"].str.split("/", expand=True)
    summary["signal"] = [VARIATIONS[label].kind == "signal" for label in summary["variation"]]
    summary["extra"] = [VARIATIONS[label].extra for label in summary["variation"]]
    share = summary["fdr_no_signal"]
    error = (share * (1 - share) / (summary["no_signal_runs"] - 1)) ** 0.5
    summary["fdr"] = summary["fdr"].where(summary["signal"], share)
    summary["fdr_se"] = summary["fdr_se"].where(summary["signal"], error)
    return summary.set_index(SCENARIO)


def _met(holds: bool | np.bool) -> str:
    return "**Met.**" if holds else "**Missed.**"


def fdr_verdict(own: pd.DataFrame) -> str:
    """A scenario without an FDR, or above the level without a standard error, counts against the method."""
    own = own[~own["extra"]]
    two, three = (own["fdr"] <= LEVEL + errors * own["fdr_se"].fillna(0) for errors in (2, 3))
    over = "; ".join(", ".join(scenario) for scenario in own.index[~two]) or "none"
    return (
        f"{_met(two.mean() >= 0.95 and three.all())} The FDR is at most two standard errors above {LEVEL} in "
        f"{two.sum()} of {len(own)} scenarios ({two.mean():.0%}; target 95%), and more than three above in "
        f"{(~three).sum()} (target 0). Its mean is {own['fdr'].mean():.3f} (standard error "
        f"{(own['fdr_se'] ** 2).sum() ** 0.5 / len(own):.3f}). More than two above: {over}."
    )


def no_signal_verdict(own: pd.DataFrame) -> str:
    own = own[~own["signal"]]
    tallies = own.assign(called=(own["fdr"] * own["no_signal_runs"]).round())[["called", "no_signal_runs"]]
    called, runs = tallies.sum()
    limit = LEVEL + 2 * (LEVEL * (1 - LEVEL) / runs) ** 0.5
    by_size = tallies.groupby(own["samples_per_group"]).sum()
    parts = ", ".join(
        f"{some:.0f} of {of:.0f} at {size} per group" for size, some, of in by_size.itertuples()
    )
    return (
        f"{_met(called / runs <= limit)} Without signal it calls something in {called:.0f} of {runs:.0f} "
        f"replicates ({called / runs:.1%}; target about 5%, taken as two standard errors more, {limit:.1%}): "
        f"{parts}."
    )


def best_valid_recall(summary: pd.DataFrame) -> pd.Series:
    valid = summary[summary["signal"] & (summary["method"] != METHOD) & (summary["fdr"] <= LEVEL)]
    return valid["tpr"].groupby(SCENARIO).max()


def recall_verdicts(summary: pd.DataFrame) -> list[str]:
    signal = summary[summary["signal"]]
    own, best = signal.loc[signal["method"] == METHOD, "tpr"].fillna(0), best_valid_recall(summary)
    lead = own[best.index] - best
    verdicts = [
        f"{_met((lead >= 0).mean() >= 0.8)} Its recall is at least that of the best rival with an FDR of at "
        f"most {LEVEL} in {(lead >= 0).sum()} of {len(lead)} scenarios ({(lead >= 0).mean():.0%}; target "
        f"80%), {(lead == 0).sum()} of them ties. In {len(own) - len(lead)} more, no rival held that FDR."
    ]
    baseline = signal.loc[signal["method"] == BASELINE, "tpr"].dropna()
    if not baseline.sum():
        return [*verdicts, f"**Not measured.** {BASELINE} was not run, or found nothing."]
    shared = own[baseline.index]
    ratio, each = shared.mean() / baseline.mean(), (shared / baseline)[baseline > 0]
    return [
        *verdicts,
        f"{_met(ratio >= 1.5)} Over {len(baseline)} scenarios its mean recall is {shared.mean():.3f} and "
        f"{BASELINE}'s {baseline.mean():.3f}: {ratio:.2f} times (target 1.5). In the {len(each)} where "
        f"{BASELINE} finds anything, the ratio has mean {each.mean():.2f} and median {each.median():.2f}.",
    ]


def _entry(row: pd.Series, best: float) -> str:
    if pd.isna(row["fdr"]):
        return "failed"
    text = f"{row['fdr']:.3f}"
    if row["method"] == METHOD and pd.notna(row["fdr_se"]):
        text += f" ± {row['fdr_se']:.3f}"
    if row["signal"]:
        recall = f"{row['tpr']:.3f}"
        leads = row["tpr"] >= best and (row["method"] == METHOD or row["fdr"] <= LEVEL)
        text += f" / **{recall}**" if leads else f" / {recall}"
    return text + (f" ({row['failed']} failed)" if row["failed"] else "")


def markdown_table(summary: pd.DataFrame) -> list[str]:
    methods = list(summary["method"].unique())
    own = summary.loc[summary["method"] == METHOD, "tpr"]
    best = pd.concat([own, best_valid_recall(summary)]).groupby(SCENARIO).max().to_dict()
    rows = [["Source", "Simulator", "Scenario", "Runs", *methods], ["---"] * (4 + len(methods))]
    for scenario, results in summary.groupby(SCENARIO, sort=False):
        entries = {row["method"]: _entry(row, best[scenario]) for _, row in results.iterrows()}
        rows.append([*scenario, str(results["runs"].max()), *(entries.get(method, "") for method in methods)])
    return [f"| {' | '.join(row)} |" for row in rows]


def report(runs: pd.DataFrame, skipped: list[str]) -> str:
    summary = summary_of(runs)
    judged = summary[summary.index.isin(JUDGED_SIMULATORS, level="simulator")]
    own = judged[judged["method"] == METHOD]
    sections = {
        f"Mean FDP / mean recall at level {LEVEL}, without the runs that failed. Bold is the highest recall "
        f"of {METHOD} and the rivals that held the level.": markdown_table(summary),
        f"False calls, under {', '.join(JUDGED_SIMULATORS)}:": [
            f"- {verdict}" for verdict in (fdr_verdict(own), no_signal_verdict(own))
        ],
        "Recall, under all simulators:": [f"- {verdict}" for verdict in recall_verdicts(summary)],
        "The same without spsimseq, for information:": [
            f"- {verdict}" for verdict in recall_verdicts(judged)
        ],
        "Notes:": [
            f"- {METHOD} failed in {summary.loc[summary['method'] == METHOD, 'failed'].sum()} runs.",
            "- benchmarks/circdem_eb_cost.py judges the cost.",
            *(f"- {note}" for note in skipped),
        ],
    }
    return "\n".join("\n".join([heading, "", *lines, ""]) for heading, lines in sections.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outdir", type=Path)
    parser.add_argument("--sources", nargs="+", choices=GROUPS, default=HELD_OUT)
    parser.add_argument("--data", type=Path, default=DATA, help="holds SOURCE/counts.csv.gz and samples.csv")
    parser.add_argument("--rivals", nargs="+", choices=RIVALS, default=RIVALS)
    parser.add_argument("--replicates", type=int, default=8, help="of every method")
    parser.add_argument("--own-replicates", type=int, default=50, help=f"of {METHOD}, for its FDR")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--dry-run", action="store_true", help="estimate the CPU time, and run no method")
    options = parser.parse_args()
    if options.replicates < 1:
        parser.error("--replicates must be at least 1.")

    scenarios, skipped = plan_scenarios(options.data, list(dict.fromkeys(options.sources)))
    rounds = plan_rounds(scenarios, options.rivals, options.replicates, options.own_replicates)
    folder, execution = benchmark_folder(options.outdir), Execution()
    if options.dry_run:
        jobs = [job for trials in rounds for trial in trials for job in trial.jobs]
        left = estimate(jobs, folder.store, execution.limits)
        print(*skipped, f"Scenarios: {len(scenarios)}", left, sep="\n")
        return

    session = Session(folder, [], execution, RunOptions(options.workers))
    scores = []
    for number, trials in enumerate(rounds, start=1):
        scores.append(session.score(f"Round {number} of {len(rounds)}", trials)["runs"])
        runs = pd.concat(scores, ignore_index=True)
        text = report(runs, skipped)
        write_csv(runs, folder.path / "evaluation-runs.csv")
        write_text(text, folder.path / "evaluation.md")
    print(text)


if __name__ == "__main__":
    main()
