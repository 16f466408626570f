"""Small simulations and outcomes for testing the scores and the report."""

from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd

from circdem.core.outcome import Outcome, Status
from circdem.core.study import Simulation
from circdem.evaluation import score_matrix

FAILED = Outcome(Status.ERROR, message="boom", cpu_seconds=9)
NOT_APPLICABLE = Outcome(Status.NOT_APPLICABLE, message="needs library sizes")


def feature_ids(count):
    return pd.Index([f"f{number}" for number in range(count)], name="feature_id")


def simulation(is_de, counts=None, log2fc=None, change=None):
    is_de = np.asarray(is_de, dtype=bool)
    features = feature_ids(len(is_de))
    if counts is None:
        counts = np.random.default_rng(0).poisson(5, (len(is_de), 4))
    counts = pd.DataFrame(counts, index=features)
    samples = pd.DataFrame({"condition": np.resize(["A", "B"], counts.shape[1])}, index=counts.columns)
    truth = pd.DataFrame(
        {"is_de": is_de, "log2fc": 2.0 * is_de if log2fc is None else log2fc}, index=features
    )
    return Simulation(counts, samples, truth if change is None else truth.assign(change=change))


def outcome(p, q=None, cpu_seconds=1.0):
    columns = {"pvalue": p, "padj": p if q is None else q, "log2fc": np.nan}
    return Outcome(Status.OK, pd.DataFrame(columns, index=feature_ids(len(p)), dtype=float), cpu_seconds)


def with_calls(true, false, changed=20, features=60):
    """An outcome that calls this many of the first `changed` features, and of the others."""
    q = np.linspace(0.5, 1, features)
    q[:true] = q[changed : changed + false] = 0.001
    return outcome(q)


def score_grid(replicates, simulators=("thinning",), sizes=("5",), source="lung", change=None):
    """Concatenated score tables. `replicates` is a list of outcomes by method, or one such per simulator.

    Each is scored as a signal matrix whose first 20 of 60 features changed, and as a no-signal matrix.
    """
    tables = defaultdict(list)
    for simulator, size, kind in product(simulators, sizes, ("signal", "no_signal")):
        matrix = simulation(
            np.arange(60) < (20 if kind == "signal" else 0), change=change if kind == "signal" else None
        )
        of_simulator = replicates[simulator] if isinstance(replicates, dict) else replicates
        for number, outcomes in enumerate(of_simulator):
            place = {"source": source, "simulator": simulator, "samples_per_group": size, "kind": kind}
            for name, table in score_matrix(matrix, kind, outcomes).items():
                tables[name].append(table.assign(**place, replicate=number))
    return {name: pd.concat(parts, ignore_index=True) for name, parts in tables.items()}
