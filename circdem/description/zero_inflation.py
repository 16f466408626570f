"""Does a zero-inflated model fit better than a negative binomial, and more often than chance allows?"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from circdem.core.study import Study
from circdem.description.count_models import Fit, fit_nb, fit_zinb
from circdem.description.filters import FILTERS, Filter, passes_filter
from circdem.description.tagwise import shrunken_dispersions
from circdem.stats.negative_binomial import fit_rates, log_density
from circdem.stats.tmm import tmm_factors

# A random sample of features is fitted: as many as fill this many cells, but no fewer than the minimum.
CELLS_FITTED = 20_000
MIN_FEATURES_FITTED = 300
MAX_REDRAWS = 50

COLUMN_TYPES = {
    "filter": "str",
    "scoring": "str",
    "counts": "str",
    "features_fitted": "int64",
    "zinb_share": "float64",
    "zinb_share_se": "float64",
    "nb_mean_rmse": "float64",
    "zinb_mean_rmse": "float64",
    "nb_zero_rmse": "float64",
    "zinb_zero_rmse": "float64",
}


@dataclass(frozen=True, eq=False)
class Libraries:
    """Each sample's column sum, TMM factor and group number."""

    totals: np.ndarray
    factors: np.ndarray
    groups: np.ndarray

    @property
    def effective_sizes(self) -> np.ndarray:
        return self.totals * self.factors


@dataclass(frozen=True, eq=False)
class Comparison:
    nb: Fit
    zinb: Fit
    zinb_wins: np.ndarray


def sound_comparison(counts: np.ndarray, libraries: Libraries) -> Comparison:
    """Fit both models by maximum likelihood, with the same offset and group term, and compare by AIC."""
    nb = fit_nb(counts, libraries.effective_sizes, libraries.groups)
    zinb = fit_zinb(counts, libraries.effective_sizes, libraries.groups, nb)
    return Comparison(nb, zinb, zinb.log_likelihood > nb.log_likelihood + 1)


def published_comparison(counts: np.ndarray, libraries: Libraries) -> Comparison:
    """Return the comparison of Buratin et al. 2023, in which the ZINB has three advantages.

    It pays nothing for its extra parameter, its dispersion is free while the NB's is shrunk, and only
    its likelihood has an offset. Neither model has a group term.
    """
    dispersion = shrunken_dispersions(counts, libraries.effective_sizes)
    means = fit_rates(counts, libraries.totals, dispersion[:, None]) * libraries.totals
    at_one_mean = log_density(counts, means.mean(axis=1, keepdims=True), dispersion[:, None])
    nb = Fit(means, dispersion, np.zeros(len(counts)), at_one_mean.sum(axis=1))

    pooled = np.zeros(counts.shape[1], dtype=int)
    has_zero = (counts == 0).any(axis=1)
    with_zeros = fit_zinb(
        counts[has_zero], libraries.factors, pooled, fit_nb(counts[has_zero], libraries.factors, pooled)
    )
    without_zeros = fit_nb(counts[~has_zero], np.ones(counts.shape[1]), pooled)
    # The published predictions leave out the TMM factors that the likelihood has.
    parts = (replace(with_zeros, means=with_zeros.means / libraries.factors), without_zeros)
    row_order = np.argsort(np.concatenate([np.flatnonzero(has_zero), np.flatnonzero(~has_zero)]))
    zinb = Fit(**{name: np.concatenate([vars(p)[name] for p in parts])[row_order] for name in vars(nb)})
    return Comparison(nb, zinb, zinb.log_likelihood > nb.log_likelihood)


SCORINGS: dict[str, Callable[[np.ndarray, Libraries], Comparison]] = {
    "sound": sound_comparison,
    "published": published_comparison,
}


def draw_pure_nb(
    means: np.ndarray,
    dispersions: np.ndarray,
    keeps: Callable[[np.ndarray], np.ndarray],
    rng: np.random.Generator,
) -> np.ndarray:
    """Return NB counts, each feature drawn until it passes the filter that the real ones passed.

    `dispersions` is a column. A feature that fails `MAX_REDRAWS` times is left out.
    """
    counts = np.zeros(means.shape)
    pending = np.ones(len(counts), dtype=bool)
    for _ in range(MAX_REDRAWS):
        counts[pending] = rng.poisson(rng.gamma(1 / dispersions[pending], (dispersions * means)[pending]))
        pending[pending] = ~keeps(counts[pending])
        if not pending.any():
            break
    return counts[~pending]


def summarise_comparison(counts: np.ndarray, comparison: Comparison) -> dict[str, float]:
    share = comparison.zinb_wins.mean()
    summary = {
        "features_fitted": len(counts),
        "zinb_share": share,
        "zinb_share_se": np.sqrt(share * (1 - share) / len(counts)),
    }
    for model, fit in (("nb", comparison.nb), ("zinb", comparison.zinb)):
        mean_errors = np.log1p(fit.expected_mean) - np.log1p(counts.mean(axis=1))
        zero_errors = fit.expected_zero_share - (counts == 0).mean(axis=1)
        summary[f"{model}_mean_rmse"] = np.sqrt(np.mean(mean_errors**2))
        summary[f"{model}_zero_rmse"] = np.sqrt(np.mean(zero_errors**2))
    return summary


def compare_count_models(study: Study, rng: np.random.Generator) -> pd.DataFrame:
    """Return a row per filter that keeps anything, scoring, and kind of counts (``real`` or ``pure_nb``)."""
    rows = [row for name in FILTERS for row in _compare_after_filter(study, name, rng)]
    return pd.DataFrame(rows, columns=list(COLUMN_TYPES)).astype(COLUMN_TYPES)


def _compare_after_filter(study: Study, name: Filter, rng: np.random.Generator) -> list[dict[str, object]]:
    filtered = study.counts.to_numpy()[passes_filter(study, name).to_numpy()]
    has_reads = filtered.sum(axis=0) > 0
    if has_reads.sum() < 2:
        return []
    filtered = filtered[:, has_reads]
    groups = pd.factorize(study.samples["condition"][has_reads])[0]
    libraries = Libraries(filtered.sum(axis=0), tmm_factors(filtered), groups)
    wanted = max(MIN_FEATURES_FITTED, CELLS_FITTED // filtered.shape[1])
    real = filtered[rng.choice(len(filtered), min(wanted, len(filtered)), replace=False)].astype(float)

    def keeps(drawn: np.ndarray) -> np.ndarray:
        with_empty_samples = np.zeros((len(drawn), len(has_reads)))
        with_empty_samples[:, has_reads] = drawn
        return passes_filter(replace(study, counts=pd.DataFrame(with_empty_samples)), name).to_numpy()

    # A few small counts put a feature's own dispersion too low, often at 0. Counts drawn with it would
    # give the ZINB fewer chance wins than truly NB counts do, and so suggest inflation where there is none.
    dispersions = shrunken_dispersions(real, libraries.effective_sizes)[:, None]
    means = fit_rates(real, libraries.effective_sizes, dispersions) * libraries.effective_sizes
    pure_nb = draw_pure_nb(means, dispersions, keeps, rng)
    return [
        {
            "filter": name,
            "scoring": scoring,
            "counts": kind,
            **summarise_comparison(counts, comparison(counts, libraries)),
        }
        for scoring, comparison in SCORINGS.items()
        for kind, counts in (("real", real), ("pure_nb", pure_nb))
        if len(counts)
    ]
