"""Each feature's Bayes factor for a change, under the true labels and under permuted ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from circdem_eb.count_model import CountModel, Likelihoods
from circdem_eb.grid import LOG2FC
from circdem_eb.observations import Observations
from circdem_eb.priors import Prior

# Counts per batch of features. It bounds memory, and keeps the tables in the processor's cache.
BATCH_COUNTS = 600
# What a single-precision sum of exponentials can hold.
LOG_RANGE = np.float32(-50), np.float32(80)


@dataclass(frozen=True, eq=False)
class Evidence:
    """Per feature.

    Attributes
    ----------
    observed, permuted
        Log Bayes factors; `permuted` has a column per labelling.
    log2fc_weights
        Given a change, the posterior probability of each of `LOG2FC`.
    variation
        The squared coefficient of variation within a group, beyond counting noise.
    """

    observed: np.ndarray
    permuted: np.ndarray
    log2fc_weights: np.ndarray
    variation: np.ndarray


def slices(count: int, step: int) -> Iterator[slice]:
    return (slice(start, start + step) for start in range(0, count, step))


def likelihood_batches(
    model: CountModel, data: Observations, spent: np.ndarray
) -> Iterator[tuple[slice, Likelihoods]]:
    features, samples = data.counts.shape
    for rows in slices(features, max(1, BATCH_COUNTS // samples)):
        yield rows, model.likelihoods(data[rows], spent[rows])


def log_sum(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return per feature the logarithm of the sum of exponentials, and each term's share of the sum."""
    axes = tuple(range(1, values.ndim))
    top = values.max(axis=axes, keepdims=True)
    terms = np.exp(np.maximum(values - top, LOG_RANGE[0]))
    total = terms.sum(axis=axes, keepdims=True)
    return (top + np.log(total)).ravel(), terms / total


def weigh_evidence(
    model: CountModel, prior: Prior, data: Observations, spent: np.ndarray, abundance: np.ndarray
) -> Evidence:
    grid, features = model.grid, len(abundance)
    observed, variation = np.empty((2, features))
    log2fc_weights = np.empty((features, len(LOG2FC)))
    permuted = np.empty((features, model.weights.shape[1] - 1), dtype=np.float32)
    log_shapes, log_changes = prior.log_shapes(abundance), prior.log_changes
    log_variations = np.log((1 + grid.dispersion) / (1 - grid.dropout) - 1)[grid.shape]
    for rows, likelihoods in likelihood_batches(model, data, spent):
        # With the priors in it, and the unchanged marginal taken out, each cell is a term of a Bayes factor.
        shapes = log_shapes[rows] - log_sum(likelihoods.unchanged + log_shapes[rows])[0][:, None]
        likelihoods.terms[:, -1] += shapes[:, grid.shape] + log_changes[:, None]
        observed[rows], posterior = log_sum(likelihoods.changed(model.weights[:, 0]))
        log2fc_weights[rows] = posterior.sum(axis=2).reshape(len(posterior), -1, len(LOG2FC)).sum(axis=1)
        variation[rows] = np.exp(posterior.sum(axis=1) @ log_variations)
        permuted[rows] = _log_sums(model.weights[:, 1:], likelihoods.terms)
    return Evidence(observed, permuted, log2fc_weights, variation)


def _log_sums(weights: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Return features by labellings. This is the inner loop, so it clips where `log_sum` rescales."""
    _, count, features, variants = terms.shape
    sums, ones = np.zeros(weights.shape[1] * features), np.ones(variants, dtype=np.float32)
    for effect_weights, effect_terms in zip(weights, terms, strict=True):
        cells = effect_weights @ effect_terms.reshape(count, -1)
        sums += np.exp(cells.clip(*LOG_RANGE, out=cells), out=cells).reshape(-1, variants) @ ones
    return np.log(sums).reshape(-1, features).T
