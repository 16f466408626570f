"""Small simulations and outcomes for testing the scores and the report."""

import numpy as np
import pandas as pd

from circdem.outcome import Outcome, Status
from circdem.study import Simulation

FAILED = Outcome(Status.ERROR, message="boom", cpu_seconds=9)
NOT_APPLICABLE = Outcome(Status.NOT_APPLICABLE, message="needs library sizes")


def feature_ids(count):
    return pd.Index([f"f{number}" for number in range(count)], name="feature_id")


def simulation(is_de, counts=None, log2fc=None):
    is_de = np.asarray(is_de, dtype=bool)
    features = feature_ids(len(is_de))
    if counts is None:
        counts = np.random.default_rng(0).poisson(5, (len(is_de), 4))
    counts = pd.DataFrame(counts, index=features)
    samples = pd.DataFrame({"condition": np.resize(["A", "B"], counts.shape[1])}, index=counts.columns)
    truth = pd.DataFrame(
        {"is_de": is_de, "log2fc": 2.0 * is_de if log2fc is None else log2fc}, index=features
    )
    return Simulation(counts, samples, truth)


def outcome(p, q=None, cpu_seconds=1.0):
    columns = {"pvalue": p, "padj": p if q is None else q, "log2fc": np.nan}
    return Outcome(Status.OK, pd.DataFrame(columns, index=feature_ids(len(p)), dtype=float), cpu_seconds)
