"""What a method may add to the best one so far. This orders the tests, and never enters a verdict."""

import numpy as np
import pandas as pd
from scipy.special import betainc, ndtr

from circdem.evaluation import MAIN_ALPHA
from circdem.evaluation.evidence import recall_per_run


def comparable_recall(runs: pd.DataFrame) -> pd.DataFrame:
    """Return each method's ``recall``, averaged over scenarios, and its ``recall_se``.

    Methods have run on different numbers of simulations, and some simulations are easier than others. So in
    a scenario, recall is ``sum of recalls / sum of eases``. A simulation's ease is the recall there of the
    method that ran most, over that method's mean. The error is that of a Poisson count of true calls, to
    which a half is added so that finding nothing in a few simulations is not final.
    """
    runs = runs.assign(recall=recall_per_run(runs).fillna(0))
    per_scenario = []
    for _, own in runs.groupby("simulator"):
        recalls = own.pivot(index="replicate", columns="method", values="recall")
        ease = recalls[recalls.count().idxmax()] + 1 / max(own["changed"].mean(), 1)
        per_scenario.append(recalls.sum() / recalls.notna().mul(ease / ease.mean(), axis=0).sum())
    recall = pd.concat(per_scenario, axis=1).mean(axis=1)
    totals = runs.assign(found=runs["recall"] * runs["changed"]).groupby("method")[["found", "changed"]].sum()
    error = (recall + 0.5 / totals["changed"].clip(lower=1)) / np.sqrt(totals["found"] + 0.5)
    return pd.DataFrame({"recall": recall, "recall_se": error})


def prob_fdr_below(evidence: pd.DataFrame, limit: float) -> pd.Series:
    """Return per method the least probability of an FDR within `limit`: in any scenario, or in all pooled.

    With ``x`` false among ``n`` effective calls, the FDR has the posterior ``Beta(x + 1, n - x + 19)``. That
    prior is one false call in twenty, as the method claims, so that one unlucky simulation is not final.
    """
    calls = pd.DataFrame({"all": evidence["effective_calls"]}).droplevel("simulator")
    calls["false"] = calls["all"] * evidence["fdr"].to_numpy()
    calls = pd.concat([calls, calls.groupby("method").sum()])
    below = betainc(calls["false"] + 1, calls["all"] - calls["false"] + 1 / MAIN_ALPHA - 1, limit)
    return below.fillna(0).groupby("method").min()


def expected_excess(mean: pd.Series, error: pd.Series, level: float) -> pd.Series:
    """Return ``E[max(X - level, 0)]`` for a normal ``X`` with this mean and standard deviation."""
    z = (mean - level) / error
    return error * (z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))
