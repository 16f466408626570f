"""Scores of methods against the truth of a simulation; docs/reference/scores.md defines each one."""

from collections.abc import Mapping

import pandas as pd

from circdem.core.outcome import Outcome
from circdem.core.study import Kind, Simulation
from circdem.evaluation.histograms import histogram_table
from circdem.evaluation.metrics import ALPHAS, MAIN_ALPHA, benjamini_hochberg, is_significant, runs_table
from circdem.evaluation.recall import pool_recall, recall_by_change_table, recall_table
from circdem.evaluation.results import Results
from circdem.evaluation.signal_to_noise import signal_to_noise_table
from circdem.evaluation.similarity import pairs_table
from circdem.evaluation.summary import summarise

__all__ = [
    "ALPHAS",
    "MAIN_ALPHA",
    "SCORER_VERSION",
    "benjamini_hochberg",
    "is_significant",
    "pool_recall",
    "score_matrix",
    "score_runs",
    "summarise",
]

# Stored scores are keyed by this number: raise it whenever a definition or a column changes.
SCORER_VERSION = 2


def _basic_tables(results: Results) -> dict[str, pd.DataFrame]:
    return {
        "runs": runs_table(results),
        "recall": recall_table(results),
        "recall_by_change": recall_by_change_table(results),
    }


def score_runs(
    simulation: Simulation, kind: Kind, outcomes: Mapping[str, Outcome]
) -> dict[str, pd.DataFrame]:
    """Return ``runs``, ``recall`` and ``recall_by_change`` of `score_matrix`, without the costlier tables."""
    return _basic_tables(Results.collect(simulation, kind, outcomes))


def score_matrix(
    simulation: Simulation, kind: Kind, outcomes: Mapping[str, Outcome]
) -> dict[str, pd.DataFrame]:
    """Reduce every method's per-feature results on one matrix to six small tables.

    A table may have no rows, but its columns and their types are always the same.
    """
    results = Results.collect(simulation, kind, outcomes)
    return _basic_tables(results) | {
        "histograms": histogram_table(results),
        "signal_to_noise": signal_to_noise_table(results),
        "pairs": pairs_table(results),
    }
