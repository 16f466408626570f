"""An independent implementation of the rMATS model (Shen et al., PNAS 2014; 111: E5593) as DEBKS uses it.

A sample's circular fraction ``psi`` has a normal logit about its group's. Its circular count is binomial
with the odds ``psi / (2 * (1 - psi))``, since a linear molecule crosses two junctions and a circle one. The
null hypothesis is that the groups' fractions differ by at most ``cutoff``.
"""

from typing import Any

import numpy as np
import pandas as pd
from adapter_support import NotApplicable
from scipy import special, stats
from search import argmax, root_of_decreasing

LOWEST, HIGHEST = 0.01, 0.99
LOG_JUNCTIONS = np.log(2)
GRID_POINTS = 6


class Group:
    """One group's counts, each with 1 added. NaN marks a sample that is left out for that feature."""

    def __init__(self, circular: np.ndarray, linear: np.ndarray) -> None:
        self.used = ~np.isnan(circular)
        self.circular, self.linear = np.nan_to_num(circular), np.nan_to_num(linear)
        self.mean_log2_odds = np.nanmean(np.log2(circular / linear), axis=1)
        # DEBKS sets the variance of the logits by this rule, and does not fit it.
        self.variance = np.maximum(10 * np.nanvar(2 * circular / (2 * circular + linear), axis=1), 0.01)

    def likelihoods(self, fraction: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the penalised log-likelihood at the samples' best logits, and Laplace's marginal one."""
        used = self.used[rows]
        feature = used.nonzero()[0]
        circular, linear = self.circular[rows][used], self.linear[rows][used]
        mean, variance, total = (
            special.logit(fraction)[feature],
            self.variance[rows][feature],
            circular + linear,
        )

        def score(logit: np.ndarray, cells: np.ndarray) -> np.ndarray:
            expected = total[cells] * special.expit(logit - LOG_JUNCTIONS)
            return circular[cells] - expected - (logit - mean[cells]) / variance[cells]

        logit = root_of_decreasing(score, special.logit(LOWEST), special.logit(HIGHEST), len(feature))
        share = special.expit(logit - LOG_JUNCTIONS)
        penalised = (
            circular * np.log(share) + linear * np.log1p(-share) - (logit - mean) ** 2 / (2 * variance)
        )
        marginal = penalised - np.log(total * share * (1 - share) + 1 / variance) / 2
        return np.bincount(feature, penalised, len(rows)), np.bincount(feature, marginal, len(rows))

    def best_fraction(self) -> np.ndarray:
        return argmax(
            lambda x, rows: self.likelihoods(x, rows)[1], LOWEST, HIGHEST, len(self.used), GRID_POINTS
        )


def pvalues(a: Group, b: Group, cutoff: float) -> np.ndarray:
    """Return 1 where the fit meets the null hypothesis, and else the test against the best fit that does."""
    in_a, in_b = a.best_fraction(), b.best_fraction()
    (beyond,) = np.nonzero(np.abs(in_b - in_a) > cutoff)
    rises = (in_b > in_a)[beyond]

    def at_cutoff(lower: np.ndarray, rows: np.ndarray) -> np.ndarray:
        of_a = a.likelihoods(lower + cutoff * ~rises[rows], beyond[rows])
        return np.add(of_a, b.likelihoods(lower + cutoff * rises[rows], beyond[rows]))

    pvalue = np.ones(len(in_a))
    if len(beyond):
        lower = argmax(
            lambda x, rows: at_cutoff(x, rows)[1], LOWEST, HIGHEST - cutoff, len(beyond), GRID_POINTS
        )
        free = a.likelihoods(in_a[beyond], beyond)[0] + b.likelihoods(in_b[beyond], beyond)[0]
        pvalue[beyond] = stats.chi2.sf(2 * np.abs(free - at_cutoff(lower, np.arange(len(beyond)))[0]), 1)
    return pvalue


def run_method(
    counts: pd.DataFrame,
    samples: pd.DataFrame,
    parameters: dict[str, Any],
    weights: pd.DataFrame | None,
    linear: pd.DataFrame,
) -> pd.DataFrame:
    used = counts + linear > 0
    groups = [samples.index[samples["condition"] == label] for label in "AB"]
    tested = used[groups[0]].any(axis=1) & used[groups[1]].any(axis=1)
    if not tested.any():
        raise NotApplicable("No feature has reads and a known linear count in both groups.")
    circular, straight = (table.where(used)[tested] + 1 for table in (counts, linear))
    a, b = (Group(circular[group].to_numpy(float), straight[group].to_numpy(float)) for group in groups)
    pvalue = pvalues(a, b, parameters["cutoff"])
    columns = {"pvalue": pvalue, "padj": stats.false_discovery_control(pvalue)}
    return pd.DataFrame(columns | {"log2fc": b.mean_log2_odds - a.mean_log2_odds}, circular.index)
