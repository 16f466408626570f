"""When a method's test in a scenario may end, and how long it is likely to go on."""

import numpy as np
import pandas as pd

from circdem.evaluation.evidence import summarise_runs
from circdem.evaluation.verdicts import Verdict, verdict
from circdem.selection.settings import RaceSettings

_FINAL = [Verdict.HOLDS, Verdict.EXCEEDS, Verdict.FAILS, Verdict.NOT_SCORED]


def _extrapolated(evidence: pd.DataFrame, simulations: np.ndarray | int) -> pd.DataFrame:
    """Return the evidence after so many simulations, if all its rates stayed as they are."""
    growth = simulations / evidence["simulations"]
    grown = {name: evidence[name] * growth for name in ("replicates", "failed", "effective_calls")}
    return evidence.assign(simulations=simulations, **grown)


def _judged(evidence: pd.DataFrame, settings: RaceSettings) -> pd.DataFrame:
    rule, table = settings.rule, verdict(evidence, settings.rule)
    may_yet_hold = (
        verdict(_extrapolated(evidence, settings.max_simulations), rule)["verdict"] == Verdict.HOLDS
    )
    is_bounded = (table["verdict"] != Verdict.DOUBTFUL) & (table["fdr_high"] <= rule.highest_bound)
    is_over = table["simulations"] >= settings.max_simulations
    return table.assign(settled=table["verdict"].isin(_FINAL) | (is_bounded & ~may_yet_hold) | is_over)


def judge_scenarios(runs: pd.DataFrame, settings: RaceSettings) -> pd.DataFrame:
    """Return `verdict` per method and scenario, with its number of ``simulations`` and if it is ``settled``.

    "Holds", "exceeds", "fails to run" and "not scored" are settled at once. "Appears to hold" and "finds
    too little" are settled when the upper bound is within the rule's highest, unless "holds" can still be
    reached at the present rates. Every verdict is settled after the last simulation.
    """
    simulations = runs.groupby(["method", "simulator"], sort=False).size()
    return _judged(summarise_runs(runs).assign(simulations=simulations), settings)


def simulations_to_settle(unsettled: pd.DataFrame, settings: RaceSettings) -> pd.Series:
    """Return for rows of `judge_scenarios` the number of simulations that settles them at present rates."""
    numbers = np.arange(1, settings.max_simulations + 1)
    repeated = unsettled.iloc[np.repeat(np.arange(len(unsettled)), len(numbers))]
    future = _judged(_extrapolated(repeated.reset_index(), np.tile(numbers, len(unsettled))), settings)
    settled = future["settled"].to_numpy().reshape(len(unsettled), -1)
    later = numbers > unsettled["simulations"].to_numpy()[:, None]
    return pd.Series(numbers[(settled & later).argmax(axis=1)], unsettled.index)
