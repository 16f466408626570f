"""What a pilot's counts show: the depth of each sample, and each feature's real difference between labels."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import softmax

from circdem.core.design import Pilot
from circdem.core.model import RANK_TOLERANCE, is_factor
from circdem.simulators.designed.labels import TestedLabels
from circdem.stats.chunks import row_chunks
from circdem.stats.log_linear import LogLinearFit, LogLinearModel
from circdem.stats.tmm import tmm_factors

MIN_FEATURES_FOR_DEPTH = 100
WIDE_VARIANCE = 9.0
PRIOR_DF = 4
EFFECT_SDS = np.array([0, 0.25, 0.5, 1, 2, 4])
FEATURES_FOR_MIXTURE = 2000
MIXTURE_ITERATIONS = 100


def depths_of(counts: np.ndarray) -> np.ndarray:
    """Return TMM library sizes of the most abundant tenth of features, with a geometric mean of 1.

    A detector's threshold hardly touches those features, while it lowers a shallow sample's total.
    """
    wanted = max(len(counts) // 10, MIN_FEATURES_FOR_DEPTH)
    abundant = np.nan_to_num(counts[np.argsort(np.nansum(counts, axis=1), kind="stable")[-wanted:]])
    log_sizes = np.log(np.maximum(tmm_factors(abundant) * abundant.sum(axis=0), 0.5))
    return np.exp(log_sizes - log_sizes.mean())


def regression_of(
    pilot: Pilot, labels: TestedLabels, counts: np.ndarray, depths: np.ndarray, threshold: int
) -> LogLinearModel:
    """Return the pilot's model for `counts`. Its columns are the intercept, the labels', then the others.

    The factor with the most levels gives the blocks. All but the intercept and the labels are shrunk.
    """
    samples = pilot.samples
    alone = [term[0] for term in pilot.model.terms if len(term) == 1 and term[0] != labels.name]
    factors = [pd.get_dummies(samples[name]).to_numpy(float) for name in alone if is_factor(samples[name])]
    blocks = max(factors, key=lambda factor: factor.shape[1], default=np.empty((len(samples), 0)))
    columns = np.column_stack([np.ones(len(samples)), labels.columns])
    unshrunk = columns.shape[1]
    for column in labels.other_columns.T:
        spanned = np.hstack([columns, blocks])
        if np.abs(column - spanned @ np.linalg.lstsq(spanned, column)[0]).max() > RANK_TOLERANCE:
            columns = np.column_stack([columns, column - column.mean()])
    variances = np.ones(columns.shape[1])
    variances[0], variances[1:unshrunk] = 1e4, WIDE_VARIANCE
    model = LogLinearModel(columns, blocks, depths, threshold, variances)
    return model.with_fitted_priors(counts, shrunk=np.arange(len(variances)) >= unshrunk)


def fits_of(model: LogLinearModel, counts: np.ndarray) -> Iterator[tuple[slice, LogLinearFit]]:
    """Yield the fit of a few features at a time."""
    for chunk in row_chunks(*counts.shape):
        yield chunk, model.fit(counts[chunk])


def label_effects(model: LogLinearModel, fit: LogLinearFit, directions: int) -> np.ndarray:
    """Return the labels' coefficients and their variances, stacked.

    A variance is scaled by the feature's Pearson statistic per degree of freedom, moderated towards 1.
    """
    pearson = (fit.residuals**2 / (fit.means * (1 + model.dispersion * fit.means))).sum(axis=1)
    scale = (pearson + PRIOR_DF) / (fit.residual_df.sum(axis=1) + PRIOR_DF)
    own = slice(1, 1 + directions)
    return np.stack([fit.coefficients[:, own], fit.variances[:, own] * scale[:, None]])


def draw_true_effects(estimates: np.ndarray, variances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a draw from the posterior of each effect, features by directions.

    A direction's prior is a mixture of 0 and centred normal laws, with weights fitted to all features
    (Stephens 2017). Taking a draw from an estimate leaves as much noise as an unchanged feature has, while
    taking the posterior mean would leave too little.
    """
    effects = np.empty_like(estimates)
    for direction, (estimate, variance) in enumerate(zip(estimates.T, variances.T, strict=True)):
        totals = variance[:, None] + EFFECT_SDS**2
        likelihood = softmax(-(estimate[:, None] ** 2 / totals + np.log(totals)) / 2, axis=1)
        some, weights = (
            likelihood[:: max(1, len(likelihood) // FEATURES_FOR_MIXTURE)],
            np.ones(len(EFFECT_SDS)),
        )
        weights[0] = 10 * len(weights)
        for _ in range(MIXTURE_ITERATIONS):
            weights = weights * ((1 / (some @ weights)) @ some) + 0.1
        cumulative = (likelihood * weights).cumsum(axis=1)
        prior = (
            EFFECT_SDS[(cumulative < rng.random((len(estimate), 1)) * cumulative[:, -1:]).sum(axis=1)] ** 2
        )
        kept = prior / (prior + variance)
        effects[:, direction] = rng.normal(kept * estimate, np.sqrt(kept * variance))
    return effects
