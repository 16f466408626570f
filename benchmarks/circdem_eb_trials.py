"""Running methods on drawn experiments and scoring them. Scores are kept on disk, so a run resumes."""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import pandas as pd

from circdem.core.keys import key_of
from circdem.core.limits import Limits
from circdem.core.model import Model
from circdem.core.outcome import Outcome, Status
from circdem.methods.catalogue import load_catalogue
from circdem.methods.recipes import recipe_of
from circdem_eb.method import differential_expression
from containers import find_launcher
from containers.batch import Request, run_batch
from containers.contract import MatrixInput

LEVEL = 0.05
OWN_TOOL = "circdem-eb"
TALLIES = ["calls", "found", "covered", "traps", "trapped", "failed"]
catalogue = cache(load_catalogue)


@dataclass(frozen=True, eq=False)
class Trial:
    """One matrix. `labels` name it, and `draw` returns its input and its truth (is_de, log2fc, is_trap)."""

    labels: dict[str, str | int]
    draw: Callable[[], tuple[MatrixInput, pd.DataFrame]]


def additive_input(counts: pd.DataFrame, samples: pd.DataFrame, **layers: pd.DataFrame) -> MatrixInput:
    """Return the input that tests B against A, adjusted for every other column of `samples`."""
    samples = samples.rename(columns={"batch": "covariate_1"})
    model = Model(tuple((name,) for name in samples))
    return MatrixInput(counts, samples, None, model.matrix(samples), model.contrast(samples), layers)


def score(table: pd.DataFrame, truth: pd.DataFrame) -> dict[str, float]:
    """Return the numbers of calls, true calls, changed features, covering intervals and trap features."""
    table = table.set_axis(truth.index)
    called, trap = table["padj"] <= LEVEL, truth.get("is_trap", pd.Series(False, truth.index))
    found = called & truth["is_de"]
    tallies = {"calls": called, "found": found, "changed": truth["is_de"], "traps": trap}
    tallies["trapped"] = called & trap
    if "log2fc_low" in table:
        tallies["covered"] = found & truth["log2fc"].between(table["log2fc_low"], table["log2fc_high"])
    return {name: int(flags.sum()) for name, flags in tallies.items()}


def run_trials(method_id: str, trials: Sequence[Trial], outdir: Path) -> pd.DataFrame:
    """Return a row of scores per trial. Our own methods run in this process, and others in their image."""
    tool = catalogue().tool_of(catalogue()[method_id])
    is_own = tool.name == OWN_TOOL
    folder = outdir / (f"{method_id}-{recipe_of(tool).key}" if is_own else method_id)
    folder.mkdir(parents=True, exist_ok=True)
    paths = {trial: folder / f"{key_of(trial.labels)}.json" for trial in trials}
    if pending := [trial for trial in trials if not paths[trial].exists()]:
        for trial, scores in _in_process(pending) if is_own else _in_container(method_id, pending):
            paths[trial].write_text(json.dumps(trial.labels | scores))
    runs = pd.DataFrame([json.loads(path.read_text()) for path in paths.values()])
    return runs.assign(
        method=method_id,
        fdp=1 - (runs["found"] / runs["calls"]).where(runs["calls"] > 0, 1),
        recall=runs["found"] / runs["changed"],
    )


def _in_process(trials: Sequence[Trial]) -> Iterator[tuple[Trial, dict[str, float]]]:
    for trial in trials:
        given, truth = trial.draw()
        started = time.process_time()
        table = differential_expression(
            given.counts, given.samples, given.design, given.contrast, **given.layers
        )
        yield trial, score(table, truth) | {"cpu_seconds": time.process_time() - started, "failed": False}


def _in_container(method_id: str, trials: Sequence[Trial]) -> Iterator[tuple[Trial, dict[str, float]]]:
    inputs, truths = zip(*(trial.draw() for trial in trials), strict=True)
    for number, outcome in run_in_container(method_id, inputs):
        truth, failed = truths[number], outcome.status != Status.OK
        table = pd.DataFrame({"padj": 1.0}, truth.index) if failed else outcome.table
        yield trials[number], score(table, truth) | {"cpu_seconds": outcome.cpu_seconds, "failed": failed}


def run_in_container(method_id: str, inputs: Sequence[MatrixInput]) -> Iterator[tuple[int, Outcome]]:
    """Yield each input's position and outcome."""
    method = catalogue()[method_id]
    launcher, recipe = find_launcher(), recipe_of(catalogue().tool_of(method))
    launcher.provide(recipe)
    if "contrasts" not in method.supports:
        inputs = [replace(given, design=None, contrast=None) for given in inputs]
    requests = [Request(method, str(n), lambda n=n: inputs[n], 1) for n in range(len(inputs))]
    with tempfile.TemporaryDirectory() as scratch:
        for request, outcome in run_batch(launcher, recipe, requests, Limits(), Path(scratch)):
            yield requests.index(request), outcome


def summarise(runs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Return per scenario the mean FDP with its standard error, the mean recall, and the summed tallies."""
    groups = runs.groupby(by, sort=False)
    means = groups.agg(
        draws=("fdp", "size"), fdr=("fdp", "mean"), se=("fdp", "sem"), recall=("recall", "mean")
    )
    return means.join(groups[runs.columns.intersection(TALLIES)].sum())


def markdown(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def entries(summary: pd.DataFrame) -> pd.Series:
    """Return ``FDR ± standard error / recall`` for each row of a summary."""
    return summary.apply(lambda row: f"{row['fdr']:.3f} ± {row['se']:.3f} / {row['recall']:.3f}", axis=1)


def parser_of(description: str, sources: Sequence[str], draws: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("outdir", type=Path)
    parser.add_argument("--sources", nargs="+", default=sources, help="folders in ../shared/data")
    parser.add_argument("--draws", type=int, default=draws, help="per scenario")
    return parser
