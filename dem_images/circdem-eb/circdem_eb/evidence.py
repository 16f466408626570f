"""Each feature's Bayes factor for a change, under the true labels and under permuted ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from circdem_eb.count_model import DISPERSION, DROPOUT, LOG2FC, SHAPE_OF_VARIANT, CountModel
from circdem_eb.priors import Prior

# Counts per block. It bounds memory, and keeps the tables in the processor's cache.
BLOCK_COUNTS = 400
# What a single-precision sum of exponentials can hold.
LOG_RANGE = np.float32(-50), np.float32(80)
SQUARED_VARIATION = (1 + DISPERSION) / (1 - DROPOUT) - 1


@dataclass(frozen=True, eq=False)
class Evidence:
    """Per feature.

    Attributes
    ----------
    observed, permuted
        Log Bayes factors; `permuted` has a column per labelling.
    log2fc_if_changed
        The posterior mean on the grid.
    variation
        The squared coefficient of variation within a group, beyond counting noise.
    """

    observed: np.ndarray
    permuted: np.ndarray
    log2fc_if_changed: np.ndarray
    variation: np.ndarray


def blocks_of(counts: np.ndarray) -> Iterator[slice]:
    rows = max(1, BLOCK_COUNTS // counts.shape[1])
    return (slice(start, start + rows) for start in range(0, len(counts), rows))


def log_sum(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per feature, the logarithm of the sum of exponentials, and each term's share of it."""
    axes = tuple(range(1, values.ndim))
    top = values.max(axis=axes, keepdims=True)
    terms = np.exp(np.maximum(values - top, LOG_RANGE[0]))
    total = terms.sum(axis=axes, keepdims=True)
    return (top + np.log(total)).ravel(), terms / total


def weigh_evidence(
    counts: np.ndarray,
    abundance: np.ndarray,
    model: CountModel,
    prior: Prior,
    in_b: np.ndarray,
    others: np.ndarray,
) -> Evidence:
    """`others` holds a row of group memberships per permuted labelling."""
    observed, log2fc, variation = np.empty((3, len(counts)))
    permuted = np.empty((len(counts), len(others)), dtype=np.float32)
    log_shapes, log_changes = prior.log_shapes(abundance), prior.log_changes
    design, other_designs = model.design(in_b[None])[0], model.design(others).swapaxes(0, 1).copy()
    for block in blocks_of(counts):
        likelihoods = model.likelihoods(counts[block])
        # With the priors in it, and the unchanged marginal taken out, each cell is a term of a Bayes factor.
        shapes = log_shapes[block] - log_sum(likelihoods.unchanged + log_shapes[block])[0][:, None]
        likelihoods.terms[:, -1] += shapes[:, SHAPE_OF_VARIANT] + log_changes[:, None]
        observed[block], posterior = log_sum(likelihoods.changed(design))
        log2fc[block] = posterior.sum(axis=2) @ LOG2FC
        variation[block] = np.exp(posterior.sum(axis=1) @ np.log(SQUARED_VARIATION[SHAPE_OF_VARIANT]))
        permuted[block] = _log_sums(other_designs, likelihoods.terms)
    return Evidence(observed, permuted, log2fc, variation)


def _log_sums(designs: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Features by labellings. This is the method's inner loop, so it clips where `log_sum` rescales."""
    _, count, features, variants = terms.shape
    sums, ones = np.zeros(designs.shape[1] * features), np.ones(variants, dtype=np.float32)
    for design, effect_terms in zip(designs, terms, strict=True):
        cells = design @ effect_terms.reshape(count, -1)
        sums += np.exp(cells.clip(*LOG_RANGE, out=cells), out=cells).reshape(-1, variants) @ ones
    return np.log(sums).reshape(-1, features).T
