"""Trimmed mean of M-values (Robinson & Oshlack 2010), with edgeR's default settings."""

import math

import numpy as np

RATIO_TRIM = 0.3
ABUNDANCE_TRIM = 0.05


def tmm_factors(counts: np.ndarray) -> np.ndarray:
    """Return a factor per column, with geometric mean 1. Times the column sum, it is the library size.

    A sample without reads gets 1 and does not affect the others.
    """
    counts = np.asfortranarray(counts)  # Every step below reads whole columns.
    totals = counts.sum(axis=0, dtype=float)
    factors = np.ones(len(totals))
    with_reads = np.flatnonzero(totals > 0)
    if len(with_reads) == 0:
        return factors
    reference = with_reads[_reference_position(counts, with_reads, totals[with_reads])]
    raw = np.array([_raw_factor(counts[:, sample], counts[:, reference]) for sample in with_reads])
    factors[with_reads] = raw / np.exp(np.log(raw).mean())
    return factors


def _reference_position(counts: np.ndarray, samples: np.ndarray, totals: np.ndarray) -> int:
    seen = counts.any(axis=1)
    upper_quartiles = np.array([np.quantile(counts[seen, sample], 0.75) for sample in samples]) / totals
    if np.median(upper_quartiles) < 1e-20:
        return int(np.argmax([np.sqrt(counts[:, sample], dtype=float).sum() for sample in samples]))
    return int(np.argmin(np.abs(upper_quartiles - upper_quartiles.mean())))


def _raw_factor(sample: np.ndarray, reference: np.ndarray) -> float:
    total, reference_total = sample.sum(dtype=float), reference.sum(dtype=float)
    in_both = (sample > 0) & (reference > 0)
    sample, reference = sample[in_both].astype(float), reference[in_both].astype(float)

    # Small counts tie often, and the order of these operations decides which ties survive rounding.
    share, reference_share = sample / total, reference / reference_total
    log_ratio = np.log2(share / reference_share)
    abundance = (np.log2(share) + np.log2(reference_share)) / 2
    if np.all(np.abs(log_ratio) < 1e-6):
        return 1.0

    kept = _within_trim(log_ratio, RATIO_TRIM) & _within_trim(abundance, ABUNDANCE_TRIM)
    if not kept.any():
        return 1.0
    variance = (1 - share) / sample + (1 - reference_share) / reference
    return float(2 ** np.average(log_ratio[kept], weights=1 / variance[kept]))


def _within_trim(values: np.ndarray, trim: float) -> np.ndarray:
    """Return which values remain when the share `trim` is cut from each end. Ties go by mean rank."""
    dropped = math.floor(trim * len(values))
    first, last = dropped, len(values) - 1 - dropped
    lowest, highest = np.partition(values, first)[first], np.partition(values, last)[last]
    kept = (values > lowest) & (values < highest)
    for edge in (lowest, highest):
        tied = values == edge
        if first <= np.count_nonzero(values < edge) + (np.count_nonzero(tied) - 1) / 2 <= last:
            kept |= tied
    return kept
