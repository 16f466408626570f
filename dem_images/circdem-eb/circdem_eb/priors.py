"""Priors on noise shapes and on fold changes, learnt from the matrix at hand by EM."""

from dataclasses import dataclass, replace

import numpy as np

from circdem_eb.count_model import DISPERSION, DROPOUT, EFFECT_SIZES, MOVES_DROPOUT, SHAPE_OF_VARIANT

KNOT_SPACING = 1.0
ROUNDS = 3
STEPS_PER_ROUND = 15
# Each pull is a number of imagined features that follow the starting prior.
SHAPE_PULL = 1.0
SIZE_PULL = 30.0
WAY_PULL = 8.0
UNCHANGED_PULL = 20.0
MAX_CHANGED_SHARE = 0.5
# Of a shape's weight, the part that each step passes to each neighbouring dispersion.
SMOOTHING = 0.03
# Of a knot's features, the part that each neighbouring knot also learns from.
KNOT_SHARING = 0.05

HAS_DROPOUT = DROPOUT[SHAPE_OF_VARIANT] > 0
VARIANTS_TO_SHAPES = np.eye(len(DISPERSION))[SHAPE_OF_VARIANT]
STARTING_SHAPES = np.where(DROPOUT > 0, 0.1 / np.count_nonzero(DROPOUT), 0.9 / np.count_nonzero(DROPOUT == 0))


@dataclass(frozen=True, eq=False)
class Prior:
    """What is expected of a feature of some abundance, before its counts are seen.

    Attributes
    ----------
    knots, shapes
        Log mean counts, and the weights of the shapes at each. Features in between interpolate.
    sizes
        Weights of the sizes of fold change among changed features; up and down are equally likely.
    moving_share
        Of changed features with dropouts, the share whose dropouts follow the change.
    """

    knots: np.ndarray
    shapes: np.ndarray
    sizes: np.ndarray
    moving_share: float
    changed_share: float

    def nearness(self, abundance: np.ndarray) -> np.ndarray:
        return np.column_stack([np.interp(abundance, self.knots, hat) for hat in np.eye(len(self.knots))])

    @property
    def ways(self) -> np.ndarray:
        """Per variant, its probability given its shape."""
        return np.where(MOVES_DROPOUT, self.moving_share, np.where(HAS_DROPOUT, 1 - self.moving_share, 1))

    @property
    def effects(self) -> np.ndarray:
        return np.tile(self.sizes / 2, 2)

    @property
    def log_changes(self) -> np.ndarray:
        """Fold changes by variants, given a change and the variant's shape."""
        return np.log(np.outer(self.effects, self.ways), dtype=np.float32)

    def log_shapes(self, abundance: np.ndarray) -> np.ndarray:
        return np.log(self.nearness(abundance) @ self.shapes, dtype=np.float32)


def fit_prior(unchanged: np.ndarray, changed: np.ndarray, abundance: np.ndarray) -> Prior:
    """From log likelihoods: features by shapes, and features by fold changes by variants."""
    top = np.maximum(unchanged.max(axis=1), changed.max(axis=(1, 2)))
    unchanged = np.exp(unchanged - top[:, None], dtype=float)
    changed = np.exp(np.maximum(changed - top[:, None, None], -40))
    knots = np.linspace(abundance.min(), abundance.max(), 1 + round(np.ptp(abundance) / KNOT_SPACING))
    even_sizes = np.full(len(EFFECT_SIZES), 1 / len(EFFECT_SIZES))
    prior = Prior(knots, np.tile(STARTING_SHAPES, (len(knots), 1)), even_sizes, 0.5, 0.05)
    nearness = prior.nearness(abundance)
    for _ in range(ROUNDS):
        prior = _fit_shapes(prior, unchanged, prior.effects.astype(np.float32) @ changed, nearness)
        shapes = nearness @ prior.shapes
        variants = (shapes[:, SHAPE_OF_VARIANT] * prior.ways).astype(np.float32)
        by_effect = (changed @ variants[..., None])[..., 0].astype(float)
        by_size = by_effect.reshape(len(shapes), 2, -1).mean(axis=1)
        prior = _fit_sizes(prior, (shapes * unchanged).sum(axis=1), by_size)
    return prior


def _fit_shapes(prior: Prior, unchanged: np.ndarray, by_variant: np.ndarray, nearness: np.ndarray) -> Prior:
    along_dispersions = _smoother(np.diff(DROPOUT) == 0, SMOOTHING)
    along_knots = _smoother(np.ones(len(prior.knots) - 1), KNOT_SHARING)
    unchanged, by_variant = (1 - prior.changed_share) * unchanged, prior.changed_share * by_variant
    for _ in range(STEPS_PER_ROUND):
        weights = nearness @ prior.shapes
        likelihood = unchanged + by_variant @ (prior.ways[:, None] * VARIANTS_TO_SHAPES)
        per_marginal = nearness.T / np.einsum("fs,fs->f", weights, likelihood)
        members = along_knots @ (prior.shapes * (per_marginal @ likelihood)) @ along_dispersions
        members += SHAPE_PULL * STARTING_SHAPES
        changes = (prior.shapes[:, SHAPE_OF_VARIANT] * (per_marginal @ by_variant)).sum(axis=0) * prior.ways
        moving = (changes[MOVES_DROPOUT].sum() + WAY_PULL / 2) / (changes[HAS_DROPOUT].sum() + WAY_PULL)
        prior = replace(prior, shapes=members / members.sum(axis=1, keepdims=True), moving_share=moving)
    return prior


def _smoother(linked: np.ndarray, share: float) -> np.ndarray:
    """The matrix that passes `share` each way between those consecutive entries that are linked."""
    passed = share * (np.diag(linked, 1) + np.diag(linked, -1))
    return passed + np.diag(1 - passed.sum(axis=1))


def _fit_sizes(prior: Prior, unchanged: np.ndarray, by_size: np.ndarray) -> Prior:
    sizes, share = prior.sizes, prior.changed_share
    for _ in range(2 * STEPS_PER_ROUND):
        marginal = (1 - share) * unchanged + share * (by_size @ sizes)
        members = share * sizes * ((1 / marginal) @ by_size)
        sizes = (members + SIZE_PULL / len(sizes)) / (members.sum() + SIZE_PULL)
        share = min(members.sum() / (len(marginal) + UNCHANGED_PULL), MAX_CHANGED_SHARE)
    return replace(prior, sizes=sizes, changed_share=max(share, 1 / (len(unchanged) + UNCHANGED_PULL)))
