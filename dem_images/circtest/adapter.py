"""An independent implementation of CircTest 0.1.1 (Cheng et al., Bioinformatics 2016; 32: 1094-6).

The circular count is beta-binomial on the sum of circular and linear counts, with a mean per group and one
overdispersion ``phi`` per feature. The test is the likelihood ratio against the model whose compared groups
share a mean, and which has a ``phi`` of its own.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from adapter_support import NotApplicable
from scipy import linalg, special, stats
from search import argmax, root_of_decreasing

LOGIT_PHI_RANGE = special.logit([1e-9, 0.95])
LOGIT_MEAN_LIMIT = 25.0


class Fit(NamedTuple):
    """Per feature. `logits` has a column per group: infinite at a ratio of 0 or 1, NaN without reads."""

    log_likelihood: np.ndarray
    logits: np.ndarray


def fit_group(circular: np.ndarray, linear: np.ndarray, precision: np.ndarray) -> Fit:
    """Return the best mean of one group, given ``precision = (1 - phi) / phi``.

    The log-likelihood lacks the binomial coefficients, which are the same in every model.
    """

    def shapes(logit: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return (precision[rows] * special.expit([logit, -logit]))[..., None]

    def score(logit: np.ndarray, rows: np.ndarray) -> np.ndarray:
        first, second = shapes(logit, rows)
        for_circular = special.digamma(first + circular[rows]) - special.digamma(first)
        for_linear = special.digamma(second + linear[rows]) - special.digamma(second)
        return (first * second * (for_circular - for_linear)).sum(axis=1) / precision[rows]

    logit = root_of_decreasing(score, -LOGIT_MEAN_LIMIT, LOGIT_MEAN_LIMIT, len(circular))
    first, second = shapes(logit, np.arange(len(circular)))
    terms = special.betaln(first + circular, second + linear) - special.betaln(first, second)
    has_circular, has_linear = circular.any(axis=1), linear.any(axis=1)
    cases = [has_circular & has_linear, has_circular, has_linear]
    return Fit(terms.sum(axis=1), np.select(cases, [logit, np.inf, -np.inf], np.nan))


def fit_model(circular: np.ndarray, linear: np.ndarray, groups: np.ndarray) -> Fit:
    """Return the maximum-likelihood fit with a mean for each value of `groups`, and one ``phi``."""

    def given_phi(logit_phi: np.ndarray, rows: np.ndarray) -> Fit:
        fits = [
            fit_group(
                circular[rows][:, groups == group], linear[rows][:, groups == group], np.exp(-logit_phi)
            )
            for group in np.unique(groups)
        ]
        return Fit(np.sum([fit.log_likelihood for fit in fits], 0), np.stack([fit.logits for fit in fits], 1))

    lowest, highest = LOGIT_PHI_RANGE
    best = argmax(lambda x, rows: given_phi(x, rows).log_likelihood, lowest, highest, len(circular), 12)
    return given_phi(best, np.arange(len(circular)))


def groups_of(design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct rows of a model matrix that has a free mean for each, and each sample's row."""
    distinct, groups = np.unique(design.round(9) + 0.0, axis=0, return_inverse=True)
    if len(distinct) != design.shape[1]:
        raise NotApplicable("CircTest compares groups only, without pairs or covariates.")
    return distinct, groups


def run_method(
    counts: pd.DataFrame,
    samples: pd.DataFrame,
    parameters: dict[str, Any],
    weights: pd.DataFrame | None,
    design: pd.DataFrame,
    contrast: pd.DataFrame,
    linear: pd.DataFrame,
) -> pd.DataFrame:
    known = linear.notna().to_numpy()
    if not known.any():
        raise NotApplicable("No feature has a known linear count.")
    distinct, groups = groups_of(design.to_numpy())
    _, null_groups = groups_of(design.to_numpy() @ linalg.null_space(contrast.to_numpy().T))
    # A cell whose linear count is unknown is left out, unless it has no circular read either. CircTest gives
    # every such empty cell one linear read.
    circular = np.where(known, counts, 0.0)
    is_empty = (counts.to_numpy() == 0) & known.any(axis=1, keepdims=True)
    straight = np.maximum(linear.fillna(0).to_numpy(), is_empty)
    full, null = (fit_model(circular, straight, each) for each in (groups, null_groups))

    means, null_means = ((~np.isnan(fit.logits)).sum(axis=1) for fit in (full, null))
    pvalue = stats.chi2.sf(2 * (full.log_likelihood - null.log_likelihood), means - null_means)
    table = pd.DataFrame({"pvalue": pvalue, "log2fc": np.nan}, counts.index)
    if contrast.shape[1] == 1:
        of_groups = linalg.solve(distinct.T, contrast.to_numpy()[:, 0]).round(9)
        with np.errstate(invalid="ignore"):
            table["log2fc"] = full.logits[:, of_groups != 0] @ of_groups[of_groups != 0] / np.log(2)
    table = table.dropna(subset="pvalue")
    return table.assign(padj=stats.false_discovery_control(table["pvalue"]))
