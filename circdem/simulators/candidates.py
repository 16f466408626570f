"""SPsimSeq's choice of the source features that serve as truly changed."""

from dataclasses import dataclass

import numpy as np

from circdem.simulators.densities import histograms
from circdem.simulators.poisson_regression import fit_poisson
from circdem.stats.chunks import row_chunks

MIN_DIFFERENCE = 0.5
MIN_T = 2.5
MIN_SHAPE = 5

# Each term is (power of the bin's midpoint, whether it applies to the second group alone).
SHAPE_DESIGNS = (
    ((0, False), (1, False), (0, True), (2, False), (1, True), (2, True)),
    ((0, False), (1, False), (0, True), (2, False), (1, True)),
    ((0, False), (1, False), (0, True), (1, True)),
)


@dataclass(frozen=True, eq=False)
class Screen:
    """Per feature, how far its two groups differ. `shape` is NaN where the first two already rule it out."""

    difference: np.ndarray
    t: np.ndarray
    shape: np.ndarray

    @property
    def is_candidate(self) -> np.ndarray:
        return self.shape >= MIN_SHAPE


def screen_features(log_cpm: np.ndarray, in_b: np.ndarray) -> Screen:
    difference, t, shape = np.full((3, len(log_cpm)), np.nan)
    for chunk in row_chunks(*log_cpm.shape):
        difference[chunk], t[chunk] = _compare_means(log_cpm[chunk, ~in_b], log_cpm[chunk, in_b])
    promising = np.flatnonzero((difference >= MIN_DIFFERENCE) & (t >= MIN_T))
    for chunk in row_chunks(len(promising), len(in_b)):
        values = log_cpm[promising[chunk]]
        shape[promising[chunk]] = _shape_statistic(values[:, ~in_b], values[:, in_b])
    return Screen(difference, t, shape)


@np.errstate(divide="ignore", invalid="ignore")
def _compare_means(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    size_1, size_2 = first.shape[1], second.shape[1]
    difference = np.abs(first.mean(axis=1) - second.mean(axis=1))
    pooled_variance = (size_1 * first.var(axis=1) + size_2 * second.var(axis=1)) / (size_1 + size_2 - 2)
    return difference, difference / np.sqrt(pooled_variance * (1 / size_1 + 1 / size_2))


def _shape_statistic(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the summed squared Wald ratios of the terms by which the groups' histograms differ."""
    groups = histograms(first), histograms(second)
    counts = np.hstack([group.counts for group in groups])
    midpoints = np.hstack([group.midpoints for group in groups])
    offsets = np.log(np.hstack([group.normal_counts for group in groups]))
    used = np.hstack([group.used for group in groups])
    in_second = np.arange(used.shape[1]) >= groups[0].used.shape[1]

    statistic = np.zeros(len(first))
    pending = np.arange(len(first))
    for terms in SHAPE_DESIGNS:
        design = np.stack([midpoints[pending] ** power * (in_second if own else 1) for power, own in terms])
        fits = fit_poisson(counts[pending], design, offsets[pending], used[pending])
        statistic[pending] = (fits.wald_ratios()[:, [own for _, own in terms]] ** 2).sum(axis=1)
        pending = pending[fits.failed]
    return statistic
