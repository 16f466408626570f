"""Priors on noise shapes and on fold changes, learnt from the matrix at hand by EM."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import isotonic_regression

from circdem_eb.grid import EFFECT_SIZES, Grid

KNOT_SPACING = 1.0
ROUNDS = 3
STEPS_PER_ROUND = 15
# Each pull is a number of imagined features that follow the starting prior.
SHAPE_PULL = 1.0
SIZE_PULL = 30.0
WAY_PULL = 8.0
SIGN_PULL = 30.0
UNCHANGED_PULL = 20.0
MAX_CHANGED_SHARE = 0.5
# Of a shape's weight, the part that each step passes to each neighbouring dispersion.
SMOOTHING = 0.03
# Of a knot's features, the part that each neighbouring knot also learns from.
KNOT_SHARING = 0.05


@dataclass(frozen=True, eq=False)
class Prior:
    """What is expected of a feature of some abundance, before its counts are seen.

    Attributes
    ----------
    knots, shapes
        Log mean counts, and the weights of the shapes at each. Features in between interpolate.
    sizes
        Weights of the sizes of fold change among changed features.
    upward_share
        Of changed features, the share that go up. It stays a half in a joint test.
    directions
        The number of the design's directions, which are equally likely.
    moving_share
        Of changed features with dropouts, the share whose dropouts follow the change.
    """

    grid: Grid
    directions: int
    knots: np.ndarray
    shapes: np.ndarray
    sizes: np.ndarray
    upward_share: float = 0.5
    moving_share: float = 0.5
    changed_share: float = 0.05

    def nearness(self, abundance: np.ndarray) -> np.ndarray:
        return np.column_stack([np.interp(abundance, self.knots, hat) for hat in np.eye(len(self.knots))])

    @property
    def ways(self) -> np.ndarray:
        """Per variant, its probability given its shape."""
        staying = np.where(self.grid.dropout[self.grid.shape] > 0, 1 - self.moving_share, 1)
        return np.where(self.grid.moves_dropout, self.moving_share, staying) * self.grid.level_probability

    @property
    def signs(self) -> np.ndarray:
        return np.array([self.upward_share, 1 - self.upward_share])

    @property
    def effects(self) -> np.ndarray:
        return np.tile(np.outer(self.signs, self.sizes).ravel() / self.directions, self.directions)

    @property
    def log_changes(self) -> np.ndarray:
        """Effects by variants, given a change and the variant's shape."""
        return np.log(np.outer(self.effects, self.ways), dtype=np.float32)

    def log_shapes(self, abundance: np.ndarray) -> np.ndarray:
        return np.log(self.nearness(abundance) @ self.shapes, dtype=np.float32)


def fit_prior(grid: Grid, unchanged: np.ndarray, changed: np.ndarray, abundance: np.ndarray) -> Prior:
    """Return the prior fitted to log likelihoods: features by shapes, and features by effects by variants."""
    top = np.maximum(unchanged.max(axis=1), changed.max(axis=(1, 2)))
    unchanged = np.exp(unchanged - top[:, None], dtype=float)
    changed = np.exp(np.maximum(changed - top[:, None, None], -40))
    knots = np.linspace(abundance.min(), abundance.max(), 1 + round(np.ptp(abundance) / KNOT_SPACING))
    even_sizes = np.full(len(EFFECT_SIZES), 1 / len(EFFECT_SIZES))
    directions = changed.shape[1] // (2 * len(EFFECT_SIZES))
    prior = Prior(grid, directions, knots, np.tile(_starting_shapes(grid), (len(knots), 1)), even_sizes)
    nearness = prior.nearness(abundance)
    for _ in range(ROUNDS):
        prior = _fit_shapes(prior, unchanged, prior.effects.astype(np.float32) @ changed, nearness)
        shapes = nearness @ prior.shapes
        variants = (shapes[:, grid.shape] * prior.ways).astype(np.float32)
        by_effect = (changed @ variants[..., None])[..., 0].astype(float)
        by_log2fc = by_effect.reshape(len(shapes), directions, -1).mean(axis=1)
        prior = _fit_effects(prior, (shapes * unchanged).sum(axis=1), by_log2fc)
    return prior


def _starting_shapes(grid: Grid) -> np.ndarray:
    """Return weights that are even but for giving the shapes with dropouts a tenth in all."""
    has_dropout = grid.dropout > 0
    weights = np.where(has_dropout, 0.1 / max(has_dropout.sum(), 1), 0.9 / (~has_dropout).sum())
    return weights / weights.sum()


def _fit_shapes(prior: Prior, unchanged: np.ndarray, by_variant: np.ndarray, nearness: np.ndarray) -> Prior:
    grid, starting = prior.grid, _starting_shapes(prior.grid)
    to_shapes, has_dropout = np.eye(len(grid.dropout))[grid.shape], grid.dropout[grid.shape] > 0
    along_dispersions = _smoother(np.diff(grid.dropout) == 0, SMOOTHING)
    along_knots = _smoother(np.ones(len(prior.knots) - 1), KNOT_SHARING)
    unchanged, by_variant = (1 - prior.changed_share) * unchanged, prior.changed_share * by_variant
    for _ in range(STEPS_PER_ROUND):
        weights = nearness @ prior.shapes
        likelihood = unchanged + by_variant @ (prior.ways[:, None] * to_shapes)
        per_marginal = nearness.T / np.einsum("fs,fs->f", weights, likelihood)
        members = along_knots @ (prior.shapes * (per_marginal @ likelihood)) @ along_dispersions
        members += SHAPE_PULL * starting
        if has_dropout.any():
            members = _fewer_dropouts_upwards(members, grid.dropout > 0)
        changes = (prior.shapes[:, grid.shape] * (per_marginal @ by_variant)).sum(axis=0) * prior.ways
        moving = (changes[grid.moves_dropout].sum() + WAY_PULL / 2) / (changes[has_dropout].sum() + WAY_PULL)
        prior = replace(prior, shapes=members / members.sum(axis=1, keepdims=True), moving_share=moving)
    return prior


def _fewer_dropouts_upwards(members: np.ndarray, has_dropout: np.ndarray) -> np.ndarray:
    """Return knots by shapes, rescaled so that the share with dropouts does not rise with abundance.

    Otherwise abundant features that are absent from one small group would pass for dropouts.
    """
    totals = members.sum(axis=1)
    shares = members[:, has_dropout].sum(axis=1) / totals
    falling = isotonic_regression(shares, weights=totals, increasing=False).x
    return members * np.where(
        has_dropout, (falling / shares)[:, None], ((1 - falling) / (1 - shares))[:, None]
    )


def _smoother(linked: np.ndarray, share: float) -> np.ndarray:
    """The matrix that passes `share` each way between those consecutive entries that are linked."""
    passed = share * (np.diag(linked, 1) + np.diag(linked, -1))
    return passed + np.diag(1 - passed.sum(axis=1))


def _fit_effects(prior: Prior, unchanged: np.ndarray, by_log2fc: np.ndarray) -> Prior:
    sizes, signs, share = prior.sizes, prior.signs, prior.changed_share
    for _ in range(2 * STEPS_PER_ROUND):
        weights = share * np.outer(signs, sizes).ravel()
        members = (weights * ((1 / ((1 - share) * unchanged + by_log2fc @ weights)) @ by_log2fc)).reshape(
            2, -1
        )
        sizes = (members.sum(axis=0) + SIZE_PULL / len(sizes)) / (members.sum() + SIZE_PULL)
        if prior.directions == 1:
            signs = (members.sum(axis=1) + SIGN_PULL / 2) / (members.sum() + SIGN_PULL)
        share = min(members.sum() / (len(unchanged) + UNCHANGED_PULL), MAX_CHANGED_SHARE)
    share = max(share, 1 / (len(unchanged) + UNCHANGED_PULL))
    return replace(prior, sizes=sizes, upward_share=signs[0], changed_share=share)
