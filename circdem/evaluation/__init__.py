"""Scores of methods against the truth of a simulation; docs/reference/scores.md defines each one."""

from collections.abc import Mapping

import pandas as pd

from circdem.core.outcome import Outcome
from circdem.core.study import Kind, Simulation
from circdem.evaluation.histograms import histogram_table
from circdem.evaluation.metrics import ALPHAS, MAIN_ALPHA, benjamini_hochberg, runs_table
from circdem.evaluation.recall import pool_recall, recall_table
from circdem.evaluation.results import Results
from circdem.evaluation.signal_to_noise import signal_to_noise_table
from circdem.evaluation.similarity import pairs_table
from circdem.evaluation.summary import summarise

__all__ = [
    "ALPHAS",
    "MAIN_ALPHA",
    "SCORER_VERSION",
    "benjamini_hochberg",
    "pool_recall",
    "score_matrix",
    "score_runs",
    "summarise",
]

# Stored scores are keyed by this number: raise it whenever a definition or a column changes.
SCORER_VERSION = 1


def score_runs(
    simulation: Simulation, kind: Kind, outcomes: Mapping[str, Outcome]
) -> dict[str, pd.DataFrame]:
    """The tables ``runs`` and ``recall`` of `score_matrix`, without the costlier diagnostics."""
    results = Results.collect(simulation, kind, outcomes)
    return {"runs": runs_table(results), "recall": recall_table(results)}


def score_matrix(
    simulation: Simulation, kind: Kind, outcomes: Mapping[str, Outcome]
) -> dict[str, pd.DataFrame]:
    """Reduce every method's per-feature results on one matrix to five small tables.

    A table may have no rows, but its columns and their types are always the same.
    """
    results = Results.collect(simulation, kind, outcomes)
    return {
        "runs": runs_table(results),
        "recall": recall_table(results),
        "histograms": histogram_table(results),
        "signal_to_noise": signal_to_noise_table(results),
        "pairs": pairs_table(results),
    }
