"""Whether each method holds its FDR in a cell of the grid, and whether the best one's lead is real."""

from enum import StrEnum

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from circdem.evaluation.metrics import MAIN_ALPHA
from circdem.evaluation.summary import CELL, FAILURES

# No number of replicates can show that an FDR of exactly alpha is at most alpha, so "holds" has a margin.
TOLERATED_FDR = 1.5 * MAIN_ALPHA
MIN_REPLICATES = 5
# Per matrix, on average. Calling next to nothing holds any FDR and helps nobody.
MIN_TRUE_CALLS = 1
ONE_SIDED_LEVEL = 0.95


class Verdict(StrEnum):
    HOLDS = "holds"
    APPEARS_TO_HOLD = "appears to hold"
    FINDS_TOO_LITTLE = "finds too little"
    DOUBTFUL = "doubtful"
    EXCEEDS = "exceeds"
    FAILS = "fails to run"
    NOT_SCORED = "not scored"


HOLDING = [Verdict.HOLDS, Verdict.APPEARS_TO_HOLD]
_BEST_FIRST = list(Verdict)


def judge(runs: pd.DataFrame) -> pd.DataFrame:
    """A row per cell and method: the FDR and recall at `MAIN_ALPHA` with 90% intervals, and a verdict."""
    signal = runs[(runs["kind"] == "signal") & (runs["alpha"] == MAIN_ALPHA)]
    prepared = signal.assign(
        failed=signal["status"].isin(FAILURES),
        true_calls=(signal["calls"] * (1 - signal["fdp"])).round(),
        # A few FDPs that happen to be 0 have no spread, yet prove little. So the variance is never taken
        # to be less than that of independent calls that are each false with probability alpha.
        least_variance=MAIN_ALPHA * (1 - MAIN_ALPHA) / signal["calls"].clip(lower=1),
    )
    table = prepared.groupby([*CELL, "method"], sort=False).agg(
        replicates=("fdp", "count"),
        failed=("failed", "sum"),
        calls=("calls", "mean"),
        true_calls=("true_calls", "mean"),
        fdr=("fdp", "mean"),
        fdr_variance=("fdp", "var"),
        least_variance=("least_variance", "mean"),
        tpr=("tpr", "mean"),
        tpr_variance=("tpr", "var"),
        tpr_replicates=("tpr", "count"),
    )
    variance = table["fdr_variance"].clip(lower=table["least_variance"])
    for metric, margin in (
        ("fdr", _margin(variance, table["replicates"])),
        ("tpr", _margin(table["tpr_variance"], table["tpr_replicates"])),
    ):
        table[f"{metric}_low"] = (table[metric] - margin).clip(lower=0)
        table[f"{metric}_high"] = (table[metric] + margin).clip(upper=1)
    table["verdict"] = _verdicts(table)
    estimates = [metric + end for metric in ("fdr", "tpr") for end in ("", "_low", "_high")]
    return table[["verdict", *estimates, "calls", "true_calls", "replicates", "failed"]].reset_index()


def _margin(variance: pd.Series, count: pd.Series, level: float = ONE_SIDED_LEVEL) -> pd.Series:
    return stdtrit(count - 1, level) * np.sqrt(variance / count)


def _verdicts(table: pd.DataFrame) -> np.ndarray:
    bounded = (table["fdr_high"] <= TOLERATED_FDR) & (table["replicates"] >= MIN_REPLICATES)
    first_that_applies = {
        Verdict.FAILS: table["failed"] > table["replicates"],
        Verdict.NOT_SCORED: table["replicates"] == 0,
        Verdict.EXCEEDS: table["fdr_low"] > MAIN_ALPHA,
        Verdict.DOUBTFUL: (table["fdr"] > MAIN_ALPHA) & ~bounded,
        Verdict.FINDS_TOO_LITTLE: table["true_calls"] < MIN_TRUE_CALLS,
        Verdict.HOLDS: bounded,
    }
    names = [str(verdict) for verdict in first_that_applies]
    return np.select(list(first_that_applies.values()), names, str(Verdict.APPEARS_TO_HOLD))


def overall_verdict(verdicts: pd.Series) -> Verdict:
    """A method's worst verdict under several simulators.

    Finding too little under one of them breaks no promise, so it only rules out a firm "holds".
    """
    worst = max(map(Verdict, verdicts), key=_BEST_FIRST.index)
    if worst == Verdict.FINDS_TOO_LITTLE and verdicts.isin(HOLDING).any():
        return Verdict.APPEARS_TO_HOLD
    return worst


def not_clearly_behind(recalls: pd.DataFrame, leader: str) -> list[str]:
    """The methods whose recall cannot be told from the leader's, by a paired t-test at 5%.

    `recalls` has a row per replicate and a column per method. The test is two-sided because the leader
    was picked for being ahead.
    """
    leads = recalls.drop(columns=leader).rsub(recalls[leader], axis="index")
    margin = _margin(leads.var(), leads.count(), level=(1 + ONE_SIDED_LEVEL) / 2)
    behind = (leads.mean() > margin) & (leads.count() >= MIN_REPLICATES)
    return list(leads.columns[~behind])
