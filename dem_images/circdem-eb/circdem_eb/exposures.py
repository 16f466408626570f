"""Each feature's effects of the nuisance terms, shrunk and fitted without the tested labels."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from circdem_eb.observations import Observations
from circdem_eb.sample_scales import SampleScales

# The variances that a term's natural-log effects can have in a feature.
VARIANCES = 0.004 * 4.0 ** np.arange(7)
EM_STEPS = 20
NEWTON_STEPS = 4
MAX_STEP = 1.5
DISPERSION_RANGE = 0.01, 5
TINY = 1e-9


@dataclass(frozen=True, eq=False)
class NuisanceModel:
    """`weights` is terms by `VARIANCES`, and `dispersion` that of a typical abundant feature."""

    terms: list[np.ndarray]
    weights: np.ndarray
    dispersion: float

    def adjust(self, data: Observations, scales: SampleScales) -> tuple[Observations, np.ndarray]:
        """Return `data` with the effects in its exposure, and the degrees of freedom that they took."""
        spent = np.zeros(len(data.counts))
        if not self.terms:
            return data, spent
        dispersion = data.total_dispersion(self.dispersion * scales.noise)
        start = data.expected(scales.depth)
        penalties = []
        for term, weights in zip(self.terms, self.weights, strict=True):
            log_likelihoods, fitted_shares, information = _variance_likelihoods(data, start, dispersion, term)
            share = (softmax(log_likelihoods + np.log(weights), axis=1) * fitted_shares).sum(axis=1)
            penalties.append((information * (1 - share) / share)[:, None])
            spent += share * _degrees_of_freedom(data, term)

        mean, effects = start.copy(), [np.zeros((len(start), term.shape[1])) for term in self.terms]
        for _ in range(NEWTON_STEPS):
            counts = data.completed(mean, dispersion)
            for term, effect, penalty in zip(self.terms, effects, penalties, strict=True):
                score, information = _score(counts, mean, dispersion, term)
                limit = MAX_STEP / np.abs(term).max()
                step = ((score - penalty * effect) / (information + penalty)).clip(-limit, limit)
                effect += step
                mean *= np.exp(step @ term.T)
            weights = 1 / (1 + dispersion * mean)
            mean *= (((weights * counts).sum(axis=1) + TINY) / (weights * mean).sum(axis=1))[:, None]
        return replace(data, exposure=data.exposure * mean / np.maximum(start, TINY)), spent


def fit_nuisance(data: Observations, scales: SampleScales, terms: list[np.ndarray]) -> NuisanceModel:
    """Return the model, with the weights of each term's variances fitted by EM."""
    model = NuisanceModel(terms, np.ones((len(terms), len(VARIANCES))), DISPERSION_RANGE[0])
    # So low a dispersion leaves the effects nearly unshrunk, and the residuals then give the true one.
    abundant = data[data.counts.sum(axis=1) >= np.quantile(data.counts.sum(axis=1), 0.8)]
    adjusted, spent = model.adjust(abundant, scales)
    own = moment_dispersions(adjusted, adjusted.expected(scales.depth), spent + 1)
    typical = float(np.clip(np.median(own), *DISPERSION_RANGE))

    start, dispersion = data.expected(scales.depth), data.total_dispersion(typical * scales.noise)
    for term, weights in zip(terms, model.weights, strict=True):
        likelihoods = softmax(_variance_likelihoods(data, start, dispersion, term)[0], axis=1)
        for _ in range(EM_STEPS):
            weights[:] = weights * ((1 / (likelihoods @ weights)) @ likelihoods) + 1
    return replace(model, dispersion=typical)


def moment_dispersions(data: Observations, mean: np.ndarray, spent: np.ndarray) -> np.ndarray:
    """Return ``(Pearson's statistic / degrees of freedom - 1) / mean count``, less the exposure's part."""
    cells = data.known.sum(axis=1)
    pearson = ((data.counts - mean) ** 2 / np.maximum(mean, TINY)).sum(axis=1) / np.maximum(
        cells - spent, 0.5
    )
    counting = 1 + (data.total_dispersion(np.zeros(1)) * mean).sum(axis=1) / cells
    return (pearson - counting) * cells / np.maximum(mean.sum(axis=1), TINY)


def _degrees_of_freedom(data: Observations, term: np.ndarray) -> np.ndarray:
    return np.count_nonzero(data.known @ term**2, axis=1) - (term.shape[1] > 1)


def _score(
    counts: np.ndarray, mean: np.ndarray, dispersion: np.ndarray, term: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    weights = 1 / (1 + dispersion * mean)
    return (weights * (counts - mean)) @ term, (weights * mean) @ term**2 + TINY


def _variance_likelihoods(
    data: Observations, mean: np.ndarray, dispersion: np.ndarray, term: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return per feature and variance the log likelihood and the share of an effect that is fitted, and I.

    With information I per level and variance v, the score statistic is ``(1 + v I)`` times a chi-square.
    """
    score, information = _score(data.completed(mean, dispersion), mean, dispersion, term)
    statistic, typical = (score**2 / information).sum(axis=1), information.mean(axis=1)
    inflation = 1 + np.outer(typical, VARIANCES)
    freedom = _degrees_of_freedom(data, term)[:, None]
    return -(statistic[:, None] / inflation + freedom * np.log(inflation)) / 2, 1 - 1 / inflation, typical
