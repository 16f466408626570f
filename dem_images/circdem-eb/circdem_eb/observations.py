"""The counts as the model sees them: behind a detector's threshold and, for ratios, beside a linear count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

MAX_THRESHOLD = 10
LEAST_LOG_PROBABILITY = -60


@dataclass(frozen=True, eq=False)
class Observations:
    """Each array is features by samples.

    Attributes
    ----------
    counts
        0 means fewer than `threshold`.
    exposure
        The factor on a cell's mean, beside its sample's depth. It is 0 for a cell that is left out.
    exposure_variance
        The squared coefficient of variation of `exposure`, which adds to the dispersion. None if exact.
    """

    counts: np.ndarray
    exposure: np.ndarray
    exposure_variance: np.ndarray | None
    threshold: int

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        variance = None if self.exposure_variance is None else self.exposure_variance[rows]
        return replace(
            self, counts=self.counts[rows], exposure=self.exposure[rows], exposure_variance=variance
        )

    @property
    def known(self) -> np.ndarray:
        return self.exposure > 0

    def expected(self, depth: np.ndarray) -> np.ndarray:
        """Return each feature's total, dealt out to the samples in proportion to depth times exposure."""
        scale = depth * self.exposure
        return scale * (self.counts.sum(axis=1) / scale.sum(axis=1))[:, None]

    def total_dispersion(self, biological: np.ndarray) -> np.ndarray:
        return biological if self.exposure_variance is None else biological + self.exposure_variance

    def completed(self, mean: np.ndarray, dispersion: np.ndarray) -> np.ndarray:
        """Return the counts with each 0 replaced by the expectation of what the threshold hides."""
        if self.threshold == 1:
            return self.counts
        return np.where(self.counts > 0, self.counts, below_threshold(mean, dispersion, self.threshold)[1])


def observe(counts: np.ndarray, threshold: int, hosts: Sequence[np.ndarray] = ()) -> Observations:
    """Return the observations of some features. For ratios, `hosts` is their rows of `host_exposures`."""
    counts = np.where(counts >= threshold, counts, 0.0)
    if not hosts:
        return Observations(counts, np.ones_like(counts), None, threshold)
    levels, variances = hosts
    typical = levels.sum(axis=1) / np.maximum(np.count_nonzero(levels, axis=1), 1)
    exposure = np.divide(levels, typical[:, None], out=np.zeros_like(levels), where=levels > 0)
    return Observations(counts * (levels > 0), exposure, variances, threshold)


def detect_threshold(counts: np.ndarray) -> int:
    """Return the least count k that is over half as frequent as k + 1, or 1 if there is no such small k."""
    frequencies = [np.count_nonzero(counts == value) for value in range(1, MAX_THRESHOLD + 2)]
    return 1 + int(np.argmax(2 * np.array(frequencies[:-1]) > frequencies[1:]))


def relative_probabilities(success: np.ndarray, size: np.ndarray, threshold: int) -> list[np.ndarray]:
    """Return P(k) / P(0) of a negative binomial for k from 1 to ``threshold - 1``."""
    ratios: list[np.ndarray] = []
    for count in range(1, threshold):
        step = success * ((size + (count - 1)) / count)
        ratios.append(ratios[-1] * step if ratios else step)
    return ratios


def below_threshold(
    mean: np.ndarray, dispersion: np.ndarray, threshold: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return P(y < threshold) and E(y | y < threshold) of a negative binomial."""
    odds = mean * dispersion
    ratios = relative_probabilities(odds / (1 + odds), 1 / dispersion, threshold)
    total = sum(ratios, np.ones_like(odds))
    zero = np.exp(np.maximum(-np.log1p(odds) / dispersion, LEAST_LOG_PROBABILITY))
    return zero * total, sum(count * ratio for count, ratio in enumerate(ratios, 1)) / total
