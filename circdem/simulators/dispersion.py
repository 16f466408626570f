"""Negative binomial dispersions on a grid: each feature's likelihood, and a prior fitted to all."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, softmax

from circdem.stats.chunks import row_chunks
from circdem.stats.negative_binomial import adjusted_profile

MIN_DISPERSION = 0.003
LOG_GRID_STEP = np.log(10 / MIN_DISPERSION) / 24
LAST_STEP = 0.01
MAX_FEATURES_FOR_PRIOR = 10_000
PRIOR_SD_BOUNDS = (0.1, 5.0)


def dispersion_grid(highest: float) -> np.ndarray:
    """Return dispersions from 0.003 to `highest`, evenly spaced in the logarithm: 25 points up to 10."""
    return np.geomspace(MIN_DISPERSION, highest, 1 + round(np.log(highest / MIN_DISPERSION) / LOG_GRID_STEP))


def profile_log_likelihood(
    counts: np.ndarray, library_sizes: np.ndarray, in_b: np.ndarray, grid: np.ndarray
) -> np.ndarray:
    """Return the Cox-Reid adjusted log-likelihood with a rate per group, features by grid points."""
    log_likelihood = np.zeros((len(counts), len(grid)))
    for members in (~in_b, in_b):
        # A group without reads has rate 0 and says nothing about the dispersion.
        seen = np.flatnonzero(counts.any(axis=1, where=members))
        for chunk in row_chunks(len(seen), int(members.sum())):
            group_counts = counts[np.ix_(seen[chunk], members)].astype(float)
            log_likelihood[seen[chunk]] += adjusted_profile(
                group_counts, library_sizes[members], grid, LAST_STEP
            )
    return log_likelihood


@dataclass(frozen=True, eq=False)
class DispersionPrior:
    """Log dispersion is normal, confined to the grid, around a quadratic in the log mean count."""

    grid: np.ndarray
    centre: float
    coefficients: np.ndarray
    sd: float

    def trend(self, mean_counts: np.ndarray) -> np.ndarray:
        return _quadratic_terms(mean_counts, self.centre) @ self.coefficients

    def standard_scores(self, mean_counts: np.ndarray) -> np.ndarray:
        return (np.log(self.grid) - self.trend(mean_counts)[:, None]) / self.sd

    def posterior(self, log_likelihood: np.ndarray, mean_counts: np.ndarray) -> np.ndarray:
        """Return the posterior probabilities, features by grid points."""
        posterior = np.empty_like(log_likelihood)
        for chunk in row_chunks(*log_likelihood.shape):
            log_prior = -(self.standard_scores(mean_counts[chunk]) ** 2) / 2
            posterior[chunk] = softmax(log_likelihood[chunk] + log_prior, axis=1)
        return posterior


def _quadratic_terms(mean_counts: np.ndarray, centre: float) -> np.ndarray:
    return np.vander(np.log(mean_counts) - centre, 3, increasing=True)


def fit_prior(log_likelihood: np.ndarray, mean_counts: np.ndarray, grid: np.ndarray) -> DispersionPrior:
    """Return the prior of greatest marginal likelihood, on up to 10,000 features spread by mean count."""
    from scipy.optimize import minimize  # Slow to import, and most commands never get here.

    ranks = np.linspace(0, len(mean_counts) - 1, min(len(mean_counts), MAX_FEATURES_FOR_PRIOR))
    chosen = np.argsort(mean_counts, kind="stable")[ranks.round().astype(int)]
    log_likelihood, mean_counts = log_likelihood[chosen], mean_counts[chosen]
    log_likelihood = log_likelihood - log_likelihood.max(axis=1, keepdims=True)
    centre = float(np.log(mean_counts).mean())
    terms = _quadratic_terms(mean_counts, centre)

    def prior_at(parameters: np.ndarray) -> DispersionPrior:
        return DispersionPrior(grid, centre, parameters[:3], float(np.exp(parameters[3])))

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        prior = prior_at(parameters)
        scores = prior.standard_scores(mean_counts)
        log_prior = log_softmax(-(scores**2) / 2, axis=1)
        log_joint = log_likelihood + log_prior
        log_posterior = log_softmax(log_joint, axis=1)
        log_marginal = log_joint.max(axis=1) - log_posterior.max(axis=1)
        pull = (np.exp(log_posterior) - np.exp(log_prior)) * scores
        gradient = np.append(pull.sum(axis=1) @ terms / prior.sd, (pull * scores).sum())
        return -log_marginal.mean(), -gradient / len(terms)

    bounds = [(None, None)] * 3 + [tuple(np.log(PRIOR_SD_BOUNDS))]
    return prior_at(minimize(loss_and_gradient, np.zeros(4), jac=True, method="L-BFGS-B", bounds=bounds).x)


class DispersionPosterior:
    """Each feature's posterior on the grid, under the prior that is fitted to all features."""

    def __init__(self, log_likelihood: np.ndarray, mean_counts: np.ndarray, grid: np.ndarray) -> None:
        posterior = fit_prior(log_likelihood, mean_counts, grid).posterior(log_likelihood, mean_counts)
        self._cumulative = np.cumsum(posterior, axis=1, out=posterior)
        self._grid = grid

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Return a dispersion per feature, as a column."""
        points = (self._cumulative[:, :-1] < rng.random((len(self._cumulative), 1))).sum(axis=1)
        return self._grid[points, None]
