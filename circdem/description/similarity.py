"""How alike samples are, on values that suit sparse counts."""

from dataclasses import dataclass

import numpy as np

from circdem.stats.tmm import tmm_factors

N_FEATURES = 2000


@dataclass(frozen=True, eq=False)
class Profiles:
    """The samples' most abundant circRNAs.

    Attributes
    ----------
    values
        ``log2(1 + count / scale)``, with a column per sample.
    scales
        TMM-normalised depths, over their median.
    means
        Each circRNA's mean of ``count / scale``.
    """

    values: np.ndarray
    scales: np.ndarray
    means: np.ndarray


def abundant_profiles(counts: np.ndarray, used: np.ndarray) -> Profiles:
    """Return the `used` samples over the `N_FEATURES` circRNAs with most reads outside their largest count.

    Rarer circRNAs are mostly zeros, which tell more about a sample's depth than about the sample.
    """
    reads = counts.sum(axis=1, where=used) - counts.max(axis=1, where=used, initial=0)
    rows = np.argsort(-reads, kind="stable")[:N_FEATURES]
    kept = counts[rows[reads[rows] > 0]][:, used].astype(float)
    scales = np.maximum(kept.sum(axis=0), 1) * tmm_factors(kept)
    scales /= np.median(scales)
    return Profiles(np.log2(1 + kept / scales), scales, (kept / scales).mean(axis=1))


def correlate(values: np.ndarray) -> np.ndarray:
    """Return Pearson's correlation of each pair of columns. A constant column has 0 with the others."""
    unit = _unit_columns(values)
    correlations = np.clip(unit.T @ unit, -1, 1)
    np.fill_diagonal(correlations, 1)
    return correlations


def adjusted_correlations(
    values: np.ndarray, removed: np.ndarray, kept: np.ndarray | None = None
) -> np.ndarray:
    """Return the samples' correlations once each circRNA has lost its mean and the effects of `removed`.

    Both `removed` and `kept` are model matrices, and are fitted together. The correlation that this
    subtraction gives to unrelated samples is taken off.
    """
    matrix = removed if kept is None else np.hstack([removed, kept])
    operator = np.eye(len(matrix)) - removed @ np.linalg.pinv(matrix, rtol=1e-9)[: removed.shape[1]]
    operator -= operator.mean(axis=0)
    return correlate(values @ operator.T) - correlate(operator.T)


def _unit_columns(values: np.ndarray) -> np.ndarray:
    centred = values - values.sum(axis=0) / max(len(values), 1)
    norms = np.linalg.norm(centred, axis=0)
    return centred / np.where(norms > 1e-9, norms, np.inf)


def poisson_correlations(profiles: Profiles) -> np.ndarray:
    """Return, per sample, how well Poisson counts at its depth correlate with their own means."""
    draws = [np.random.default_rng(0).poisson(profiles.means * scale) / scale for scale in profiles.scales]
    unit = _unit_columns(np.log2(1 + np.column_stack([profiles.means, *draws])))
    return unit[:, 0] @ unit[:, 1:]


def principal_components(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the samples' scores on up to `count` components, and each one's share of the variance.

    Features are centred and not scaled. Each component's largest score is positive.
    """
    centred = values - values.mean(axis=1, keepdims=True)
    variances, vectors = np.linalg.eigh(centred.T @ centred)
    leading = np.flatnonzero(variances > 1e-9 * max(variances[-1], 1))[::-1][:count]
    scores = vectors[:, leading] * np.sqrt(variances[leading])
    signs = np.sign(scores[np.abs(scores).argmax(axis=0), np.arange(len(leading))])
    return scores * signs, variances[leading] / variances.sum()
