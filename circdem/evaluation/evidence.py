"""What a few replicates with few calls say about a method's FDR and recall."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import betainc, betaincinv

from circdem.evaluation import MAIN_ALPHA
from circdem.evaluation.summary import FAILURES
from circdem.evaluation.verdicts import MIN_TRUE_CALLS, not_clearly_behind

# The calls of one replicate share its samples, so they never count as more independent ones than this.
MOST_CALLS_PER_REPLICATE = 100
MAX_FAILED_SHARE = 0.05
# No number of replicates can show that an FDR of exactly alpha is at most alpha, so there is some slack.
HIGHEST_ESTIMATE = 1.1 * MAIN_ALPHA
# Recalls this close, as a share of the higher one, are a tie however many replicates tell them apart.
NEGLIGIBLE_LEAD = 0.05


def recall_per_run(runs: pd.DataFrame) -> pd.Series:
    """A failed run finds nothing."""
    return runs["tpr"].mask(runs["status"].isin(FAILURES), 0.0)


def paired_recalls(runs: pd.DataFrame, methods: Sequence[str]) -> pd.DataFrame:
    """A column per method, and a row per replicate that all of them ran on: the mean over simulators."""
    own = runs.assign(recall=recall_per_run(runs).fillna(0))[runs["method"].isin(methods)]
    wide = own.pivot(index="replicate", columns=["method", "simulator"], values="recall").dropna()
    return wide.T.groupby("method").mean().T[list(methods)]


def level_with(recalls: pd.DataFrame, leader: str) -> set[str]:
    """The methods of `paired_recalls` that are behind the leader by nothing that is both clear and large."""
    means = recalls.mean()
    close = means.index[means >= (1 - NEGLIGIBLE_LEAD) * means[leader]]
    return {*close, *not_clearly_behind(recalls, leader)}


def weigh(runs: pd.DataFrame) -> pd.DataFrame:
    """A row per method and simulator, from runs on signal matrices at one level.

    ``effective_calls`` is the number of independent calls that would tell as much about the FDR. It comes
    from the numbers of calls, so FDPs that all happen to be 0 give no certainty, and it is lowered where
    the FDPs vary more than independent calls would.
    """
    prepared = runs.assign(
        failed=runs["status"].isin(FAILURES),
        true_calls=runs["calls"] * (1 - runs["fdp"]),
        noise=1 / runs["calls"].where(runs["calls"] > 0) + 1 / MOST_CALLS_PER_REPLICATE,
        recall=recall_per_run(runs),
    )
    table = prepared.groupby(["method", "simulator"], sort=False).agg(
        replicates=("fdp", "count"),
        failed=("failed", "sum"),
        calls=("calls", "mean"),
        true_calls=("true_calls", "mean"),
        fdr=("fdp", "mean"),
        recall=("recall", "mean"),
        recall_se=("recall", "sem"),
        variance=("fdp", "var"),
        noise=("noise", "sum"),
        with_calls=("noise", "count"),
    )
    variance, noise, with_calls = table.pop("variance"), table.pop("noise"), table.pop("with_calls")
    # Replicates without a call might have had a single false one. Together they stand for one such.
    any_empty = with_calls < table["replicates"]
    if_independent = (with_calls + any_empty) / (noise + any_empty)
    as_observed = table["fdr"] * (1 - table["fdr"]) / variance.where(variance > 0)
    return table.assign(effective_calls=table["replicates"] * np.fmin(if_independent, as_observed))


def _jeffreys(evidence: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    false = evidence["fdr"] * evidence["effective_calls"]
    return false + 0.5, evidence["effective_calls"] - false + 0.5


def fdr_quantile(evidence: pd.DataFrame, level: float) -> pd.Series:
    """A one-sided Jeffreys bound for each row of `weigh`."""
    return betaincinv(*_jeffreys(evidence), level)


def chance_fdr_is_within(evidence: pd.DataFrame, limit: float) -> pd.Series:
    """Per method, under every simulator at once; 0 for a method without results."""
    return betainc(*_jeffreys(evidence), limit).fillna(0).groupby("method", sort=False).prod()


def per_method(evidence: pd.DataFrame) -> pd.DataFrame:
    """The simulators weigh equally."""
    groups = evidence.groupby("method", sort=False)
    totals, means = groups[["replicates", "failed"]].sum(), groups[["recall", "true_calls"]].mean()
    return means.fillna(0).assign(
        unreliable=totals["failed"] > MAX_FAILED_SHARE * totals.sum(axis=1),
        finds_enough=means["true_calls"] >= MIN_TRUE_CALLS,
    )
