"""Whether a method holds its FDR, and whether a lead in recall is real."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from circdem.evaluation.evidence import TOLERATED_EXCESS, jeffreys_bounds, sequential_bounds, summarise_runs
from circdem.evaluation.metrics import MAIN_ALPHA
from circdem.evaluation.summary import CELL

TOLERATED_FDR = TOLERATED_EXCESS * MAIN_ALPHA
MIN_SIMULATIONS = 5


class Verdict(StrEnum):
    """From the best to the worst."""

    HOLDS = "holds"
    APPEARS_TO_HOLD = "appears to hold"
    FINDS_TOO_LITTLE = "finds too little"
    DOUBTFUL = "doubtful"
    EXCEEDS = "exceeds"
    FAILS = "fails to run"
    NOT_SCORED = "not scored"


HOLDING = [Verdict.HOLDS, Verdict.APPEARS_TO_HOLD]


@dataclass(frozen=True)
class VerdictRule:
    """The limits that ``str(rule)`` puts in words.

    `risk` is the chance that one bound is wrong: at a single look or, if `sequential`, at any of many.
    """

    risk: float = 0.05
    sequential: bool = False
    highest_estimate: float = 1.1 * MAIN_ALPHA
    highest_unproven_estimate: float = MAIN_ALPHA
    highest_bound: float = 2 * MAIN_ALPHA
    max_failed_share: float = 0.05
    min_true_calls: float = 1

    def __str__(self) -> str:
        return (
            f"Holds: over {MIN_SIMULATIONS} or more simulations, the FDR is at most "
            f"{self.highest_estimate:g} and its upper bound at most {TOLERATED_FDR:g}. Appears to hold: the "
            f"FDR is at most {self.highest_unproven_estimate:g} and its upper bound at most "
            f"{self.highest_bound:g}. Exceeds: its lower bound is over {MAIN_ALPHA}. Finds too little: less "
            f"than {self.min_true_calls:g} true call per simulation. Fails to run: over "
            f"{self.max_failed_share:.0%} of its runs fail. Not scored: the method does not apply, or there "
            "was nothing to test. Doubtful: none of these."
        )


def verdict(evidence: pd.DataFrame, rule: VerdictRule) -> pd.DataFrame:
    """Return the rows of `summarise_runs` with ``fdr_low``, ``fdr_high`` and a ``verdict`` each."""
    fdr, runs = evidence["fdr"], evidence["replicates"]
    low, high = (sequential_bounds if rule.sequential else jeffreys_bounds)(evidence, rule.risk)
    low, high = low.clip(upper=fdr), high.clip(lower=fdr)
    # Rounded, so that an FDR of exactly alpha passes whatever the order of summation.
    looks_right = fdr.round(12) <= rule.highest_unproven_estimate
    bounded = (fdr <= rule.highest_estimate) & (high <= TOLERATED_FDR) & (runs >= MIN_SIMULATIONS)
    first_that_applies = {
        Verdict.FAILS: evidence["failed"] > rule.max_failed_share * (runs + evidence["failed"]),
        Verdict.NOT_SCORED: runs == 0,
        Verdict.EXCEEDS: low > MAIN_ALPHA,
        Verdict.FINDS_TOO_LITTLE: (evidence["true_calls"] < rule.min_true_calls) & (looks_right | bounded),
        Verdict.HOLDS: bounded,
        Verdict.APPEARS_TO_HOLD: looks_right & (high <= rule.highest_bound),
    }
    names = np.select(
        list(first_that_applies.values()), list(map(str, first_that_applies)), str(Verdict.DOUBTFUL)
    )
    return evidence.assign(fdr_low=low, fdr_high=high, verdict=names)


def overall_verdict(verdicts: pd.Series) -> Verdict:
    """Return a method's worst verdict in several scenarios.

    Finding too little in only some of them makes no false call, so that gives "appears to hold".
    """
    worst = max(map(Verdict, verdicts), key=list(Verdict).index)
    if worst == Verdict.FINDS_TOO_LITTLE and verdicts.isin(HOLDING).any():
        return Verdict.APPEARS_TO_HOLD
    return worst


def judge(runs: pd.DataFrame) -> pd.DataFrame:
    """Return a benchmark's verdict per cell and method, with 90% intervals of the FDR and the recall."""
    signal, rule = runs[(runs["kind"] == "signal") & (runs["alpha"] == MAIN_ALPHA)], VerdictRule()
    table = verdict(summarise_runs(signal, [*CELL, "method"]), rule).rename(columns={"recall": "tpr"})
    margin = stdtrit(table["replicates"] + table["failed"] - 1, 1 - rule.risk) * table["recall_se"]
    table = table.assign(tpr_low=(table["tpr"] - margin).clip(0), tpr_high=(table["tpr"] + margin).clip(0, 1))
    estimates = [metric + end for metric in ("fdr", "tpr") for end in ("", "_low", "_high")]
    return table[["verdict", *estimates, "calls", "true_calls", "replicates", "failed"]].reset_index()


def not_clearly_behind(recalls: pd.DataFrame, leader: str) -> list[str]:
    """Return the methods whose recall cannot be told from the leader's, by a paired t-test at 5%.

    `recalls` has a row per simulation and a column per method. The test is two-sided because the leader
    was picked for being ahead.
    """
    leads = recalls.drop(columns=leader).rsub(recalls[leader], axis="index")
    behind = (leads.mean() > stdtrit(leads.count() - 1, 0.975) * leads.sem()) & (
        leads.count() >= MIN_SIMULATIONS
    )
    return list(leads.columns[~behind])
