"""P-values and false discovery rates from permuted labels, pooled over features."""

import numpy as np

TAIL_POINTS = 12
MAX_STRATA = 20
MIN_STRATUM_FEATURES = 100
# Log Bayes factors that differ by less are equal but for rounding.
TIE = 1e-3


def null_tail(observed: np.ndarray, permuted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return for each observed statistic the weighted share of permuted ones that reach it."""
    order = np.argsort(observed)
    thresholds = observed[order] - TIE
    passed = np.zeros(len(observed) + 1)
    for column in permuted.T:
        passed += np.bincount(np.searchsorted(thresholds, column, side="right"), weights, len(passed))
    reaching = np.empty(len(observed))
    reaching[order] = np.cumsum(passed[::-1])[-2::-1]

    start, points, excess = _largest(permuted, weights)
    beyond = observed - TIE > start
    # The chance that a new draw from an exponential tail passes x, given `points` earlier draws.
    reaching[beyond] = points * (1 + (observed[beyond] - TIE - start) / excess) ** -points
    return np.minimum((reaching + ~beyond) / (weights.sum() * permuted.shape[1] + 1), 1)


def _largest(permuted: np.ndarray, weights: np.ndarray) -> tuple[float, float, float]:
    """Return where the tail starts, the weight of the statistics in it (plus 1), and their total excess."""
    values = permuted.ravel()
    kept = min(50 * TAIL_POINTS, max(1, len(values) // 10))
    top = np.flatnonzero(values >= np.partition(values, -kept)[-kept])
    top = top[np.argsort(-values[top], kind="stable")]
    top_weights = weights[top // permuted.shape[1]]
    last = min(int(np.searchsorted(np.cumsum(top_weights), TAIL_POINTS)), len(top) - 1)
    start = float(values[top[last]])
    # One imagined point at the scale that a Bayes factor has in theory keeps tied statistics from giving 0.
    return start, 1 + top_weights[:last].sum(), 1 + top_weights[:last] @ (values[top[:last]] - start)


def stratified_pvalues(
    observed: np.ndarray, permuted: np.ndarray, weights: np.ndarray, abundance: np.ndarray
) -> np.ndarray:
    """Return each feature's `null_tail` among the features of like abundance."""
    count = int(np.clip(len(observed) // MIN_STRATUM_FEATURES, 1, MAX_STRATA))
    strata = np.searchsorted(np.quantile(abundance, np.arange(1, count) / count), abundance)
    pvalues = np.empty(len(observed))
    for stratum in np.unique(strata):
        rows = strata == stratum
        pvalues[rows] = null_tail(observed[rows], permuted[rows], weights[rows])
    return pvalues


def false_discovery_rates(observed: np.ndarray, permuted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the least ratio of expected false calls to calls, over the thresholds that call each feature."""
    order = np.argsort(observed)
    false_calls = weights.sum() * null_tail(observed, permuted, weights)[order]
    rates = np.empty(len(observed))
    rates[order] = np.minimum.accumulate(false_calls / np.arange(len(observed), 0, -1))
    return np.minimum(rates, 1)
