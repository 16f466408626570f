"""What a model matrix and a contrast ask: the tested variable, its permutations and the nuisance terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.linalg import null_space, orth

MAX_LABELLINGS = 60
DRAWS = 2000
# Up to this many tested coefficients, a joint test tries every split of the groups in two.
MAX_COEFFICIENTS_SPLIT = 3
# A factor joins the blocks if this share of the tested variable's variance stays within them.
MIN_VARIANCE_IN_BLOCKS = 0.5
ZERO = 1e-7


class UnsupportedDesign(Exception):
    """The permutations cannot calibrate this design."""


@dataclass(frozen=True, eq=False)
class Design:
    """A hypothesis on n samples.

    Attributes
    ----------
    labellings
        Labellings by directions by samples: the tested variable, less its fit by the null model. The first
        labelling is the true one. A single contrast has one direction, and a joint test several.
    unit
        The contrast's value when the log2 mean rises by 1 per unit of a labelling.
    blocks
        Samples by blocks, 0 or 1. Labels are permuted within blocks.
    nuisance
        Per term of the null model, samples by columns: a factor's indicators, or one standardised number.
    """

    labellings: np.ndarray
    unit: float
    blocks: np.ndarray
    nuisance: list[np.ndarray]

    @property
    def directions(self) -> np.ndarray:
        return self.labellings[0]


def build_design(matrix: np.ndarray, contrast: np.ndarray, factors: Sequence[np.ndarray]) -> Design:
    """Return the design for ``contrast' beta = 0``. `factors` holds the sample table's columns of labels."""
    null = orth(matrix @ null_space(contrast.T), ZERO)
    tested = _residuals(np.linalg.pinv(contrast) @ matrix.T, null)
    _check_replication(matrix, tested)
    # A slope per standard deviation is put on the scale of a difference between two groups.
    unit = 1 / max(1.0, 2 * float(tested.std(axis=1).max().round(9)))

    groupings = sorted((_nuisance_levels(labels, null) for labels in factors), key=lambda g: -g.shape[1])
    terms = [grouping for grouping in groupings if grouping.shape[1] > 1]
    blocks = _blocks(terms, tested)
    labellings = _splits(len(tested)) @ _labellings(unit * tested, blocks.argmax(axis=1), null)
    return Design(labellings, unit, blocks, terms + _numeric_terms(matrix, null, terms))


def _residuals(rows: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return rows - rows @ basis @ basis.T


def _indicators(labels: np.ndarray) -> np.ndarray:
    return (labels[:, None] == np.unique(labels)).astype(float)


def _check_replication(matrix: np.ndarray, tested: np.ndarray) -> None:
    leverage = (orth(matrix) ** 2).sum(axis=1)
    if ((leverage > 1 - ZERO) & (np.abs(tested).max(axis=0) > ZERO)).any():
        raise UnsupportedDesign(
            "circdem-eb needs at least 2 samples in each group that it compares, and more samples than "
            "coefficients. Otherwise a change cannot be told from one sample's noise."
        )


def _nuisance_levels(labels: np.ndarray, null: np.ndarray) -> np.ndarray:
    """Return the indicators of a factor, with those levels merged that the null model does not tell apart."""
    levels = _indicators(labels)
    is_fitted = np.abs(_residuals(levels.T, null)).max(axis=1) < ZERO
    return _indicators(levels @ (is_fitted * np.arange(1, len(is_fitted) + 1)))


def _blocks(factors: list[np.ndarray], tested: np.ndarray) -> np.ndarray:
    blocks = np.ones((tested.shape[1], 1))
    for levels in factors:
        finer = _indicators(blocks.argmax(axis=1) * levels.shape[1] + levels.argmax(axis=1))
        within = _residuals(tested, finer / np.sqrt(finer.sum(axis=0)))
        if (within**2).sum() > (MIN_VARIANCE_IN_BLOCKS - ZERO) * (tested**2).sum():
            blocks = finer
    return blocks


def _numeric_terms(matrix: np.ndarray, null: np.ndarray, factors: list[np.ndarray]) -> list[np.ndarray]:
    """Return standardised columns that span what the factors leave of the null model."""
    spanned, terms = orth(np.hstack([np.ones((len(matrix), 1)), *factors]), ZERO), []
    # Columns that lie in the null model come first, so that each covariate is shrunk by itself.
    outside = _residuals(matrix.T, null)
    for column in (matrix.T - outside)[np.argsort(np.abs(outside).max(axis=1) > ZERO, kind="stable")]:
        rest = _residuals(column, spanned)
        if (length := np.linalg.norm(rest)) > 1000 * ZERO:
            spanned = np.column_stack([spanned, rest / length])
            terms.append(rest[:, None] / rest.std())
    return terms


def _labellings(tested: np.ndarray, blocks: np.ndarray, null: np.ndarray) -> np.ndarray:
    """Return `tested`, then distinct permutations of it, each orthogonal to the null model and as long."""
    rng = np.random.default_rng(0)
    orders = np.empty((DRAWS, len(blocks)), dtype=int)
    orders[:, np.argsort(blocks, kind="stable")] = np.argsort(blocks + rng.random(orders.shape), axis=1)
    orders[0] = np.arange(len(blocks))
    permuted = _residuals(tested[:, orders].swapaxes(0, 1), null)
    bases, lengths, _ = np.linalg.svd(permuted.swapaxes(1, 2), full_matrices=False)
    # Permutations that the null model explains for the most part would be stretched out of shape.
    usable = np.flatnonzero((lengths > 0.45 * lengths[0]).all(axis=1))

    # Labellings that span the same space, as when two equal groups swap names, are one.
    fingerprints = ((rng.normal(size=(2, len(blocks))) @ bases[usable]) ** 2).sum(axis=2)
    firsts = np.unique(fingerprints.round(6), axis=0, return_index=True)[1]
    if len(firsts) < 2:
        raise UnsupportedDesign("circdem-eb permutes the labels, and this design has no other labelling.")
    kept = permuted[usable[np.sort(firsts)[: MAX_LABELLINGS + 1]]]
    return kept * np.sqrt((tested**2).sum() / (kept**2).sum(axis=(1, 2), keepdims=True))


def _splits(coefficients: int) -> np.ndarray:
    """Return directions by coefficients, 0 or 1: the groups that differ from the reference's side."""
    if coefficients <= MAX_COEFFICIENTS_SPLIT:
        return np.array(list(product((0.0, 1.0), repeat=coefficients))[1:])
    # Each group against the rest, and each cut of the groups in their order.
    return np.vstack([np.eye(coefficients), np.triu(np.ones((coefficients, coefficients)))[:-1]])
