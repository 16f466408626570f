"""What sets one sample apart from another: its depth, how many molecules it holds, and how noisy it is."""

from dataclasses import dataclass

import numpy as np

from circdem_eb.observations import Observations

ROUNDS = 6
# Imagined features on which all samples agree, so that a handful of real ones cannot give a factor of 0.
PSEUDO_FEATURES = 2.0
NOISE_PSEUDO_FEATURES = 10.0
NOISE_RANGE = 0.25, 10
COMPLEXITY_RANGE = 0.1, 10
TINY = 1e-9


@dataclass(frozen=True, eq=False)
class SampleScales:
    """Per sample, each relative to a typical one."""

    depth: np.ndarray
    complexity: np.ndarray
    noise: np.ndarray


def centred(factors: np.ndarray) -> np.ndarray:
    return factors / np.exp(np.log(factors).mean())


def _variance_ratios(data: Observations, expected: np.ndarray) -> np.ndarray:
    """Return each feature's variance over that of Poisson counts."""
    squares = (data.counts - expected) ** 2 / np.maximum(expected, TINY)
    return squares.sum(axis=1) / np.maximum(data.known.sum(axis=1) - 1, 1)


def estimate_depth(data: Observations, unchanged: np.ndarray) -> np.ndarray:
    """Return column sums over their expectations, with features weighted by precision and by `unchanged`.

    Ratios of non-zero counts, as in TMM, understate differences in depth when most counts are 0, 1 or 2.
    """
    counts = data.counts
    if data.threshold > 1:
        # Counts near the threshold would misstate the differences.
        unchanged = unchanged / (1 + (4 * data.threshold / counts.mean(axis=1)) ** 4)
        unchanged /= unchanged.max()
    depth = centred((counts.sum(axis=0) + 1) / (counts.sum(axis=1) @ data.exposure + 1))
    for _ in range(ROUNDS):
        expected = data.expected(depth)
        weights = unchanged / np.maximum(_variance_ratios(data, expected), 1)
        depth = centred(depth * (weights @ counts + PSEUDO_FEATURES) / (weights @ expected + PSEUDO_FEATURES))
    return depth


def estimate_complexity(counts: np.ndarray, unchanged: np.ndarray) -> np.ndarray:
    """Return the factors c for which 1 - exp(-rate of the feature * c) matches each sample's detections."""
    partly_seen = ~counts.all(axis=1)
    seen, unchanged = counts[partly_seen] > 0, unchanged[partly_seen]
    rates, complexity = -np.log1p(-seen.mean(axis=1)), np.ones(counts.shape[1])
    for _ in range(ROUNDS):
        expected = -np.expm1(-np.outer(rates, complexity))
        complexity = centred(
            complexity * _correction(unchanged @ seen, unchanged @ expected, unchanged.sum())
        )
        complexity = complexity.clip(*COMPLEXITY_RANGE)
        expected = -np.expm1(-np.outer(rates, complexity))
        rates = rates * seen.sum(axis=1) / expected.sum(axis=1)
    return complexity


def _correction(seen: np.ndarray, expected: np.ndarray, total: float) -> np.ndarray:
    def rate(detections: np.ndarray) -> np.ndarray:
        return -np.log1p(-(detections + PSEUDO_FEATURES) / (total + 2 * PSEUDO_FEATURES))

    return rate(seen) / rate(expected)


def estimate_noise(data: Observations, unchanged: np.ndarray) -> np.ndarray:
    """Return factors on the dispersion that give every sample an equal share of the squared residuals."""
    expected, known = data.expected(estimate_depth(data, unchanged)), data.known
    level = expected.sum(axis=1) / known.sum(axis=1)
    dispersion = np.maximum((_variance_ratios(data, expected) - 1) / level, 0.01)
    # Counting noise and dropouts say nothing about these factors.
    weights = unchanged * dispersion * level / (1 + dispersion * level) * (data.counts > 0).mean(axis=1) ** 4
    expected = np.maximum(expected, TINY)
    ratios, noise = data.counts / expected, np.ones(known.shape[1])
    for _ in range(ROUNDS):
        precision = known / (1 / expected + np.outer(dispersion, noise))
        leverage = precision / precision.sum(axis=1, keepdims=True)
        residuals = ratios - (leverage * ratios).sum(axis=1, keepdims=True)
        squares = residuals**2 * precision / np.maximum(1 - leverage, TINY) + 1e-6
        shares = np.where(known, squares / squares.mean(axis=1, keepdims=True, where=known), 1)
        noise = centred(noise * (weights @ shares) + NOISE_PSEUDO_FEATURES).clip(*NOISE_RANGE)
    return noise
