"""What a pilot's counts show: the samples' depths, and each feature's abundance, effects and dispersion."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from circdem.core.design import Pilot
from circdem.core.model import RANK_TOLERANCE, is_factor
from circdem.simulators.designed.labels import Labels
from circdem.stats.chunks import row_chunks
from circdem.stats.log_linear import LogLinearModel
from circdem.stats.tmm import tmm_factors

MIN_FEATURES_FOR_DEPTH = 100
INTERCEPT_VARIANCE, LABEL_VARIANCE = 1e4, 9.0
PRIOR_DF = 4
SMALLEST_DISPERSION = 1e-4
EFFECT_SDS = np.array([0, 0.25, 0.5, 1, 2, 4])
FEATURES_FOR_MIXTURE = 2000
MIXTURE_ITERATIONS = 100


@dataclass(frozen=True, eq=False)
class Layer:
    """The pilot's circular or linear counts, with a regression on its design. Arrays have a row per feature.

    Attributes
    ----------
    coefficients
        Of the model's columns, then of its blocks. The labels' are `effects`.
    effects
        The real differences between labels, as natural logs: one draw from their posterior.
    rates
        The mean count at depth 1, with the reads that the threshold hides.
    dispersions
        A column of moment estimates, moderated towards the model's.
    profiles
        The adjusted log-likelihood at each point of a grid of dispersions.
    """

    counts: np.ndarray
    model: LogLinearModel
    coefficients: np.ndarray
    effects: np.ndarray
    rates: np.ndarray
    dispersions: np.ndarray
    profiles: np.ndarray

    def means(self, rows: slice, columns: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """Return the expected counts of samples with these `columns` and `depths`, at each feature's rate."""
        shares = softmax(self.coefficients[rows] @ columns.T + np.log(depths), axis=1)
        return shares * (self.rates[rows, None] * depths.sum())


def fit_layer(
    counts: np.ndarray,
    threshold: int,
    pilot: Pilot,
    labels: Labels,
    grid: np.ndarray,
    rng: np.random.Generator,
    expected_effects: np.ndarray | float = 0.0,
) -> Layer:
    """Fit the pilot's design to `counts`. The labels' effects are shrunk towards `expected_effects`."""
    model = _regression(pilot, labels, counts, threshold)
    features, own = len(counts), slice(1, 1 + labels.columns.shape[1])
    coefficients = np.empty((features, model.all_columns.shape[1]))
    variances, profiles = np.empty_like(coefficients[:, own]), np.empty((features, len(grid)))
    rates, scales = np.empty(features), np.empty((features, 1))
    for chunk in row_chunks(*counts.shape):
        fit = model.fit(counts[chunk])
        coefficients[chunk] = np.hstack([fit.coefficients, fit.block_effects])
        variances[chunk] = fit.variances[:, own]
        known_depth = ~np.isnan(fit.counts) @ model.depths
        rates[chunk] = (np.nansum(fit.counts, axis=1) + 1e-3) / (known_depth + 1e-3)
        scales[chunk, 0] = (fit.pearson.sum(axis=1) + PRIOR_DF) / (fit.residual_df.sum(axis=1) + PRIOR_DF)
        profiles[chunk] = model.adjusted_profile(counts[chunk], fit, grid)
    departures = draw_true_effects(coefficients[:, own] - expected_effects, variances * scales, rng)
    coefficients[:, own] = expected_effects + departures
    dispersions = (scales * model.dispersion + (scales - 1) / rates[:, None]).clip(min=SMALLEST_DISPERSION)
    return Layer(counts, model, coefficients, coefficients[:, own], rates, dispersions, profiles)


def depths_of(counts: np.ndarray) -> np.ndarray:
    """Return TMM library sizes of the most abundant tenth of features, with a geometric mean of 1.

    A detector's threshold hardly touches those features, while it lowers a shallow sample's total.
    """
    wanted = max(len(counts) // 10, MIN_FEATURES_FOR_DEPTH)
    abundant = np.nan_to_num(counts[np.argsort(np.nansum(counts, axis=1), kind="stable")[-wanted:]])
    log_sizes = np.log(np.maximum(tmm_factors(abundant) * abundant.sum(axis=0), 0.5))
    return np.exp(log_sizes - log_sizes.mean())


def _regression(pilot: Pilot, labels: Labels, counts: np.ndarray, threshold: int) -> LogLinearModel:
    """Return a model whose columns are the intercept, those of the labels, then the design's others.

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
    variances[0], variances[1:unshrunk] = INTERCEPT_VARIANCE, LABEL_VARIANCE
    model = LogLinearModel(columns, blocks, depths_of(counts), threshold, variances)
    return model.with_fitted_priors(counts, shrunk=np.arange(len(variances)) >= unshrunk)


def draw_true_effects(estimates: np.ndarray, variances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a draw from the posterior of each effect, features by directions.

    A direction's prior is a mixture of 0 and centred normal laws, with weights fitted to all features
    (Stephens 2017). An estimate minus its draw has the noise of an unchanged feature's estimate, while
    an estimate minus its posterior mean would have too little.
    """
    effects = np.empty_like(estimates)
    for direction, (estimate, variance) in enumerate(zip(estimates.T, variances.T, strict=True)):
        totals = variance[:, None] + EFFECT_SDS**2
        likelihood = softmax(-(estimate[:, None] ** 2 / totals + np.log(totals)) / 2, axis=1)
        some = likelihood[:: max(1, len(likelihood) // FEATURES_FOR_MIXTURE)]
        weights = np.where(EFFECT_SDS == 0, 60, 1.0)
        for _ in range(MIXTURE_ITERATIONS):
            weights = weights * ((1 / (some @ weights)) @ some) + 0.1
        cumulative = (likelihood * weights).cumsum(axis=1)
        components = (cumulative < rng.random((len(estimate), 1)) * cumulative[:, -1:]).sum(axis=1)
        kept = 1 - variance / (variance + EFFECT_SDS[components] ** 2)
        effects[:, direction] = rng.normal(kept * estimate, np.sqrt(kept * variance))
    return effects
