"""Linear counts as exposures, with the unknown ones predicted from the same feature's known ones."""

import numpy as np

from circdem_eb.design import Design

# Jeffreys' prior for a Poisson rate.
PSEUDO_COUNT = 0.5
DEPTH_ROUNDS = 5
# Ridge penalties, in units of one sample's information. The tested terms are all but free, so that a host
# is never taken to have stayed the same.
FREE_PENALTY, NUISANCE_PENALTY = 1e-3, 0.5
# A prediction whose variance is more than this many times one sample's is not used.
MAX_LEVERAGE = 3
TYPICAL_VARIANCE_WEIGHT = 4
# Entries of the features' information matrices that are held at once.
BATCH_ENTRIES = 500_000


def host_exposures(linear: np.ndarray, design: Design) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's linear level, or 0 if nothing tells it, and the variance of its logarithm.

    A known count l gives ``l + 1/2`` with variance ``1 / (l + 1/2)``. An unknown one (NaN) is predicted by
    regressing the feature's known log counts on the design.
    """
    known = ~np.isnan(linear)
    levels = np.where(known, linear + PSEUDO_COUNT, 1)
    variances = 1 / levels
    informative = np.nansum(linear, axis=1) > 0
    if len(incomplete := np.flatnonzero(informative & ~known.all(axis=1))):
        depth, typical = _log_depths(np.log(levels[informative]), known[informative])
        columns, penalties = _predictors(design)
        batches = 1 + len(incomplete) * columns.size // BATCH_ENTRIES
        for rows in np.array_split(incomplete, batches):
            logs, variance, usable = _predict(
                np.log(levels[rows]) - depth, known[rows], columns, penalties, typical
            )
            levels[rows] = np.where(known[rows], levels[rows], usable * np.exp(logs + depth))
            variances[rows] = np.where(known[rows], variances[rows], usable * variance)
    return levels * informative[:, None], variances


def _log_depths(logs: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the samples' effects in a two-way fit of the known log counts, and the residual variance."""
    depth = np.zeros(logs.shape[1])
    for _ in range(DEPTH_ROUNDS):
        residuals = known * (logs - depth - (logs - depth).mean(axis=1, keepdims=True, where=known))
        depth += residuals.sum(axis=0) / (known.sum(axis=0) + 1)
    return depth, (residuals**2).sum() / max(known.sum() - len(known), 1)


def _predictors(design: Design) -> tuple[np.ndarray, np.ndarray]:
    free = np.column_stack([np.ones(len(design.blocks)), *design.directions])
    columns = np.hstack([free, *design.nuisance])
    return columns, np.where(np.arange(columns.shape[1]) < free.shape[1], FREE_PENALTY, NUISANCE_PENALTY)


def _predict(
    logs: np.ndarray, known: np.ndarray, columns: np.ndarray, penalties: np.ndarray, typical: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the predictions, their variances, and which of them the known cells determine."""
    spread = np.linalg.solve((columns.T * known[:, None]) @ columns + np.diag(penalties), columns.T)
    leverage = (spread * columns.T).sum(axis=1)
    centre = logs.mean(axis=1, keepdims=True, where=known)
    fitted = centre + (spread @ (known * (logs - centre))[..., None])[..., 0] @ columns.T
    squares, freedom = (known * (logs - fitted) ** 2).sum(axis=1), (known * (1 - leverage)).sum(axis=1)
    residual = (squares + TYPICAL_VARIANCE_WEIGHT * typical) / (freedom + TYPICAL_VARIANCE_WEIGHT)
    # The unknown cells of a group share one error of prediction, which so does not average out over them.
    sharing = np.maximum((~known).sum(axis=1, keepdims=True) / 2, 1)
    return fitted, residual[:, None] * (1 + sharing * leverage), leverage <= MAX_LEVERAGE
