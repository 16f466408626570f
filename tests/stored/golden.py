"""The keys, seeds and matrices that release 0.1.0 made from the bundled example."""

import hashlib
import json
from functools import cache
from pathlib import Path

from circdem.simulators.scenario import Scenario
from tests.support.scoring import plan_of

FOLDER = Path(__file__).parent


def digest(table):
    return hashlib.sha256(table.to_csv(float_format="%.9g", lineterminator="\n").encode()).hexdigest()[:16]


def fingerprints(simulator):
    """Per matrix of `golden.yaml`: its key, its job's key and seed, and a hash of each of its tables."""
    trials = [t for t in plan_of(FOLDER / "golden.yaml").trials if t.matrix.scenario.simulator == simulator]
    fitted, found = cache(Scenario.fit), {}
    for trial in trials:
        matrix, (job,) = trial.matrix, trial.jobs
        draw = fitted(matrix.scenario)
        simulation = draw(matrix.kind, matrix.rng("counts"))
        tables = {name: digest(getattr(simulation, name)) for name in ("counts", "samples", "truth")}
        name = " ".join(map(str, matrix.coordinates.values()))
        found[name] = {"matrix": matrix.key, "job": job.key, "seed": job.seed, **tables}
    return found


def recorded(simulator):
    return json.loads((FOLDER / "golden.json").read_text())[simulator]
