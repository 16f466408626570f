"""The likelihood of a feature's counts on a grid of noise shapes and fold changes.

A *shape* is a negative binomial dispersion with a dropout probability. A *variant* is a shape with a way to
change: where there are dropouts, a fold change may move them or leave them as they are.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from circdem_eb.sample_scales import SampleScales

PLAIN_DISPERSIONS = np.geomspace(0.008, 20, 11)
DROPOUT_DISPERSIONS = np.geomspace(0.05, 1.35, 4)
DROPOUT_LEVELS = np.array([0.1, 0.35, 0.65])
EFFECT_SIZES = 0.5 * 1.6 ** np.arange(6)
LOG2FC = np.concatenate([EFFECT_SIZES, -EFFECT_SIZES])

DISPERSION = np.concatenate([PLAIN_DISPERSIONS, np.tile(DROPOUT_DISPERSIONS, len(DROPOUT_LEVELS))])
DROPOUT = np.concatenate([np.zeros_like(PLAIN_DISPERSIONS), DROPOUT_LEVELS.repeat(len(DROPOUT_DISPERSIONS))])
SHAPE_OF_VARIANT = np.concatenate([np.arange(len(DROPOUT)), np.flatnonzero(DROPOUT)])
MOVES_DROPOUT = np.arange(len(SHAPE_OF_VARIANT)) >= len(DROPOUT)

LEVEL_ROUNDS = 2
# Tables are in single precision, which would lose the likelihood of larger counts in rounding. At this mean,
# counting noise is already far below the smallest dispersion.
MAX_MEAN_COUNT = 2000
LEAST_LOG_PROBABILITY = np.float32(-60)


@dataclass(frozen=True, eq=False)
class Likelihoods:
    """Log likelihoods of some features, for any way to deal the samples into groups of the given sizes.

    Attributes
    ----------
    unchanged
        Features by shapes, up to a constant per feature.
    terms
        Fold changes by terms by features by variants. A labelling's `CountModel.design` adds the terms up to
        its log likelihood, with the same constant. The last term always has the factor 1.
    """

    unchanged: np.ndarray
    terms: np.ndarray

    def changed(self, design: np.ndarray) -> np.ndarray:
        """Features by fold changes by variants, for one labelling."""
        return np.einsum("dt,dtfv->fdv", design, self.terms)


class _Cells:
    """Zero-inflated negative binomials. Each argument is samples by cells, or broadcasts to that."""

    def __init__(self, scale: np.ndarray, dispersion: np.ndarray, dropout: np.ndarray) -> None:
        # Dropouts leave the mean as it is: the fewer the detections, the higher each.
        tables = np.broadcast_arrays(scale / (1 - dropout), dispersion, dropout)
        self.scale, self.dispersion, self.dropout = (
            table.reshape(len(table), 1, -1).astype(np.float32) for table in tables
        )
        self.odds = self.scale * self.dispersion
        self._log_kept = np.log1p(-self.dropout)

    def log_terms(self, values: np.ndarray, level: np.ndarray) -> np.ndarray:
        """Samples by features by cells: log probabilities, without their gamma functions."""
        success = level * self.odds
        terms = success + 1
        success /= terms
        np.log(success, out=success)
        success *= values[..., None]
        np.log(terms, out=terms)
        terms /= -self.dispersion
        terms += success
        terms += self._log_kept
        zeros = np.nonzero(values == 0)
        sampled = np.exp(np.maximum(terms[zeros], LEAST_LOG_PROBABILITY))
        terms[zeros] = np.log(sampled + self.dropout[zeros[0], 0])
        return terms

    def fit_level(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Features by cells: the most likely mean count, and the information on its logarithm."""
        counts = values[..., None]
        seen = (counts > 0).astype(np.float32)
        level = counts.sum(axis=0) / (self.scale * np.maximum(seen, self.dropout == 0)).sum(axis=0)
        for _ in range(LEVEL_ROUNDS):
            inflation = 1 + level * self.odds
            log_zero = self._log_kept - np.log(inflation) / self.dispersion
            sampled = np.exp(np.maximum(log_zero, LEAST_LOG_PROBABILITY))
            weights = np.maximum(seen, sampled / (sampled + self.dropout)) / inflation
            exposure = (weights * self.scale).sum(axis=0)
            level = (weights * counts).sum(axis=0) / exposure
        return level, level * exposure


class CountModel:
    """Knows the sizes of the groups, but not which sample is in which."""

    def __init__(self, scales: SampleScales, share_in_b: float) -> None:
        # Both groups move, so that the feature's overall mean stays at its estimate. Nothing then has to be
        # fitted again for another labelling, whose log likelihood is a sum of the same terms.
        in_a = 1 / (1 - share_in_b + share_in_b * 2**LOG2FC)
        folds, positions = np.unique(np.concatenate([in_a, in_a * 2**LOG2FC]).round(12), return_inverse=True)
        self._fold_in_a, self._fold_in_b = positions.reshape(2, -1)
        self._folds = len(folds)
        self._depth, self._share_in_b, self._fold_gap = scales.depth, share_in_b, in_a * (2**LOG2FC - 1)

        depth, complexity, noise = (
            factors[:, None, None] for factors in (scales.depth, scales.complexity, scales.noise)
        )
        self._unchanged = _Cells(depth, noise * DISPERSION, DROPOUT**complexity)
        self._changed = _Cells(
            depth * folds[:, None],
            noise * DISPERSION[SHAPE_OF_VARIANT],
            DROPOUT[SHAPE_OF_VARIANT] ** (complexity * np.where(MOVES_DROPOUT, folds[:, None], 1)),
        )

    def design(self, labellings: np.ndarray) -> np.ndarray:
        """Labellings by fold changes by terms, from a row of memberships of group B per labelling."""
        # If a group has more than its share of the depth, moving both groups does shift the expected total.
        # This is what fitting the mean again would win back, per unit of Poisson information.
        shift = np.outer(labellings @ self._depth / self._depth.sum() - self._share_in_b, self._fold_gap)
        regained = (shift - np.log1p(shift))[..., None]
        members = labellings[:, None].repeat(len(LOG2FC), axis=1)
        return np.concatenate([members, regained, np.ones_like(regained)], axis=2, dtype=np.float32)

    def likelihoods(self, counts: np.ndarray) -> Likelihoods:
        shrink = np.minimum(1, MAX_MEAN_COUNT / counts.mean(axis=1))
        values = np.ascontiguousarray(np.ceil(counts.T * shrink), dtype=np.float32)
        level, information = self._unchanged.fit_level(values)
        common = self._gamma_terms(values) - np.log(information) / 2
        unchanged = self._unchanged.log_terms(values, level).sum(axis=0) + common
        top = unchanged.max(axis=1, keepdims=True)

        by_fold = self._changed.log_terms(values, np.tile(level[:, SHAPE_OF_VARIANT], self._folds))
        by_fold = np.moveaxis(by_fold.reshape(*values.shape, self._folds, -1), 2, 0)
        if_in_a = by_fold[self._fold_in_a]
        terms = np.empty((len(LOG2FC), len(values) + 2, *if_in_a.shape[2:]), dtype=np.float32)
        np.subtract(by_fold[self._fold_in_b], if_in_a, out=terms[:, :-2])
        # Depth stops adding to a sample's weight as dispersion takes over from counting noise.
        inflation = 1 + level * self._unchanged.odds.mean(axis=0)
        terms[:, -2] = (information / inflation**2)[:, SHAPE_OF_VARIANT]
        terms[:, -1] = if_in_a.sum(axis=1) + (common - top)[:, SHAPE_OF_VARIANT]
        return Likelihoods((unchanged - top).astype(np.float32), terms)

    def _gamma_terms(self, values: np.ndarray) -> np.ndarray:
        sizes = 1 / self._unchanged.dispersion.astype(float)
        seen = np.nonzero(values)
        terms = np.zeros((*values.shape, len(DISPERSION)))
        terms[seen] = gammaln(values[seen][:, None] + sizes[seen[0], 0]) - gammaln(sizes)[seen[0], 0]
        return terms.sum(axis=0)
