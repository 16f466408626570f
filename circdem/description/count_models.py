"""Maximum-likelihood negative binomial (NB) and zero-inflated (ZINB) fits of many features at once.

The NB has mean ``rate[group] * size`` and variance ``mean + dispersion * mean**2``. The ZINB is zero with
probability ``inflation`` and NB otherwise. Counts are features by samples, `library_sizes` are positive, and
`groups` numbers the samples' groups from 0.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, expit, logit, zeta

from circdem.stats.negative_binomial import log_density

MAX_ITERATIONS = 100
LONGEST_STEP = 2.0
# Many maxima lie at infinity (Poisson counts, no inflation), so a fit ends when little is left to gain.
NEGLIGIBLE_GAIN = 1e-4


@dataclass(frozen=True, eq=False)
class Fit:
    """`means` are those of the NB part, features by samples; the rest have one value per feature."""

    means: np.ndarray
    dispersion: np.ndarray
    inflation: np.ndarray
    log_likelihood: np.ndarray

    @property
    def expected_mean(self) -> np.ndarray:
        return (1 - self.inflation) * self.means.mean(axis=1)

    @property
    def expected_zero_share(self) -> np.ndarray:
        dispersion = self.dispersion[:, None]
        nb_zeros = np.exp(-np.log1p(dispersion * self.means) / dispersion).mean(axis=1)
        return self.inflation + (1 - self.inflation) * nb_zeros


def fit_nb(counts: np.ndarray, library_sizes: np.ndarray, groups: np.ndarray) -> Fit:
    model = _Model(library_sizes, groups)
    start = model.start(counts, np.ones(counts.shape), dispersion=0.5, inflation=np.zeros(len(counts)))
    return model.as_fit(*model.maximise(counts, start))


def fit_zinb(counts: np.ndarray, library_sizes: np.ndarray, groups: np.ndarray, nb: Fit) -> Fit:
    """Return the ZINB fit, which is `nb` for a feature that has no zero or gains nothing by inflation."""
    model = _Model(library_sizes, groups)
    rows = np.flatnonzero((counts == 0).any(axis=1))
    sparse = counts[rows]
    # The likelihood can have a peak where dispersion explains the zeros, which is near the NB fit, and
    # another where inflation does. Starting with every zero put down to inflation finds the second.
    start = model.start(sparse, sparse > 0, dispersion=0.2, inflation=0.9 * (sparse == 0).mean(axis=1))
    parameters, log_likelihood = model.maximise(sparse, start)
    better = log_likelihood > nb.log_likelihood[rows]
    inflated = vars(model.as_fit(parameters[better], log_likelihood[better]))
    merged = {name: values.copy() for name, values in vars(nb).items()}
    for name, values in merged.items():
        values[rows[better]] = inflated[name]
    return Fit(**merged)


class _Model:
    """A feature's parameters are its log rate in each group, its log shape and its logit inflation."""

    def __init__(self, library_sizes: np.ndarray, groups: np.ndarray) -> None:
        self.library_sizes = library_sizes
        self.groups = groups
        self.membership = np.eye(groups.max() + 1)[groups]

    def start(
        self, counts: np.ndarray, counted: np.ndarray, dispersion: float, inflation: np.ndarray
    ) -> np.ndarray:
        totals = counts @ self.membership
        exposure = np.where(
            totals > 0, (counted * self.library_sizes) @ self.membership, self.library_sizes.sum()
        )
        log_rates = np.log(np.maximum(totals, 1e-8) / exposure)
        return np.column_stack([log_rates, np.full(len(counts), -np.log(dispersion)), logit(inflation)])

    def as_fit(self, parameters: np.ndarray, log_likelihood: np.ndarray) -> Fit:
        means, shape, log_odds = self._unpack(parameters)
        return Fit(means, 1 / shape[:, 0], expit(log_odds[:, 0]), log_likelihood)

    def maximise(self, counts: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Newton's method within a trust region of each feature's own. An inflation of 0 stays 0."""
        parameters = start.copy()
        best = self._log_likelihood(counts, parameters)
        radius = np.full(len(counts), LONGEST_STEP)
        active = np.arange(len(counts))
        for _ in range(MAX_ITERATIONS):
            if not active.size:
                break
            gradient, hessian = self._derivatives(counts[active], parameters[active])
            curvature, axes = np.linalg.eigh(hessian)
            slope = np.einsum("fpa,fp->fa", axes, gradient)
            # Taking the curvature's size whatever its sign keeps the step uphill near a saddle.
            reach = radius[active, None]
            moves = np.clip(slope / np.maximum(np.abs(curvature), 1e-10), -reach, reach)
            trial = parameters[active] + np.einsum("fpa,fa->fp", axes, moves)
            reached = self._log_likelihood(counts[active], trial)
            rose = reached > best[active]
            parameters[active[rose]] = trial[rose]
            best[active[rose]] = reached[rose]
            radius[active] = np.minimum(np.where(rose, 2, 0.25) * reach[:, 0], LONGEST_STEP)
            active = active[(slope * moves).sum(axis=1) > NEGLIGIBLE_GAIN]
        return parameters, best

    def _unpack(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        means = np.exp(parameters[:, :-2])[:, self.groups] * self.library_sizes
        return means, np.exp(parameters[:, -2:-1]), parameters[:, -1:]

    def _log_likelihood(self, counts: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        means, shape, log_odds = self._unpack(parameters)
        cells = log_density(counts, means, 1 / shape)
        mixed = np.where(counts == 0, np.logaddexp(log_odds, cells), cells)
        return (mixed - np.logaddexp(0, log_odds)).sum(axis=1)

    def _derivatives(self, counts: np.ndarray, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        means, shape, log_odds = self._unpack(parameters)
        inflation = expit(log_odds)
        positive = counts > 0
        total, excess, log_zero = shape + means, counts - means, -shape * np.log1p(means / shape)
        digamma_rise, trigamma_rise = np.zeros((2, *counts.shape))
        shifted, feature = (counts + shape)[positive], np.nonzero(positive)[0]
        digamma_rise[positive] = digamma(shifted) - digamma(shape[:, 0])[feature]
        trigamma_rise[positive] = zeta(2, shifted) - zeta(2, shape[:, 0])[feature]

        # Derivatives of each cell's NB log density.
        by_rate = shape * excess / total
        by_shape = shape * digamma_rise + log_zero - by_rate
        by_rate_twice = -shape * means * (shape + counts) / total**2
        by_both = by_rate * means / total
        by_shape_twice = by_shape + shape**2 * trigamma_rise + shape * (means + by_rate) / total

        from_nb = np.where(positive, 1, expit(log_zero - log_odds))
        class_variance = from_nb * (1 - from_nb)
        n_groups = self.membership.shape[1]
        rates = np.arange(n_groups)
        gradient = np.column_stack(
            [
                (from_nb * by_rate) @ self.membership,
                (from_nb * by_shape).sum(axis=1),
                (1 - from_nb - inflation).sum(axis=1),
            ]
        )
        lower = np.zeros((len(counts), n_groups + 2, n_groups + 2))  # eigh reads only this triangle
        lower[:, rates, rates] = (from_nb * by_rate_twice + class_variance * by_rate**2) @ self.membership
        lower[:, -2, rates] = (from_nb * by_both + class_variance * by_rate * by_shape) @ self.membership
        lower[:, -2, -2] = (from_nb * by_shape_twice + class_variance * by_shape**2).sum(axis=1)
        lower[:, -1, rates] = -(class_variance * by_rate) @ self.membership
        lower[:, -1, -2] = -(class_variance * by_shape).sum(axis=1)
        lower[:, -1, -1] = (class_variance - inflation * (1 - inflation)).sum(axis=1)
        return gradient, lower
