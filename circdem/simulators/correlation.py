"""SPsimSeq's correlation between features, in a low-rank form that never builds the square matrix."""

import numpy as np

from circdem.stats.chunks import row_chunks

TREND_POINTS = 101
ROBUSTNESS_PASSES = 3
LOWEST_TREND = 1e-6


def correlation_loadings(log_cpm: np.ndarray) -> np.ndarray:
    """Return a matrix shaped like `log_cpm` whose product with its own transpose is the correlation matrix.

    The correlation is weighted by a voom trend that, as published, takes the log CPM for counts.
    """
    log_totals = np.log2(log_cpm.sum(axis=0) + 1) - np.log2(1e6)
    levels, spreads = np.empty((2, len(log_cpm)))
    for chunk in row_chunks(*log_cpm.shape):
        voom_values = np.log2(log_cpm[chunk] + 0.5) - log_totals
        levels[chunk], spreads[chunk] = voom_values.mean(axis=1), voom_values.std(axis=1, ddof=1)
    grid, trend = lowess(levels + log_totals.mean(), np.sqrt(spreads))

    loadings = np.empty(log_cpm.shape)
    for chunk in row_chunks(*log_cpm.shape):
        weights = np.interp(levels[chunk, None] + log_totals, grid, trend).clip(min=LOWEST_TREND) ** -4
        centres = np.average(log_cpm[chunk], axis=1, weights=weights, keepdims=True)
        deviations = weights * (log_cpm[chunk] - centres)
        lengths = np.linalg.norm(deviations, axis=1, keepdims=True)
        loadings[chunk] = deviations / np.where(lengths > 0, lengths, 1)
    return loadings


def lowess(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return Cleveland's robust local lines through the nearest half of the points, on an even grid."""
    order = np.argsort(x)
    x, y = x[order], y[order]
    grid = np.linspace(x[0], x[-1], TREND_POINTS)
    neighbours = len(x) // 2
    window_centres = (x[:-neighbours] + x[neighbours:]) / 2
    windows = [slice(start, start + neighbours) for start in np.searchsorted(window_centres, grid)]

    robustness = np.ones(len(x))
    for _ in range(ROBUSTNESS_PASSES + 1):
        curve = np.array(
            [
                _local_line(x[window] - point, y[window], robustness[window])
                for point, window in zip(grid, windows, strict=True)
            ]
        )
        residuals = np.abs(y - np.interp(x, grid, curve))
        scale = 6 * np.median(residuals)
        if scale == 0:
            break
        robustness = (1 - np.minimum(residuals / scale, 1) ** 2) ** 2
    return grid, curve


def _local_line(offsets: np.ndarray, y: np.ndarray, robustness: np.ndarray) -> float:
    """Return the height at offset 0 of the line fitted with tricube weights."""
    radius = max(-offsets[0], offsets[-1])
    distances = np.abs(offsets) / (radius or 1)
    closeness = 1 - distances * distances * distances
    weights = robustness * closeness * closeness * closeness
    if not weights.any():
        return float(np.median(y))
    weights /= weights.sum()
    centre, height = weights @ offsets, weights @ y
    variance = weights @ (offsets - centre) ** 2
    if variance <= (1e-3 * radius) ** 2:
        return float(height)
    return float(height - centre * (weights @ ((offsets - centre) * y)) / variance)
