"""circdem-eb against three rivals in the six experiments, on studies that it was not developed on.

Run ``python -m benchmarks.circdem_eb_evaluation OUTDIR``. It needs a
container engine, resumes where it stopped, and writes OUTDIR/evaluation.md.
"""

import zlib
from collections.abc import Sequence
from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.circdem_eb_trials import (
    LEVEL,
    Trial,
    additive_input,
    entries,
    markdown,
    parser_of,
    run_trials,
    summarise,
)
from benchmarks.experiments import EXPERIMENTS, draw_experiment, read_source, samples_needed
from containers.contract import MatrixInput

METHOD, BASELINE = "circdem-eb", "deseq2-wat"
RIVAL_DRAWS = {"voom-dt": 10, "edger4-qlf": 10, BASELINE: 3}
HELD_OUT = ("covid_blood", "exosome_hcc")
SIZES = (3, 5, 10)
SCENARIO = ["source", "experiment", "size"]
source_of = cache(read_source)


def draw(
    source: str, experiment: str, size: int, signal: int, number: int
) -> tuple[MatrixInput, pd.DataFrame]:
    rng = np.random.default_rng([zlib.crc32(f"{source}/{experiment}".encode()), size, signal, number])
    drawn = draw_experiment(source_of(source), experiment, size, rng, bool(signal))
    return additive_input(drawn.counts, drawn.samples), drawn.truth


def plan(sources: Sequence[str], draws: int, signal: bool = True) -> list[Trial]:
    """Return the trials that the sources' samples allow. Without signal, one-sided is the same as plain."""
    experiments = [name for name in EXPERIMENTS if signal or name != "one-sided"]
    labels = (
        {"source": source, "experiment": experiment, "size": size, "signal": int(signal), "number": number}
        for number, source, experiment, size in product(range(draws), sources, experiments, SIZES)
        if samples_needed(experiment, size) <= source_of(source).shape[1]
    )
    return [Trial(label, partial(draw, **label)) for label in labels]


def verdict(holds: bool, text: str) -> str:
    return f"- **{'Met' if holds else 'Missed'}.** {text}"


def error_verdicts(own: pd.DataFrame, no_signal: pd.DataFrame) -> list[str]:
    over = own.index[own["fdr"] > LEVEL + 3 * own["se"]].tolist()
    error, coverage = (own["se"] ** 2).sum() ** 0.5 / len(own), own["covered"].sum() / own["found"].sum()
    calling = no_signal["calls"] > 0
    limit = LEVEL + 2 * (LEVEL * (1 - LEVEL) / len(calling)) ** 0.5
    return [
        verdict(
            own["fdr"].mean() <= 0.055, f"Mean FDR {own['fdr'].mean():.4f} ± {error:.4f} (at most 0.055)"
        ),
        verdict(not over, f"Scenarios more than 3 standard errors above {LEVEL}: {over or 'none'}"),
        verdict(
            calling.mean() <= limit,
            f"Without signal, calls in {calling.sum()} of {len(calling)} (5% plus two standard errors is "
            f"{limit:.1%}); by size {calling.groupby(no_signal['size']).mean().round(3).to_dict()}, by "
            f"experiment {calling.groupby(no_signal['experiment']).mean().round(3).to_dict()}",
        ),
        verdict(coverage >= 0.9, f"Intervals cover {coverage:.1%} of {own['found'].sum()} true calls (90%)"),
    ]


def recall_verdicts(rivals: pd.DataFrame) -> list[str]:
    """`rivals` has a row per rival and scenario, with `own_recall` on that rival's draws."""
    holding = rivals[rivals["fdr"] <= LEVEL]
    leads = (holding["own_recall"] >= holding["recall"]).groupby(SCENARIO).all()
    own, baseline = rivals.loc[BASELINE, ["own_recall", "recall"]].mean()
    return [
        verdict(
            leads.mean() >= 0.85,
            f"Recall at least that of every rival with an FDR of at most {LEVEL} in {leads.sum()} of the "
            f"{len(leads)} scenarios that have one (85%); behind in {leads.index[~leads].tolist()}",
        ),
        verdict(
            own >= 1.5 * baseline, f"Mean recall {own:.4f}, {own / baseline:.2f} times {BASELINE}'s (1.5)"
        ),
    ]


def report(runs: pd.DataFrame, no_signal: pd.DataFrame, rival_runs: pd.DataFrame) -> str:
    own, keys = summarise(runs, SCENARIO), [*SCENARIO, "number"]
    paired = rival_runs.join(runs.set_index(keys)["recall"].rename("own_recall"), on=keys)
    rivals = summarise(paired, ["method", *SCENARIO])
    rivals["own_recall"] = paired.groupby(["method", *SCENARIO])["own_recall"].mean()
    table = pd.DataFrame({METHOD: entries(own)} | {name: entries(rivals.loc[name]) for name in RIVAL_DRAWS})
    means = rivals.groupby("method")[["draws", "fdr", "recall", "own_recall", "failed"]].mean().round(4)
    verdicts = "\n".join([*error_verdicts(own, no_signal), *recall_verdicts(rivals)])
    return "\n\n".join([verdicts, markdown(table.reset_index()), markdown(means.reset_index())]) + "\n"


def main() -> None:
    parser = parser_of(__doc__, HELD_OUT, draws=30)
    parser.add_argument("--no-signal-draws", type=int, default=30)
    options = parser.parse_args()
    sources, outdir = options.sources, options.outdir
    text = report(
        run_trials(METHOD, plan(sources, options.draws), outdir),
        run_trials(METHOD, plan(sources, options.no_signal_draws, signal=False), outdir),
        pd.concat(
            run_trials(rival, plan(sources, min(draws, options.draws)), outdir)
            for rival, draws in RIVAL_DRAWS.items()
        ),
    )
    (outdir / "evaluation.md").write_text(text)
    print(text)


if __name__ == "__main__":
    main()
