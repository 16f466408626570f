"""SPsimSeq (Assefa et al. 2020) with the settings of Buratin et al. 2023, flaws included."""

import math

import numpy as np
from scipy.special import ndtr

from circdem.core.study import MIN_DETECTIONS, GroupSizes
from circdem.errors import InputError
from circdem.simulators.base import RawMatrix, Simulator, draw_depth_sources, group_layout
from circdem.simulators.candidates import screen_features
from circdem.simulators.correlation import correlation_loadings
from circdem.simulators.densities import fit_densities
from circdem.stats.tmm import tmm_factors


class SPsimSeq(Simulator):
    """Each feature's own law of log CPM, tied to the others by a Gaussian copula.

    No effect is imposed. Changed rows copy the *candidates*, the features that differ in the source.
    """

    version = 1
    settings_used = ("changed_share", "spsimseq_features")

    @staticmethod
    def _min_detections(samples: int) -> int:
        return max(MIN_DETECTIONS, samples // 2)

    def _fit(self, counts: np.ndarray) -> None:
        self.column_sums = counts.sum(axis=0)
        log_cpm = counts * (1e6 / (tmm_factors(counts) * self.column_sums))
        np.log1p(log_cpm, out=log_cpm)

        self.screen = screen_features(log_cpm, self._in_b)
        self.candidates = np.flatnonzero(self.screen.is_candidate)
        self.null_pool = np.flatnonzero(~self.screen.is_candidate)
        if len(self.null_pool) == 0:
            raise InputError("spsimseq needs features that do not differ between the groups, and all do.")
        self.null_densities = fit_densities(log_cpm[self.null_pool])
        self.group_densities = [
            fit_densities(log_cpm[np.ix_(self.candidates, members)]) for members in (~self._in_b, self._in_b)
        ]
        self.loadings = correlation_loadings(log_cpm)

    def draw_raw(self, sizes: GroupSizes, changed_share: float, rng: np.random.Generator) -> RawMatrix:
        """Return the published layout: changed rows first, and the source's larger group first."""
        features, samples = self.loadings.shape
        in_b = group_layout(sizes)[:: -1 if self._in_b.mean() > 0.5 else 1]
        sources = draw_depth_sources(samples, len(in_b), rng)
        quantiles = ndtr(self.loadings @ rng.standard_normal((samples, len(in_b))))

        rows = self.settings.spsimseq_features or features
        changed = _draw_from_pool(len(self.candidates), changed_share * rows, rng)
        unchanged = _draw_from_pool(len(self.null_pool), (1 - changed_share) * rows, rng)
        changed_values = np.empty((len(changed), len(in_b)))
        for densities, members in zip(self.group_densities, (~in_b, in_b), strict=True):
            own_quantiles = quantiles[np.ix_(self.candidates[changed], members)]
            changed_values[:, members] = densities.sample(changed, own_quantiles, rng)
        unchanged_values = self.null_densities.sample(unchanged, quantiles[self.null_pool[unchanged]], rng)

        counts = np.expm1(np.vstack([changed_values, unchanged_values])) * (self.column_sums[sources] / 1e6)
        return RawMatrix(
            counts=np.rint(counts).clip(min=0).astype(np.int64),
            source_rows=np.concatenate([self.candidates[changed], self.null_pool[unchanged]]),
            log2fc=np.repeat([np.nan, 0], [len(changed), len(unchanged)]),
            source_columns=sources,
            in_b=in_b,
        )


def _draw_from_pool(pool: int, wanted: float, rng: np.random.Generator) -> np.ndarray:
    """Return `wanted` positions in a pool: all with replacement if the pool is smaller, as published."""
    return rng.choice(pool, math.floor(wanted) if pool else 0, replace=wanted > pool)
