"""The likelihood of a feature's counts on the grid, for every labelling at once.

Each sample's log likelihood is computed at a few offsets of its log mean, the *nodes*. A labelling's log
likelihood is a weighted sum of these terms, so all labellings together cost one matrix product.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from circdem_eb.design import Design
from circdem_eb.grid import LOG2FC, Grid
from circdem_eb.observations import (
    LEAST_LOG_PROBABILITY,
    Observations,
    below_threshold,
    relative_probabilities,
)
from circdem_eb.sample_scales import SampleScales

LEVEL_ROUNDS = 2
# Tables are in single precision, which would lose the likelihood of larger counts in rounding. At this mean,
# counting noise is already far below the smallest dispersion.
MAX_MEAN_COUNT = 2000
# The largest natural-log offset of a sample. It limits a slope's effect on a sample with an extreme value.
MAX_OFFSET = 4.0
# Chebyshev's points of the second kind, and the least half width over which they are spread.
NODES = np.cos(np.linspace(np.pi, 0, 5))
MIN_HALF_WIDTH = 0.05
LEAST_EXPOSURE = 1e-12


@dataclass(frozen=True, eq=False)
class Likelihoods:
    """Log likelihoods of some features.

    Attributes
    ----------
    unchanged
        Features by shapes, up to a constant per feature.
    terms
        Effects by terms by features by variants. A labelling's `CountModel.weights` add the terms up to its
        log likelihood, with the same constant. The last term always has the weight 1.
    """

    unchanged: np.ndarray
    terms: np.ndarray

    def changed(self, weights: np.ndarray) -> np.ndarray:
        """Return features by effects by variants, from one labelling's weights (effects by terms)."""
        effects, count, features, _ = self.terms.shape
        sums = weights[:, None] @ self.terms.reshape(effects, count, -1)
        return sums.reshape(effects, features, -1).swapaxes(0, 1)


class CountModel:
    """Zero-inflated negative binomials behind a threshold. An *effect* is a direction with a fold change.

    Attributes
    ----------
    weights
        Effects by labellings by terms.
    """

    def __init__(self, grid: Grid, scales: SampleScales, design: Design, reads: np.ndarray) -> None:
        """`reads` is each sample's typical count, relative to the other samples'."""
        self.grid, self._scales, self._blocks = grid, scales, design.blocks.shape[1]
        offsets = _offsets(design)
        nodes, node_weights = _interpolation(offsets)
        regained = _regained(offsets, reads, design.blocks, grid)
        self.weights = np.concatenate(
            [node_weights, regained, np.ones_like(regained[..., :1])], axis=2, dtype=np.float32
        )

        # Opposite changes of equal groups have the same nodes, which are computed once.
        sizes = np.broadcast_to(np.resize(np.abs(LOG2FC), len(nodes))[:, None, None], (*nodes.shape[:2], 1))
        rows = np.concatenate([nodes.round(9), sizes], axis=2).reshape(-1, nodes.shape[2] + 1)
        distinct, positions = np.unique(rows, axis=0, return_inverse=True)
        self._node_positions = positions.reshape(nodes.shape[:2])
        folds = np.exp(distinct[:, :-1].T[..., None]) * 2 ** np.outer(distinct[:, -1], grid.level_shift)

        dropout = grid.dropout ** scales.complexity[:, None]
        moved = dropout[:, None, grid.shape] ** np.where(grid.moves_dropout, folds, 1)
        # Dropouts leave the mean as it is: the fewer the detections, the higher each.
        self._dropout, self._moved_dropout = dropout[:, None].astype(np.float32), moved.astype(np.float32)
        self._folds = (folds * (1 - dropout[:, None, grid.shape]) / (1 - moved)).astype(np.float32)

    def likelihoods(self, data: Observations, spent: np.ndarray) -> Likelihoods:
        """`spent` is each feature's degrees of freedom that its exposure has taken."""
        shape, known = self.grid.shape, data.known.T
        shrink = np.minimum(1, MAX_MEAN_COUNT / data.counts.mean(axis=1))
        counts = np.ascontiguousarray(np.ceil(data.counts.T * shrink), dtype=np.float32)
        exposure = np.maximum(data.exposure * self._scales.depth, LEAST_EXPOSURE).T[..., None]
        scale = exposure.astype(np.float32) / (1 - self._dropout)
        dispersion = (self._scales.noise[:, None] * self.grid.dispersion)[:, None]
        if data.exposure_variance is not None:
            dispersion = dispersion + data.exposure_variance.T[..., None]
        dispersion = dispersion.astype(np.float32)

        level, information = _fit_level(data, counts, scale, dispersion, self._dropout)
        odds = level * scale * dispersion
        # Cox and Reid's adjustment, for the mean and for the nuisance effects.
        common = _gamma_terms(counts, dispersion) - (1 + spent[:, None]) * np.log(information) / 2
        unchanged = _log_terms(data, counts, odds.copy(), 1 / dispersion, self._dropout).sum(axis=0) + common
        top = unchanged.max(axis=1, keepdims=True)

        samples, nodes, variants = self._folds.shape
        by_node = _log_terms(
            data,
            counts,
            np.tile(odds[..., shape], nodes) * self._folds.reshape(samples, 1, -1),
            np.tile(1 / dispersion[..., shape], nodes),
            self._moved_dropout.reshape(samples, 1, -1),
        )
        by_node = np.moveaxis(by_node.reshape(*counts.shape, nodes, variants), 2, 0)
        terms = np.empty((*self.weights.shape[::2], counts.shape[1], variants), dtype=np.float32)
        for effect_terms, (first, *others) in zip(terms, self._node_positions, strict=True):
            for number, node in enumerate(others):
                np.subtract(by_node[node], by_node[first], out=effect_terms[number * samples :][:samples])
            by_node[first].sum(axis=0, out=effect_terms[-1])
        terms[:, -1] += (common - top)[:, shape].astype(np.float32)

        # Depth stops adding to a sample's weight as dispersion takes over from counting noise.
        counting = (information / (1 + odds.sum(axis=0) / known.sum(axis=0)[:, None]) ** 2)[:, shape]
        terms[:, -3] = counting
        terms[:, -2] = counting * np.minimum(spent / max(self._blocks - 1, 1), 1)[:, None]
        return Likelihoods((unchanged - top).astype(np.float32), terms)


def _offsets(design: Design) -> np.ndarray:
    """Return effects by labellings by samples: changes of the log mean that keep each block's mean."""
    offsets = np.log(2) * np.einsum("e,kdj->dekj", LOG2FC, design.labellings)
    offsets = offsets.reshape(-1, *offsets.shape[2:]).clip(-MAX_OFFSET, MAX_OFFSET)
    return offsets - np.log(np.exp(offsets) @ (design.blocks / design.blocks.sum(axis=0))) @ design.blocks.T


def _interpolation(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes (effects by nodes by samples), and the weights of each later node less the first.

    If each sample has only two offsets, as with two groups in blocks, these are the nodes and the sum is
    exact. Otherwise five nodes fit a parabola plus ``a exp(t) + b exp(-t)``, which is exact for the log
    likelihood of Poisson counts and of gamma variates, the two limits of a negative binomial.
    """
    low, high = offsets.min(axis=1, keepdims=True), offsets.max(axis=1, keepdims=True)
    is_high = offsets - low > 1e-6
    if not (is_high & (high - offsets > 1e-6)).any():
        return np.concatenate([low, high], axis=1), is_high

    def basis(values: np.ndarray) -> np.ndarray:
        return np.stack([values**0, values, values**2, np.exp(values), np.exp(-values)], axis=-1).swapaxes(
            1, 2
        )

    middle = (low + high) / 2
    nodes = NODES[:, None] * np.maximum(high - middle, MIN_HALF_WIDTH)
    weights = (basis(offsets - middle) @ np.linalg.inv(basis(nodes)))[..., 1:]
    return middle + nodes, weights.transpose(0, 2, 3, 1).reshape(*offsets.shape[:2], -1)


def _regained(offsets: np.ndarray, reads: np.ndarray, blocks: np.ndarray, grid: Grid) -> np.ndarray:
    """Return what fitting the feature's mean again would add to the log likelihood, and then each block's.

    If the raised samples have more than their share of the reads, a change multiplies the expected total by
    some 1 + s. Fitting the mean again regains ``s - log(1 + s)`` per unit of Poisson information.
    """

    def gain(members: np.ndarray) -> np.ndarray:
        totals = reads @ members
        shift = (np.exp(offsets) * reads) @ members / totals - 1
        return (shift - np.log1p(shift)) @ totals / totals.sum()

    overall = gain(np.ones((len(reads), 1)))
    # A grid that tries several levels has no need of the first.
    return np.stack([overall * (not grid.level_shift.any()), gain(blocks) - overall], axis=2)


def _fit_level(
    data: Observations, counts: np.ndarray, scale: np.ndarray, dispersion: np.ndarray, dropout: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return features by shapes: the most likely mean count, and the information on its logarithm."""
    counts = counts[..., None]
    seen = (counts > 0).astype(np.float32)
    level = counts.sum(axis=0) / (scale * np.maximum(seen, dropout == 0)).sum(axis=0)
    for _ in range(LEVEL_ROUNDS):
        mean = level * scale
        below, mean_below = below_threshold(mean, dispersion, data.threshold)
        sampled = (1 - dropout) * below
        weights = np.maximum(seen, sampled / (sampled + dropout)) / (1 + mean * dispersion)
        level = (weights * np.maximum(counts, mean_below)).sum(axis=0) / (weights * scale).sum(axis=0)
    return level, (weights * counts).sum(axis=0)


def _log_terms(
    data: Observations, counts: np.ndarray, odds: np.ndarray, size: np.ndarray, dropout: np.ndarray
) -> np.ndarray:
    """Return samples by features by cells: log probabilities less their gamma terms. Overwrites `odds`."""
    zeros = np.nonzero(counts == 0)
    terms = odds + 1
    success = np.divide(odds, terms, out=odds)
    at_zeros = success[zeros], np.broadcast_to(size, odds.shape)[zeros]
    np.log(success, out=success)
    success *= counts[..., None]
    np.log(terms, out=terms)
    terms *= size
    np.subtract(success, terms, out=terms)
    terms += np.log1p(-dropout)
    sampled = np.exp(np.maximum(terms[zeros], LEAST_LOG_PROBABILITY))
    if ratios := relative_probabilities(*at_zeros, data.threshold):
        sampled *= sum(ratios, 1)
    terms[zeros] = np.log(sampled + dropout[zeros[0], 0])
    terms[~data.known.T] = 0
    return terms


def _gamma_terms(counts: np.ndarray, dispersion: np.ndarray) -> np.ndarray:
    """Return features by shapes: the sum over samples of ``log gamma(count + size) - log gamma(size)``."""
    seen, sizes = np.nonzero(counts), 1 / dispersion.astype(float)
    terms = np.zeros((*counts.shape, sizes.shape[2]))
    terms[seen] = gammaln(counts[seen][:, None] + np.broadcast_to(sizes, terms.shape)[seen])
    terms[seen] -= np.broadcast_to(gammaln(sizes), terms.shape)[seen]
    return terms.sum(axis=0)
