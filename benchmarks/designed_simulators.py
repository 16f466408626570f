"""What the simulators predict from a pilot, beside what is true.

Run ``python benchmarks/designed_simulators.py PART``, with one of these parts:

experiments SOURCE   FDR and recall of edger4-qlf in the six experiments of experiments.py, at 5 per group
power SOURCE         The same for 10 per group, predicted by negbin from pilots of 5
null-check           Calls on real labels and on simulations without signal, for four studies
cost                 CPU time and memory at the largest size that circdem takes

All but the last need a container engine, and the studies in ../shared.
"""

import resource
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from experiments import DATA, EXPERIMENTS, Experiment, draw_experiment, read_source

from circdem.core.design import FeatureFilter, Pilot
from circdem.core.limits import Limits
from circdem.core.model import Model
from circdem.core.study import Simulation
from circdem.methods.catalogue import load_catalogue
from circdem.methods.recipes import recipe_of
from circdem.simulators import DESIGNED_SIMULATORS, SimulationSettings
from containers import find_launcher
from containers.batch import Request, run_batch
from containers.contract import MatrixInput, with_model

LEVEL, PER_GROUP = 0.05, 5
FRESH_DRAWS, PILOTS = 30, 3
DRAWS_PER_PILOT = {"thinning": 8, "negbin": 4}
CASES = DATA.parent / "cases" / "defaults"
Matrix = Experiment | Simulation | Pilot


def model_of(samples: pd.DataFrame) -> Model:
    return Model(tuple((name,) for name in reversed(samples.columns)))


def pilot_of(counts: pd.DataFrame, samples: pd.DataFrame, min_samples: int = 3) -> Pilot:
    samples, rule = samples.rename(columns={"batch": "covariate_1"}), FeatureFilter(min_samples)
    return Pilot(counts[rule.keep(counts)], samples, model_of(samples), rule)


def calls_of(method_id: str, matrices: Sequence[Matrix]) -> list[pd.Series]:
    """Return which features the method calls in each matrix, fitting all columns of its sample table."""
    catalogue, launcher = load_catalogue(), find_launcher()
    method = catalogue[method_id]
    recipe = recipe_of(catalogue.tool_of(method))
    launcher.provide(recipe)

    def load(matrix: Matrix) -> MatrixInput:
        samples = matrix.samples.rename(columns={"batch": "covariate_1"})
        plain = MatrixInput(matrix.counts, samples)
        return with_model(plain, model_of(samples)) if "contrasts" in method.supports else plain

    requests = [Request(method, str(n), partial(load, matrix), 1) for n, matrix in enumerate(matrices)]
    calls = {}
    with tempfile.TemporaryDirectory() as scratch:
        for request, outcome in run_batch(launcher, recipe, requests, Limits(), Path(scratch)):
            if outcome.table is None:
                sys.exit(f"{method_id} failed: {outcome.message}")
            calls[request] = outcome.table["padj"] <= LEVEL
    return [calls[request] for request in requests]


def scores_of(matrices: Sequence[Experiment | Simulation]) -> pd.DataFrame:
    rows = []
    for matrix, called in zip(matrices, calls_of("edger4-qlf", matrices), strict=True):
        changed = matrix.truth["is_de"]
        rows.append(
            {"fdr": (called & ~changed).sum() / max(1, called.sum()), "recall": called[changed].mean()}
        )
    return pd.DataFrame(rows)


def truth(source: pd.DataFrame, experiment: str, per_group: int) -> str:
    rng = np.random.default_rng(1)
    scores = scores_of([draw_experiment(source, experiment, per_group, rng) for _ in range(FRESH_DRAWS)])
    return f"{scores['fdr'].mean():.3f} ± {scores['fdr'].sem():.3f} / {scores['recall'].mean():.2f}"


def predicted(source: pd.DataFrame, experiment: str, name: str, per_group: int | None = None) -> str:
    """Return the FDR from each pilot, then the recall over all."""
    one_sided = experiment == "one-sided"
    settings = SimulationSettings(changed_share=0.3, upward_share=0) if one_sided else SimulationSettings()
    simulations = []
    for number in range(PILOTS):
        rng = np.random.default_rng([2, number])
        drawn = draw_experiment(source, experiment, PER_GROUP, rng)
        simulator = DESIGNED_SIMULATORS[name](pilot_of(drawn.counts, drawn.samples), settings)
        simulations += [simulator.draw("signal", rng, per_group) for _ in range(DRAWS_PER_PILOT[name])]
    scores = scores_of(simulations)
    fdrs = scores["fdr"].groupby(scores.index // DRAWS_PER_PILOT[name]).mean()
    return f"{', '.join(f'{fdr:.3f}' for fdr in fdrs)} / {scores['recall'].mean():.2f}"


def experiments(source_name: str) -> Iterator[list[str]]:
    source = read_source(source_name)
    yield ["Experiment", "True", *DESIGNED_SIMULATORS]
    for experiment in EXPERIMENTS:
        predictions = (predicted(source, experiment, name) for name in DESIGNED_SIMULATORS)
        yield [experiment, truth(source, experiment, PER_GROUP), *predictions]


def power(source_name: str) -> Iterator[list[str]]:
    source, larger = read_source(source_name), 2 * PER_GROUP
    yield ["Experiment", "True", "negbin"]
    for experiment in ("plain", "paired"):
        yield [experiment, truth(source, experiment, larger), predicted(source, experiment, "negbin", larger)]


def read_pilot(counts: Path, covariates: dict[str, str], min_samples: int = 3) -> Pilot:
    sheet = pd.read_csv(counts.with_name("samples.csv"), index_col="sample_id")
    samples = pd.DataFrame(
        {"condition": np.array(["A", "B"])[pd.factorize(sheet["condition"])[0]]}, sheet.index
    )
    for column, name in covariates.items():
        samples[name] = [f"L{code + 1}" for code in pd.factorize(sheet[column])[0]]
    return pilot_of(pd.read_csv(counts, index_col=0)[sheet.index], samples, min_samples)


def null_check() -> Iterator[list[str]]:
    yield ["Study", "Method", "Real calls", *DESIGNED_SIMULATORS]
    for method, counts, covariates, min_samples in (
        ("edger-dt", CASES / "depth-5x" / "counts.csv", {}, 3),
        ("voom-dt", CASES / "two-v-two-filter" / "counts.csv", {}, 2),
        ("voom-dt", CASES / "subject-column-ignored" / "counts.csv", {"patient": "subject"}, 3),
        ("edger-qft", DATA / "ms_leukocyte" / "counts.csv.gz", {"sex": "covariate_1"}, 3),
    ):
        pilot, rng = read_pilot(counts, covariates, min_samples), np.random.default_rng(1)
        simulators = [simulator(pilot, SimulationSettings()) for simulator in DESIGNED_SIMULATORS.values()]
        simulations = [simulator.draw("no_signal", rng) for simulator in simulators for _ in range(3)]
        real, *null = (str(called.sum()) for called in calls_of(method, [pilot, *simulations]))
        yield [counts.parent.name, method, real, ", ".join(null[:3]), ", ".join(null[3:])]


def cost() -> Iterator[list[str]]:
    yield ["Features by samples", "Simulator", "Fit", "Simulation", "Peak memory so far"]
    for features, pairs in ((4_000, 5), (20_000, 50), (200_000, 50)):
        rng = np.random.default_rng(1)
        counts = rng.negative_binomial(
            3, 3 / (3 + rng.lognormal(1, 1.3, (features, 1))), (features, 2 * pairs)
        )
        counts[counts == 1] = 0
        subjects = [f"L{number + 1}" for number in range(pairs)]
        samples = pd.DataFrame({"condition": np.repeat(["A", "B"], pairs), "subject": subjects * 2})
        pilot = pilot_of(pd.DataFrame(counts, copy=False), samples, min_samples=0)
        del counts
        for name, simulator_type in DESIGNED_SIMULATORS.items():
            if features == 4_000:  # Loads whatever is imported late.
                simulator_type(pilot, SimulationSettings())
            start = time.process_time()
            simulator = simulator_type(pilot, SimulationSettings())
            fitted = time.process_time()
            simulator.draw("no_signal", rng)
            seconds = (f"{span:.2f} s" for span in (fitted - start, time.process_time() - fitted))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            yield [f"{features:,} by {2 * pairs}", name, *seconds, f"{peak:.0f} MB"]


if __name__ == "__main__":
    parts = {"experiments": experiments, "power": power, "null-check": null_check, "cost": cost}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    for row in parts[sys.argv[1]](*sys.argv[2:]):
        print("|", " | ".join(row), "|", flush=True)
