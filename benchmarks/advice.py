"""Whether the advice from a pilot holds on new samples, in each of the six experiments of experiments.py.

Run ``python benchmarks/advice.py FOLDER``. It reads ../shared/data, needs a container engine, resumes from
FOLDER, and fails if an advised method's true FDR is over 0.075, or if none is advised although one holds.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from experiments import EXPERIMENTS, Experiment, draw_experiment, read_source

import circdem
from circdem.commands.experiment import Inputs, load_experiment
from circdem.commands.planner import Planner
from circdem.commands.session import Session
from circdem.evaluation import MAIN_ALPHA
from circdem.evaluation.verdicts import TOLERATED_FDR
from circdem.execution.settings import Execution, RunOptions
from circdem.inputs.design import DesignOptions
from circdem.store.output_folder import OutputFolder

PER_GROUP, FRESH_DRAWS = 5, 30


def true_scores(draws: list[Experiment], ids: list[str], folder: Path, workers: int | None) -> pd.DataFrame:
    """Return each method's mean FDP and recall over the draws, under the default design of each."""
    planner, matrices, truths = Planner(Execution()), {}, {}
    methods = planner.admit(planner.catalogue.select(ids), ids)
    for draw in draws:
        experiment = load_experiment(Inputs(draw.counts, draw.samples), DesignOptions(reference="A"))
        matrix, model = experiment.matrix(), experiment.design.model(experiment.design.hypotheses[0])
        for job in (planner.job(method, matrix, model, False) for method in methods):
            matrices[job], truths[job] = matrix, draw.truth["is_de"]
    session = Session(OutputFolder(folder, "analyse"), [], planner, RunOptions(workers, quiet=True))
    rows = []
    for job, outcome in session.run("New draws", matrices).items():
        called, changed = outcome.table["padj"] <= MAIN_ALPHA, truths[job]
        rows.append((job.method.id, (called & ~changed).sum() / max(called.sum(), 1), called[changed].mean()))
    runs = pd.DataFrame(rows, columns=["method", "fdp", "recall"]).groupby("method")
    return runs.agg(
        true_fdr=("fdp", "mean"),
        true_fdr_se=("fdp", "sem"),
        true_recall=("recall", "mean"),
        true_recall_se=("recall", "sem"),
    )


def check(name: str, source: pd.DataFrame, arguments: argparse.Namespace) -> bool:
    rng, ids = np.random.default_rng([arguments.seed, EXPERIMENTS.index(name)]), arguments.methods.split(",")
    pilot, *fresh = (draw_experiment(source, name, PER_GROUP, rng) for _ in range(1 + FRESH_DRAWS))
    options = {"methods": ids, "reference": "A", "workers": arguments.workers, "quiet": True}
    advice = circdem.advise(pilot.counts, pilot.samples, outdir=arguments.folder / name, **options)
    truth = true_scores(fresh, ids, arguments.folder / "new draws", arguments.workers)
    finalists = pd.DataFrame(advice.evidence["finalists"])
    shown = ["method", "verdict", "simulator", "scenario_verdict", "replicates", "fdr", "fdr_high", "recall"]
    print(f"\n== {name}: {advice.method or advice.evidence['conclusion']}")
    print(finalists[shown].join(truth, on="method").to_string(index=False, float_format="{:.3f}".format))
    if advice.method:
        met = truth.at[advice.method, "true_fdr"] <= TOLERATED_FDR
    else:
        met = (truth["true_fdr"] > MAIN_ALPHA).all()
    print("met" if met else "MISSED", flush=True)
    return bool(met)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--source", default="ms_leukocyte")
    parser.add_argument("--experiments", nargs="+", choices=EXPERIMENTS, default=EXPERIMENTS)
    parser.add_argument("--methods", default="circdem-eb,edger4-qlf,voom-dt")
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    arguments.folder = arguments.folder.resolve()
    source = read_source(arguments.source)
    met = [check(name, source, arguments) for name in arguments.experiments]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
