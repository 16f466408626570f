"""Comparing nested linear models whose columns need not be independent."""

import numpy as np
from scipy.special import fdtrc


def residuals(matrix: np.ndarray, response: np.ndarray) -> tuple[np.ndarray, int]:
    """Return the least-squares residuals of `response`, and their degrees of freedom."""
    coefficients, _, rank, _ = np.linalg.lstsq(matrix, response, rcond=1e-9)
    return response - matrix @ coefficients, len(matrix) - int(rank)


def added_variance(
    base: np.ndarray, added: np.ndarray, responses: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return, per column of `responses`, the share of its variance that `added` explains beyond `base`, and
    the F-test's p-value. They are 0 and 1 where nothing can be tested.
    """
    before, df_before = residuals(base, responses)
    after, df_after = residuals(np.hstack([base, added]), responses)
    if df_after in (0, df_before):
        return np.zeros(responses.shape[1]), np.ones(responses.shape[1])
    left = (after**2).sum(axis=0) + 1e-12
    gained = np.maximum((before**2).sum(axis=0) - left, 0)
    statistic = gained / (df_before - df_after) / (left / df_after)
    total = responses.var(axis=0) * len(responses) + 1e-12
    return gained / total, fdtrc(df_before - df_after, df_after, statistic)
