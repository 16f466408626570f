"""What a method may add to the best one so far. This orders the tests, and never enters a verdict."""

import numpy as np
import pandas as pd
from scipy.special import betainc, ndtr

from circdem.evaluation import MAIN_ALPHA
from circdem.evaluation.evidence import recall_per_run

# The standard deviation of a method's recall between simulations, beyond counting noise, over its mean.
RECALL_VARIATION = 0.3


def mean_recall(runs: pd.DataFrame) -> pd.DataFrame:
    """Return each method's ``recall``, averaged over scenarios, and its ``recall_se``.

    A few simulations cannot tell their own spread. So for ``t`` true calls in ``n`` simulations, the
    relative error is taken as ``sqrt(1 / t + 0.3 ** 2 / n)``. Half a true call is added there, so that
    finding nothing in a few simulations is not final.
    """
    runs = runs.assign(recall=recall_per_run(runs).fillna(0))
    recall = runs.groupby(["method", "simulator"])["recall"].mean().groupby("method").mean()
    by_method = runs.assign(found=runs["recall"] * runs["changed"]).groupby("method")
    relative_error = np.sqrt(1 / (by_method["found"].sum() + 0.5) + RECALL_VARIATION**2 / by_method.size())
    error = (recall + 0.5 / by_method["changed"].sum().clip(lower=1)) * relative_error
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
