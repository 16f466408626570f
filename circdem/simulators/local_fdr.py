"""The local false discovery rate of p-values (Strimmer 2008), as in the R package fdrtool."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class LocalFdr:
    """`null_share` is estimated from the p-values at or above `cutoff`; `rates` has one entry per p-value."""

    cutoff: float
    null_share: float
    rates: np.ndarray


def local_fdr(p_values: np.ndarray) -> LocalFdr:
    cutoff = _null_cutoff(p_values)
    null_share = min(1.0, float(np.mean(p_values >= cutoff)) / (1 - cutoff)) if cutoff < 1 else 1.0
    density = _grenander_density(p_values, null_share)
    rates = np.divide(null_share, density, out=np.ones(len(p_values)), where=density > null_share)
    # Where the density is the null's, rounding must not leave a feature a sliver of evidence.
    rates[rates > 1 - 1e-9] = 1
    return LocalFdr(cutoff, null_share, rates)


def _null_cutoff(p_values: np.ndarray) -> float:
    """Raise the cut-off for as long as that lowers the estimated share of non-null p-values above it."""
    shares = [min(1, np.mean(p_values >= level) / (1 - level)) for level in np.arange(19) * 0.05]
    rough_null_share = float(np.quantile(shares, 0.1))
    complements = 1 - p_values

    def non_null_share(width: float) -> float:
        inside = float(np.mean(complements < width))
        return max(0, 1 - rough_null_share * width / inside) if inside else 0

    width = float(np.quantile(complements, min(0.99, rough_null_share)))
    while non_null_share(0.9 * width) < non_null_share(width):
        width *= 0.9
    return 1 - width


def _grenander_density(p_values: np.ndarray, null_share: float) -> np.ndarray:
    """Return the slope of the distribution function's least concave majorant, right of each p-value."""
    from scipy.optimize import isotonic_regression  # Slow to import, and most commands never get here.

    knots, ties = np.unique(p_values, return_counts=True)
    heights = np.minimum(ties.cumsum() / len(p_values), 1 - null_share * (1 - knots))
    heights = np.maximum(heights, null_share * knots)
    if knots[0] > 0:
        knots, heights = np.append(0, knots), np.append(0, heights)
    if knots[-1] < 1:
        knots, heights = np.append(knots, 1), np.append(heights, 1)
    heights[-2] = 1 - null_share * (1 - knots[-2])

    # Widths have a floor because the slope between two p-values near 1e-308 overflows.
    widths = np.diff(knots).clip(min=1e-300)
    slopes = isotonic_regression(np.diff(heights) / widths, weights=widths, increasing=False).x
    return slopes[np.searchsorted(knots, p_values).clip(max=len(slopes) - 1)]
