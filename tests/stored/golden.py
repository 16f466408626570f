"""The keys, seeds and matrices that release 0.1.0 made from the bundled example."""

import hashlib
import json
from pathlib import Path

from circdem.commands.benchmark_plan import read_plan
from circdem.simulators import SIMULATORS

FOLDER = Path(__file__).parent


def digest(table):
    return hashlib.sha256(table.to_csv(float_format="%.9g", lineterminator="\n").encode()).hexdigest()[:16]


def fingerprints(simulator):
    """Per matrix of `golden.yaml`: its key, its job's key and seed, and a hash of each of its tables."""
    trials = [t for t in read_plan(FOLDER / "golden.yaml").trials if t.matrix.cell.simulator == simulator]
    cell = trials[0].matrix.cell
    fitted = SIMULATORS[simulator](cell.source.study, cell.settings)
    found = {}
    for trial in trials:
        matrix, (job,) = trial.matrix, trial.jobs
        simulation = fitted.draw(matrix.cell.sizes, matrix.kind, matrix.rng("counts"))
        tables = {name: digest(getattr(simulation, name)) for name in ("counts", "samples", "truth")}
        name = " ".join(map(str, matrix.coordinates.values()))
        found[name] = {"matrix": matrix.key, "job": job.key, "seed": job.seed, **tables}
    return found


def recorded(simulator):
    return json.loads((FOLDER / "golden.json").read_text())[simulator]
