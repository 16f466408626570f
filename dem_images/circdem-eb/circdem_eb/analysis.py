"""The method from start to finish, on arrays."""

import numpy as np
from scipy.special import expit, logit

from circdem_eb.count_model import SHAPE_OF_VARIANT, CountModel
from circdem_eb.evidence import Evidence, blocks_of, log_sum, weigh_evidence
from circdem_eb.permutations import false_discovery_rates, other_labellings, stratified_pvalues
from circdem_eb.priors import Prior, fit_prior
from circdem_eb.sample_scales import SampleScales, estimate_scales

MAX_TRAINING_FEATURES = 3000


def analyse(counts: np.ndarray, in_b: np.ndarray, library_sizes: np.ndarray | None) -> dict[str, np.ndarray]:
    """The result columns. Every feature must have a read."""
    scales = estimate_scales(counts, np.ones(len(counts)), library_sizes)
    abundance = np.log((counts / scales.depth).mean(axis=1))
    training = _training_rows(counts, abundance)
    prior, trust = _learn(counts[training], abundance[training], in_b, scales)
    # Changes that mostly go one way would otherwise shift the features that did not change.
    scales = estimate_scales(counts[training], trust, library_sizes)

    model = CountModel(scales, in_b.mean())
    evidence = weigh_evidence(counts, abundance, model, prior, in_b, other_labellings(in_b))
    weights = _chance_unchanged(_against_own_labellings(evidence), prior)
    pvalues = stratified_pvalues(evidence.observed, evidence.permuted, weights, abundance)
    return {
        "pvalue": pvalues,
        "padj": np.maximum(false_discovery_rates(evidence.observed, evidence.permuted, weights), pvalues),
        "log2fc": _fold_changes(counts, in_b, scales.depth, evidence, prior),
    }


def _training_rows(counts: np.ndarray, abundance: np.ndarray) -> np.ndarray:
    """All features, or of very many a spread that is densest among the abundant, which say the most."""
    descending = np.lexsort((*counts.T, -abundance))
    if (spare := len(counts) - MAX_TRAINING_FEATURES) <= 0:
        return descending
    skipped = spare * np.linspace(0, 1, MAX_TRAINING_FEATURES) ** 3
    return descending[np.arange(MAX_TRAINING_FEATURES) + skipped.astype(int)]


def _learn(
    counts: np.ndarray, abundance: np.ndarray, in_b: np.ndarray, scales: SampleScales
) -> tuple[Prior, np.ndarray]:
    """The prior, and under it each feature's probability of being unchanged."""
    model = CountModel(scales, in_b.mean())
    design = model.design(in_b[None])[0]
    tables = (model.likelihoods(counts[block]) for block in blocks_of(counts))
    parts = [(table.unchanged, table.changed(design)) for table in tables]
    unchanged, changed = (np.concatenate(part) for part in zip(*parts, strict=True))
    prior = fit_prior(unchanged, changed, abundance)
    log_shapes = prior.log_shapes(abundance)
    changed += log_shapes[:, None, SHAPE_OF_VARIANT] + prior.log_changes
    return prior, _chance_unchanged(log_sum(changed)[0] - log_sum(unchanged + log_shapes)[0], prior)


def _chance_unchanged(log_bayes_factors: np.ndarray, prior: Prior) -> np.ndarray:
    return expit(-log_bayes_factors - logit(prior.changed_share))


def _against_own_labellings(evidence: Evidence) -> np.ndarray:
    """Log Bayes factors over their mean across labellings, which decide who stays in the null distribution.

    A feature that the model fits badly looks changed under many labellings, and must not be left out.
    """
    total = evidence.observed.copy()
    for column in evidence.permuted.T:
        np.logaddexp(total, column, out=total)
    return evidence.observed - total + np.log(evidence.permuted.shape[1] + 1)


def _fold_changes(
    counts: np.ndarray, in_b: np.ndarray, depth: np.ndarray, evidence: Evidence, prior: Prior
) -> np.ndarray:
    """Posterior means, moved off the grid towards the ratio of means as far as that is more precise."""
    on_grid = (1 - _chance_unchanged(evidence.observed, prior)) * evidence.log2fc_if_changed
    log_rates, variance = [], np.zeros(len(counts))
    for group in (~in_b, in_b):
        reads = counts[:, group].sum(axis=1) + depth[group].sum() / depth.sum()
        log_rates.append(np.log2(reads / depth[group].sum()))
        variance += 1 / reads + evidence.variation * (depth[group] ** 2).sum() / depth[group].sum() ** 2
    grid_variance = (0.1 + 0.15 * np.abs(on_grid)) ** 2
    share = grid_variance / (grid_variance + variance / np.log(2) ** 2)
    return on_grid + share * (log_rates[1] - log_rates[0] - on_grid)
