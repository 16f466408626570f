"""Tagwise dispersions after edgeR's ``estimateDisp`` (Chen, Lun & Smyth 2014), with one rate per feature."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import polygamma, xlogy

from circdem.description.profiles import average_log_cpm
from circdem.stats.negative_binomial import adjusted_profile, fit_rates

DISPERSION_GRID = 0.1 * 2 ** np.linspace(-10, 10, 21)
KNOTS = 40


def shrunken_dispersions(counts: np.ndarray, library_sizes: np.ndarray) -> np.ndarray:
    """Maximise each feature's adjusted likelihood plus a multiple of that of features of like abundance."""
    abundance = average_log_cpm(counts, library_sizes)
    own = adjusted_profile(counts, library_sizes, DISPERSION_GRID)
    shared = _local_average(own, abundance)
    return _peaks(own + _prior_weight(counts, library_sizes, _peaks(shared), abundance) * shared)


def _local_average(values: np.ndarray, abundance: np.ndarray) -> np.ndarray:
    """Smooth each column by tricube weights on the nearest features, at knots and linearly between."""
    span = min(1, 0.25 + 0.75 * np.sqrt(50 / len(abundance)))
    knots = np.unique(np.quantile(abundance, np.linspace(0, 1, KNOTS)))
    distance = np.abs(knots[:, None] - abundance)
    reach = np.quantile(distance, span, axis=1, keepdims=True, method="higher") + 1e-3
    weights = np.maximum(1 - (distance / reach) ** 3, 0) ** 3
    at_knots = weights @ values / weights.sum(axis=1, keepdims=True)
    return np.column_stack([np.interp(abundance, knots, column) for column in at_knots.T])


def _peaks(curves: np.ndarray) -> np.ndarray:
    """Return the dispersion at the top of a parabola through each row's best point and its neighbours."""
    middle = np.clip(curves.argmax(axis=1), 1, len(DISPERSION_GRID) - 2)
    left, centre, right = (curves[np.arange(len(curves)), middle + shift] for shift in (-1, 0, 1))
    shift = (right - left) / (2 * np.maximum(2 * centre - left - right, 1e-12))
    return DISPERSION_GRID[middle] * 2 ** np.clip(shift, -1, 1)


def _prior_weight(
    counts: np.ndarray, library_sizes: np.ndarray, trend: np.ndarray, abundance: np.ndarray
) -> float:
    """Return prior over residual degrees of freedom, from the log deviances' variance (Smyth 2004)."""
    shape = 1 / trend[:, None]
    means = fit_rates(counts, library_sizes, trend[:, None]) * library_sizes
    cells = xlogy(counts, counts / means) - (counts + shape) * np.log((counts + shape) / (means + shape))
    log_deviance = np.log(np.maximum(2 * cells.sum(axis=1), 1e-5))
    half_df = (counts.shape[1] - 1) / 2
    scatter = np.var(log_deviance - _local_average(log_deviance[:, None], abundance)[:, 0])
    excess = max(scatter - polygamma(1, half_df), 1e-6)
    return brentq(lambda half_prior_df: polygamma(1, half_prior_df) - excess, 1e-3, 1e7) / half_df
