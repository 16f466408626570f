"""What is measured on each feature of a count matrix. Library sizes must be positive."""

import numpy as np

from circdem.stats.negative_binomial import fit_rates

PRIOR_COUNT = 2
ABUNDANCE_DISPERSION = 0.05


def average_log_cpm(counts: np.ndarray, library_sizes: np.ndarray) -> np.ndarray:
    """Return log2 counts per million as edgeR's ``aveLogCPM`` defines them."""
    prior = PRIOR_COUNT * library_sizes / library_sizes.mean()
    return np.log2(1e6 * fit_rates(counts + prior, library_sizes + 2 * prior, ABUNDANCE_DISPERSION)[:, 0])


def group_means(counts: np.ndarray, library_sizes: np.ndarray, in_b: np.ndarray) -> np.ndarray:
    """Return each cell's expected count, given its feature's total in its own group."""
    same_group = in_b[:, None] == in_b
    return (counts @ same_group) * library_sizes / (library_sizes @ same_group)


def biological_cv(counts: np.ndarray, library_sizes: np.ndarray, in_b: np.ndarray) -> np.ndarray:
    """Return the square root of the dispersion within groups, by moments; 0 for Poisson scatter or less.

    A group of one sample carries no information; a feature seen in no other group is left out.
    """
    share_of_group = library_sizes / (library_sizes @ (in_b[:, None] == in_b))
    replicated = share_of_group < 1
    means = group_means(counts, library_sizes, in_b)[:, replicated]
    # Fitting a group's mean takes up this share of each sample's variance.
    squares = (counts[:, replicated] - means) ** 2 / (1 - share_of_group[replicated])
    informative = means.any(axis=1)
    dispersion = (squares - means)[informative].sum(axis=1) / (means[informative] ** 2).sum(axis=1)
    return np.sqrt(np.maximum(dispersion, 0))


def pair_correlations(
    counts: np.ndarray, library_sizes: np.ndarray, in_b: np.ndarray, pairs: np.ndarray
) -> np.ndarray:
    """Return the correlation of two features' Pearson residuals, for each of the `pairs` that both vary.

    The residuals are from each group's own mean, so that neither depth nor a change between the groups
    counts as correlation.
    """
    means = group_means(counts, library_sizes, in_b)
    residuals = (counts - means) / np.sqrt(np.where(means > 0, means, 1))
    lengths = np.linalg.norm(residuals, axis=1)
    first, second = pairs[(lengths[pairs] > 1e-9).all(axis=1)].T
    return (residuals[first] * residuals[second]).sum(axis=1) / (lengths[first] * lengths[second])
