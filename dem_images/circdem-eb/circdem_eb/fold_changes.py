"""Fold changes off the grid: a regression per feature, and its blend with the posterior."""

import numpy as np
from scipy.special import ndtri, softmax

from circdem_eb.exposures import MAX_STEP, TINY, moment_dispersions
from circdem_eb.grid import EFFECT_SIZES, LOG2FC
from circdem_eb.observations import Observations
from circdem_eb.sample_scales import SampleScales

NEWTON_STEPS = 6
# A normal prior on the natural-log change keeps it finite when a group has no reads.
PRIOR_PRECISION = 0.1
# The degrees of freedom that the typical dispersion counts for beside a feature's own.
TYPICAL_DISPERSION_WEIGHT = 6
MIXTURE_STEPS = 40
INTERVAL_QUANTILE = ndtri(0.975)


def regress(
    data: Observations, scales: SampleScales, tested: np.ndarray, blocks: np.ndarray, dispersion: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the log2 coefficient of `tested`, its variance and the fitted means, with a mean per block."""
    dispersion = data.total_dispersion(np.outer(dispersion, scales.noise))
    mean, slope = data.expected(scales.depth), np.zeros(len(dispersion))
    for _ in range(NEWTON_STEPS):
        counts, weights = data.completed(mean, dispersion), 1 / (1 + dispersion * mean)
        mean = mean * ((((weights * counts) @ blocks + TINY) / ((weights * mean) @ blocks + TINY)) @ blocks.T)
        precision = mean / (1 + dispersion * mean)
        within = tested - ((precision * tested) @ blocks / (precision @ blocks + TINY)) @ blocks.T
        information = (precision * within**2).sum(axis=1) + PRIOR_PRECISION
        score = ((counts - mean) / (1 + dispersion * mean) * within).sum(axis=1) - PRIOR_PRECISION * slope
        step = (score / information).clip(-MAX_STEP, MAX_STEP)
        slope += step
        mean = mean * np.exp(step[:, None] * within)
    return slope / np.log(2), 1 / information / np.log(2) ** 2, mean


def screen_unchanged(
    data: Observations, scales: SampleScales, tested: np.ndarray, blocks: np.ndarray, typical: float
) -> np.ndarray:
    """Return each feature's rough probability of being unchanged, however wrong the groups' depths are.

    The regression coefficients are fitted as a mixture of normals. One is at an unknown centre, and the
    others lie `EFFECT_SIZES` above and below it, but for the smallest, which would blur the centre.
    """
    features, spent = len(data.counts), blocks.shape[1] + 1
    estimate, variance, mean = regress(data, scales, tested, blocks, np.full(features, typical))
    own = moment_dispersions(data, mean, np.full(features, spent)).clip(0)
    freedom = (data.known.sum(axis=1) - spent).clip(0)
    dispersion = (freedom * own + TYPICAL_DISPERSION_WEIGHT * typical) / (freedom + TYPICAL_DISPERSION_WEIGHT)
    # The curvature says little where a group has no reads, so the likelihood ratio may lower the variance.
    null_mean = regress(data, scales, 0 * tested, blocks, np.full(features, typical))[2]
    size = 1 / data.total_dispersion(typical * scales.noise)
    gains = data.counts * np.log((mean + TINY) / (null_mean + TINY))
    gains -= (data.counts + size) * np.log((mean + size) / (null_mean + size))
    statistic = 2 * gains.sum(axis=1)
    variance = np.where(statistic > 4, np.minimum(variance, estimate**2 / np.maximum(statistic, 4)), variance)
    level = mean.mean(axis=1)
    variance *= (1 + dispersion * level) / (1 + typical * level)

    effects = np.concatenate([[0], EFFECT_SIZES[1:], -EFFECT_SIZES[1:]])
    precision = 1 / (variance + (effects[:, None] / 4) ** 2)
    distance, log_heights = estimate - effects[:, None], np.log(precision) / 2
    weights = np.where(effects == 0, 0.9, 0.1 / (len(effects) - 1))
    centre = np.median(estimate[variance <= np.quantile(variance, 0.2)])
    for _ in range(MIXTURE_STEPS):
        members = softmax(
            np.log(weights)[:, None] + log_heights - precision * (distance - centre) ** 2 / 2, 0
        )
        weights = members.sum(axis=1) + np.where(effects == 0, 20, 0.1)
        centre = (members * precision * distance).sum() / (members * precision).sum()
    return members[0] + TINY


def blend(
    weights: np.ndarray, changed: np.ndarray, estimate: np.ndarray, variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the log2 fold changes and the ends of their 95% intervals.

    `weights` is the posterior on `LOG2FC` given a change, and `changed` the probability of one. Posterior
    moments move towards the regression's `estimate` as far as that is finer than the grid. The interval is
    that given a change, extended to hold the fold change.
    """

    def off_grid(on_grid: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        grid_variance = (0.1 + 0.15 * np.abs(on_grid)) ** 2
        share = grid_variance / (grid_variance + variance)
        return on_grid + share * (estimate - on_grid), share, grid_variance

    if_changed = weights @ LOG2FC
    log2fc = off_grid(changed * if_changed)[0]
    centre, share, grid_variance = off_grid(if_changed)
    spread = (1 - share) * (weights @ LOG2FC**2 - if_changed**2 + grid_variance) + share * variance
    half_width = INTERVAL_QUANTILE * np.sqrt(spread)
    return log2fc, np.minimum(centre - half_width, log2fc), np.maximum(centre + half_width, log2fc)
