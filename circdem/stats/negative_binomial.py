"""The negative binomial with variance ``mean + dispersion * mean**2``. Counts are features by samples."""

import numpy as np


def below_threshold(
    means: np.ndarray, dispersion: np.ndarray | float, threshold: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the log probability of a count below `threshold`, and the mean of such a count."""
    odds = means / (1 + dispersion * means)
    term, total, weighted = np.ones_like(odds), np.ones_like(odds), np.zeros_like(odds)
    for count in range(1, threshold):
        term = term * odds * (1 + dispersion * (count - 1)) / count
        total += term
        weighted += count * term
    return np.log(total) - np.log1p(dispersion * means) / dispersion, weighted / total
