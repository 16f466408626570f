"""What sets one sample apart from another: its depth, how many molecules it holds, and how noisy it is."""

from dataclasses import dataclass

import numpy as np

ROUNDS = 6
# Imagined features on which all samples agree, so that a handful of real ones cannot give a factor of 0.
PSEUDO_FEATURES = 2.0
NOISE_PSEUDO_FEATURES = 10.0
NOISE_RANGE = 0.25, 10
COMPLEXITY_RANGE = 0.1, 10


@dataclass(frozen=True, eq=False)
class SampleScales:
    """Per sample, each relative to a typical one."""

    depth: np.ndarray
    complexity: np.ndarray
    noise: np.ndarray


def centred(factors: np.ndarray) -> np.ndarray:
    return factors / np.exp(np.log(factors).mean())


def estimate_depth(counts: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Column sums in which a feature counts by its `trust` and by its precision.

    Ratios of non-zero counts, as in TMM, understate differences in depth when most counts are 0, 1 or 2.
    """
    depth = centred(counts.sum(axis=0) + 1)
    for _ in range(ROUNDS):
        expected = np.outer(counts.sum(axis=1), depth / depth.sum())
        variance_ratio = ((counts - expected) ** 2 / expected).sum(axis=1) / (len(depth) - 1)
        weights = trust / np.maximum(variance_ratio, 1)
        depth = centred(weights @ counts + PSEUDO_FEATURES * depth / depth.mean())
    return depth


def estimate_complexity(counts: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """The factors c for which 1 - exp(-rate of the feature * c) matches each sample's detections."""
    partly_seen = ~counts.all(axis=1)
    seen, trust = counts[partly_seen] > 0, trust[partly_seen]
    rates, complexity = -np.log1p(-seen.mean(axis=1)), np.ones(counts.shape[1])
    for _ in range(ROUNDS):
        expected = -np.expm1(-np.outer(rates, complexity))
        complexity = centred(complexity * _correction(trust @ seen, trust @ expected, trust.sum()))
        complexity = complexity.clip(*COMPLEXITY_RANGE)
        expected = -np.expm1(-np.outer(rates, complexity))
        rates = rates * seen.sum(axis=1) / expected.sum(axis=1)
    return complexity


def _correction(seen: np.ndarray, expected: np.ndarray, total: float) -> np.ndarray:
    def rate(detections: np.ndarray) -> np.ndarray:
        return -np.log1p(-(detections + PSEUDO_FEATURES) / (total + 2 * PSEUDO_FEATURES))

    return rate(seen) / rate(expected)


def estimate_noise(counts: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Factors on the dispersion under which every sample has an equal share of the squared residuals."""
    depth = estimate_depth(counts, trust)
    level = counts.sum(axis=1) / depth.sum()
    expected = np.outer(level, depth)
    excess = ((counts - expected) ** 2 / expected).sum(axis=1) / (len(depth) - 1) - 1
    dispersion = np.maximum(excess / expected.mean(axis=1), 0.01)[:, None]
    # Counting noise and dropouts say nothing about these factors.
    beyond_counting = dispersion[:, 0] * level / (1 + dispersion[:, 0] * level)
    weights = trust * beyond_counting * (counts > 0).mean(axis=1) ** 4
    noise = np.ones(len(depth))
    for _ in range(ROUNDS):
        precision = 1 / (1 / expected + dispersion * noise)
        leverage = precision / precision.sum(axis=1, keepdims=True)
        ratios = counts / expected
        residuals = ratios - (leverage * ratios).sum(axis=1, keepdims=True)
        squares = residuals**2 * precision / (1 - leverage) + 1e-6
        shares = weights @ (squares / squares.mean(axis=1, keepdims=True))
        noise = centred(noise * shares + NOISE_PSEUDO_FEATURES).clip(*NOISE_RANGE)
    return noise


def estimate_scales(counts: np.ndarray, trust: np.ndarray, library_sizes: np.ndarray | None) -> SampleScales:
    depth = estimate_depth(counts, trust) if library_sizes is None else centred(library_sizes)
    return SampleScales(depth, estimate_complexity(counts, trust), estimate_noise(counts, trust))
