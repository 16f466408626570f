"""The method from start to finish, on arrays."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from circdem_eb.calibration import false_discovery_rates, stratified_pvalues
from circdem_eb.count_model import CountModel
from circdem_eb.design import Design
from circdem_eb.evidence import Evidence, likelihood_batches, slices, weigh_evidence
from circdem_eb.exposures import NuisanceModel, fit_nuisance
from circdem_eb.fold_changes import blend, regress, screen_unchanged
from circdem_eb.grid import abundance_grid, ratio_grid
from circdem_eb.hosts import host_exposures
from circdem_eb.observations import Observations, detect_threshold, observe
from circdem_eb.priors import Prior, fit_prior
from circdem_eb.sample_scales import (
    SampleScales,
    centred,
    estimate_complexity,
    estimate_depth,
    estimate_noise,
)

MAX_TRAINING_FEATURES = 3000
# Counts per chunk of features, which bounds the memory beside the input and the permuted statistics.
CHUNK_COUNTS = 50_000
FOLD_CHANGE_COLUMNS = ("log2fc", "log2fc_low", "log2fc_high")


@dataclass(frozen=True, eq=False)
class Fit:
    """What is learnt from the training features, and applied to all."""

    scales: SampleScales
    nuisance: NuisanceModel
    model: CountModel
    prior: Prior


def analyse(
    counts: np.ndarray, design: Design, library_sizes: np.ndarray | None, linear: np.ndarray | None
) -> dict[str, np.ndarray]:
    """Return the result columns of a test of abundance or, with `linear`, of ratios.

    A feature without reads has a p-value and an FDR of 1. A ratio that cannot be compared has NaN.
    """
    threshold, hosts = detect_threshold(counts), () if linear is None else host_exposures(linear, design)

    def observe_rows(rows: np.ndarray | slice) -> Observations:
        return observe(counts[rows], threshold, [table[rows] for table in hosts])

    step = max(1, CHUNK_COUNTS // counts.shape[1])
    totals = np.concatenate(
        [_testable_reads(observe_rows(rows), design) for rows in slices(len(counts), step)]
    )

    results = {name: np.full(len(counts), np.nan) for name in ("pvalue", "padj", *FOLD_CHANGE_COLUMNS)}
    if linear is None:
        results["pvalue"][:] = results["padj"][:] = 1
        results["log2fc"][:] = 0 if len(design.directions) == 1 else np.nan
    if not len(tested := np.flatnonzero(totals)):
        return results

    fit = learn(observe_rows(_training_rows(counts, totals)), design, library_sizes)
    observed, abundance, unchanged = np.empty((3, len(tested)))
    permuted = np.empty((len(tested), len(design.labellings) - 1), dtype=np.float32)
    for chunk in slices(len(tested), step):
        data = observe_rows(tested[chunk])
        abundance[chunk] = _abundance(data, fit.scales)
        data, spent = fit.nuisance.adjust(data, fit.scales)
        evidence = weigh_evidence(fit.model, fit.prior, data, spent, abundance[chunk])
        observed[chunk], permuted[chunk] = evidence.observed, evidence.permuted
        unchanged[chunk] = 1 - _chance_changed(_against_own_labellings(evidence), fit.prior)
        if len(design.directions) == 1:
            regression = regress(data, fit.scales, design.directions[0], design.blocks, evidence.variation)
            changed = _chance_changed(evidence.observed, fit.prior)
            columns = blend(evidence.log2fc_weights, changed, *regression[:2])
            for name, values in zip(FOLD_CHANGE_COLUMNS, columns, strict=True):
                results[name][tested[chunk]] = design.unit * values

    pvalues = stratified_pvalues(observed, permuted, unchanged, abundance)
    results["pvalue"][tested] = pvalues
    results["padj"][tested] = np.maximum(false_discovery_rates(observed, permuted, unchanged), pvalues)
    return results


def learn(data: Observations, design: Design, library_sizes: np.ndarray | None) -> Fit:
    """Return the sample factors, the nuisance model and the priors."""
    ones = np.ones(data.counts.shape[1])
    scales = SampleScales(estimate_depth(data, np.ones(len(data.counts))), ones, ones)
    nuisance = fit_nuisance(data, scales, design.nuisance)
    adjusted = nuisance.adjust(data, scales)[0]
    # Changes that mostly go one way would otherwise shift the features that did not change.
    unchanged = np.min(
        [
            screen_unchanged(adjusted, scales, x, design.blocks, nuisance.dispersion)
            for x in design.directions
        ],
        axis=0,
    )
    scales = SampleScales(
        estimate_depth(data, unchanged) if library_sizes is None else centred(library_sizes),
        estimate_complexity(data.counts, unchanged),
        estimate_noise(adjusted, unchanged),
    )

    grid = abundance_grid() if data.exposure_variance is None else ratio_grid()
    model = CountModel(grid, scales, design, data.expected(scales.depth).sum(axis=0) + 1)
    parts = [
        (table.unchanged, table.changed(model.weights[:, 0]))
        for _, table in likelihood_batches(model, *nuisance.adjust(data, scales))
    ]
    if_unchanged, if_changed = (np.concatenate(part) for part in zip(*parts, strict=True))
    return Fit(scales, nuisance, model, fit_prior(grid, if_unchanged, if_changed, _abundance(data, scales)))


def _testable_reads(data: Observations, design: Design) -> np.ndarray:
    """Return each feature's reads, or 0 if its known cells never differ in the tested variable in a block."""
    known, tested = data.known, design.directions[:, None]
    between = ((known * tested) @ design.blocks) ** 2 / np.maximum(known @ design.blocks, 1)
    within = (known * tested**2).sum(axis=(0, 2)) - between.sum(axis=(0, 2))
    return data.counts.sum(axis=1) * (within > 1e-9)


def _training_rows(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Return the tested features or, of very many, a spread that is densest among the abundant."""
    # Ties are broken by the counts, so that the order of the rows changes nothing.
    descending = np.lexsort((*counts.T, -totals))[: np.count_nonzero(totals)]
    if (spare := len(descending) - MAX_TRAINING_FEATURES) <= 0:
        return descending
    skipped = spare * np.linspace(0, 1, MAX_TRAINING_FEATURES) ** 3
    return descending[np.arange(MAX_TRAINING_FEATURES) + skipped.astype(int)]


def _abundance(data: Observations, scales: SampleScales) -> np.ndarray:
    """Return the logarithm of the mean count per unit of depth."""
    return np.log((data.counts / scales.depth).mean(axis=1))


def _chance_changed(log_bayes_factors: np.ndarray, prior: Prior) -> np.ndarray:
    return expit(log_bayes_factors + logit(prior.changed_share))


def _against_own_labellings(evidence: Evidence) -> np.ndarray:
    """Return log Bayes factors over their mean across labellings, which set the weights in the null pool.

    A feature that the model fits badly looks changed under many labellings, and must not be left out.
    """
    total = np.logaddexp(evidence.observed, np.logaddexp.reduce(evidence.permuted, axis=1))
    return evidence.observed - total + np.log(evidence.permuted.shape[1] + 1)
