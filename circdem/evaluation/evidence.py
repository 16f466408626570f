"""What a method's runs on simulations with signal say about its FDR and recall."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from circdem.evaluation.summary import FAILURES

# The calls of one simulation share its samples, so they never count as more independent ones than this.
MAX_CALLS_PER_SIMULATION = 100
# No number of simulations can show that an FDR of exactly alpha is at most alpha, so "holds" has a margin.
TOLERATED_EXCESS = 1.5


def recall_per_run(runs: pd.DataFrame) -> pd.Series:
    """Return each run's recall, which is 0 if it failed."""
    return runs["tpr"].mask(runs["status"].isin(FAILURES), 0.0)


def summarise_runs(runs: pd.DataFrame, by: Sequence[str] = ("method", "simulator")) -> pd.DataFrame:
    """Return the evidence: a row per value of `by`, from runs on signal matrices at one level.

    ``fdr`` is the mean false discovery proportion (FDP) of the ``replicates`` runs that gave a result.

    ``effective_calls`` is the number of independent calls that would tell as much about the FDR. A run with
    ``c`` calls is worth ``1 / (1/c + 1/100)``, and ``n`` runs ``n`` times the harmonic mean of these. That is
    lowered to ``n * fdr * (1 - fdr) / var(FDP)`` where the FDPs vary more than independent calls would.
    """
    prepared = runs.assign(
        failed=runs["status"].isin(FAILURES),
        true_calls=(runs["calls"] * (1 - runs["fdp"])).round(6),
        inverse_calls=1 / runs["calls"].where(runs["calls"] > 0) + 1 / MAX_CALLS_PER_SIMULATION,
        recall=recall_per_run(runs),
    )
    table = prepared.groupby(list(by), sort=False).agg(
        replicates=("fdp", "count"),
        failed=("failed", "sum"),
        calls=("calls", "mean"),
        true_calls=("true_calls", "mean"),
        fdr=("fdp", "mean"),
        recall=("recall", "mean"),
        recall_se=("recall", "sem"),
        variance=("fdp", "var"),
        inverse_calls=("inverse_calls", "sum"),
        with_calls=("inverse_calls", "count"),
    )
    variance, inverse_calls, with_calls = map(table.pop, ("variance", "inverse_calls", "with_calls"))
    # Runs without a call might have had a single false one. Together they stand for one such.
    any_empty = with_calls < table["replicates"]
    if_independent = (with_calls + any_empty) / (inverse_calls + any_empty)
    as_observed = table["fdr"] * (1 - table["fdr"]) / variance.where(variance > 0)
    return table.assign(effective_calls=table["replicates"] * np.fmin(if_independent, as_observed))


def jeffreys_bounds(evidence: pd.DataFrame, risk: float) -> tuple[pd.Series, pd.Series]:
    """Return a lower and an upper bound on the FDR for each row of `summarise_runs`, for a single look.

    They are the quantiles `risk` and ``1 - risk`` of ``Beta(f * n + 1/2, (1 - f) * n + 1/2)``, for the
    estimate ``f`` and ``n`` effective calls.
    """
    false = evidence["fdr"] * evidence["effective_calls"]
    shape = false + 0.5, evidence["effective_calls"] - false + 0.5
    return betaincinv(*shape, risk), betaincinv(*shape, 1 - risk)


def sequential_bounds(evidence: pd.DataFrame, risk: float) -> tuple[pd.Series, pd.Series]:
    """Return a lower and an upper bound on the FDR that hold at all looks at once: a confidence sequence.

    Against an FDR of ``p``, one with ``k`` times its odds has the likelihood ratio
    ``k ** (f * n) / (1 - p + p * k) ** n``. If ``p`` is true, the chance that this ever reaches ``1 / risk``
    is at most `risk` (Ville's inequality). Solved for ``p``, the bound is
    ``(k ** f * risk ** (1 / n) - 1) / (k - 1)``, with ``k = 3/2`` for the lower and ``2/3`` for the upper.
    """
    low, high = (
        ((odds ** evidence["fdr"] * risk ** (1 / evidence["effective_calls"]) - 1) / (odds - 1)).clip(0, 1)
        for odds in (TOLERATED_EXCESS, 1 / TOLERATED_EXCESS)
    )
    return low, high
