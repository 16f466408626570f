"""SPsimSeq's marginal laws: a histogram of log CPM, smoothed as a normal law times a polynomial tilt."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from circdem.simulators.poisson_regression import EPSILON, fit_poisson
from circdem.stats.chunks import row_chunks

BINS_PER_VALUE = 0.7
DEGREES = (4, 3, 2, 1)
MIN_POSITIVE_VALUES = 4
NARROWEST_RANGE = 1e-6


@dataclass(frozen=True, eq=False)
class Histograms:
    """One per row, padded to the same number of bins; `used` is false on the padding."""

    first_edges: np.ndarray
    widths: np.ndarray
    used: np.ndarray
    counts: np.ndarray
    midpoints: np.ndarray
    normal_counts: np.ndarray


@dataclass(frozen=True, eq=False)
class Densities:
    """One per row. Padding has probability 0, and degree 0 means the normal law alone."""

    first_edges: np.ndarray
    widths: np.ndarray
    degrees: np.ndarray
    probabilities: np.ndarray

    def sample(self, rows: np.ndarray, quantiles: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return a uniform value in one bin, for each of `rows` and each of its `quantiles`.

        As published, that is the first bin whose cumulative probability is *nearest* to the quantile.
        """
        bins = np.empty(quantiles.shape)
        for chunk in row_chunks(len(rows), self.probabilities.shape[1]):
            cumulative = self.probabilities[rows[chunk]].cumsum(axis=1)
            lower, upper = cumulative[:, :-1], cumulative[:, 1:]
            # A bin that adds no probability loses every tie, so it shares its boundary with the next one.
            boundaries = np.where(upper > lower, (lower + upper) / 2, np.inf)
            boundaries = np.minimum.accumulate(boundaries[:, ::-1], axis=1)
            for column in range(quantiles.shape[1]):
                bins[chunk, column] = (boundaries < quantiles[chunk, column, None]).sum(axis=1)
        return self.first_edges[rows, None] + (bins + rng.random(bins.shape)) * self.widths[rows, None]


def histograms(values: np.ndarray) -> Histograms:
    rows, size = values.shape
    first_edges, widths, bins = _round_bins(values)
    most_bins = int(bins.max(initial=1))
    used = np.arange(most_bins) < bins[:, None]
    edges = first_edges[:, None] + widths[:, None] * np.arange(most_bins + 1)

    positions = np.ceil((values - first_edges[:, None]) / widths[:, None] - 1e-7) - 1
    cells = positions.clip(0, bins[:, None] - 1).astype(int) + most_bins * np.arange(rows)[:, None]
    counts = np.bincount(cells.ravel(), minlength=used.size).reshape(used.shape)

    spread = values.std(axis=1, ddof=1, keepdims=True).clip(min=EPSILON)
    normal_shares = np.diff(ndtr((edges - values.mean(axis=1, keepdims=True)) / spread), axis=1)
    normal_shares[normal_shares == 0] = EPSILON
    normal_shares[~values.any(axis=1)] = 1
    midpoints = (edges[:, :-1] + edges[:, 1:]) / 2
    return Histograms(first_edges, widths, used, counts, midpoints, size * normal_shares)


def _round_bins(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the first edge, width and number of bins. The width is 1, 2 or 5 times a power of ten."""
    lowest, highest = values.min(axis=1), values.max(axis=1)
    constant = highest - lowest < NARROWEST_RANGE
    wanted = np.where(constant, 1, highest - lowest) / round(BINS_PER_VALUE * values.shape[1])
    power = 10 ** np.floor(np.log10(wanted))
    widths = power * np.array([1, 2, 5, 10])[np.searchsorted([1.4, 2.8, 7], wanted / power)]
    first, last = np.floor(lowest / widths + 1e-10), np.ceil(highest / widths - 1e-10)

    first_edges, bins = first * widths, (last - first).astype(int)
    first_edges[constant], widths[constant], bins[constant] = lowest[constant], NARROWEST_RANGE, 1
    first_edges[highest == 0], widths[highest == 0] = -1, 1
    return first_edges, widths, bins


def fit_densities(values: np.ndarray) -> Densities:
    """Tilt each row's normal law by the polynomial of the highest degree that gives a good fit."""
    first_edges, widths, bins = _round_bins(values)
    degrees = np.zeros(len(values), dtype=int)
    probabilities = np.zeros((len(values), bins.max(initial=1)))
    for chunk in row_chunks(*values.shape):
        degrees[chunk], expected = _smooth(values[chunk])
        probabilities[chunk, : expected.shape[1]] = expected / expected.sum(axis=1, keepdims=True)
    return Densities(first_edges, widths, degrees, probabilities)


def _smooth(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    binned = histograms(values)
    degrees = np.zeros(len(values), dtype=int)
    expected = binned.normal_counts * binned.used
    pending = np.flatnonzero(np.count_nonzero(values, axis=1) >= MIN_POSITIVE_VALUES)
    for degree in DEGREES:
        design = np.stack([binned.midpoints[pending] ** power for power in range(degree + 1)])
        offsets = np.log(binned.normal_counts[pending])
        fits = fit_poisson(binned.counts[pending], design, offsets, binned.used[pending])
        degrees[pending[fits.good]] = degree
        expected[pending[fits.good]] = fits.means[fits.good]
        pending = pending[~fits.good]
    return degrees, expected
