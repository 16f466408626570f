"""The negative binomial with variance ``mean + dispersion * mean**2``. Counts are features by samples."""

import numpy as np
from scipy.special import gammaln

MAX_ITERATIONS = 50
# Newton's method leaves an error of about the square of its last step.
LAST_STEP = 1e-4


def log_density(
    counts: np.ndarray,
    means: np.ndarray,
    dispersion: np.ndarray | float,
    distinct: tuple[np.ndarray, np.ndarray] | None = None,
) -> np.ndarray:
    """Return the log probability of each count.

    With one dispersion for all, ``distinct=np.unique_inverse(counts)`` saves most of the time.
    """
    shape, values = 1 / dispersion, counts if distinct is None else distinct[0]
    combinations = gammaln(values + shape) - gammaln(shape) - gammaln(values + 1)
    if distinct is not None:
        combinations = combinations[distinct[1]]
    return (
        combinations + counts * np.log(dispersion * means) - (counts + shape) * np.log1p(dispersion * means)
    )


def information(means: np.ndarray, dispersion: np.ndarray | float) -> np.ndarray:
    """Return each count's Fisher information about its log mean, ``mean / (1 + dispersion * mean)``."""
    return means / (1 + dispersion * means)


def below_threshold(
    means: np.ndarray, dispersion: np.ndarray | float, threshold: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the log probability of a count below `threshold`, and the mean and variance of such a count."""
    weights = information(means, dispersion)
    term, total = np.ones((2, *weights.shape))
    first, second = np.zeros((2, *weights.shape))
    for count in range(1, threshold):
        term *= weights * (1 + dispersion * (count - 1)) / count
        total += term
        first += count * term
        second += count**2 * term
    mean = first / total
    return np.log(total) - np.log1p(dispersion * means) / dispersion, mean, second / total - mean**2


def fit_rates(
    counts: np.ndarray,
    library_sizes: np.ndarray,
    dispersion: np.ndarray | float,
    start: np.ndarray | None = None,
    last_step: float = LAST_STEP,
) -> np.ndarray:
    """Return each feature's maximum-likelihood mean per unit of library size, as a column.

    Every row needs a positive count. Newton's method runs on the log rate, in steps of at most 1.
    """
    rates = counts.sum(axis=1, keepdims=True) / library_sizes.sum() if start is None else start
    shifted = 1 + dispersion * counts
    for _ in range(MAX_ITERATIONS):
        means = rates * library_sizes
        damping = 1 / (1 + dispersion * means)
        score, curvature = np.vecdot(counts - means, damping), np.vecdot(means * shifted, damping**2)
        steps = (score / curvature).clip(-1, 1)[:, None]
        rates = rates * np.exp(steps)
        if (np.abs(steps) < last_step).all():
            break
    return rates


def adjusted_profile(
    counts: np.ndarray, library_sizes: np.ndarray, grid: np.ndarray, last_step: float = LAST_STEP
) -> np.ndarray:
    """Return the Cox-Reid adjusted log-likelihood of each feature at each dispersion of `grid`.

    That is the log-likelihood at the feature's best rate, minus half the log of the information about it.
    """
    distinct, rates = np.unique_inverse(counts), None
    profile = np.empty((len(counts), len(grid)))
    for point, dispersion in enumerate(grid):
        rates = fit_rates(counts, library_sizes, dispersion, rates, last_step)
        means = rates * library_sizes
        adjustment = np.log(information(means, dispersion).sum(axis=1)) / 2
        profile[:, point] = log_density(counts, means, dispersion, distinct).sum(axis=1) - adjustment
    return profile
