"""Negative binomial counts with the source's rates, dispersions and depths."""

import numpy as np

from circdem.core.study import GroupSizes
from circdem.simulators.base import RawMatrix, Simulator, draw_depth_sources, group_layout
from circdem.simulators.dispersion import DispersionPosterior, dispersion_grid, profile_log_likelihood
from circdem.simulators.spike_in import draw_log2fc
from circdem.stats.tmm import tmm_factors


class NegativeBinomial(Simulator):
    """Independent features in groups of any size. Every simulation draws its dispersions anew."""

    version = 1
    settings_used = ("changed_share", "log2fc_range", "upward_share", "max_dispersion")

    def _fit(self, counts: np.ndarray) -> None:
        self._library_sizes = tmm_factors(counts) * counts.sum(axis=0)
        self._rates = counts.sum(axis=1) / self._library_sizes.sum()
        grid = dispersion_grid(self.settings.max_dispersion)
        log_likelihood = profile_log_likelihood(counts, self._library_sizes, self._in_b, grid)
        self._dispersions = DispersionPosterior(log_likelihood, counts.mean(axis=1), grid)

    def draw_raw(self, sizes: GroupSizes, changed_share: float, rng: np.random.Generator) -> RawMatrix:
        features = len(self._rates)
        in_b = group_layout(sizes)
        sources = draw_depth_sources(len(self._library_sizes), len(in_b), rng)
        dispersions = self._dispersions.draw(rng)
        log2fc = draw_log2fc(features, changed_share, self.settings, rng)

        # Both groups move, so that being changed does not make a feature more or less abundant.
        means = np.where(in_b, 2 ** log2fc[:, None], 1)
        means *= (self._rates / means.mean(axis=1))[:, None]
        means *= self._library_sizes[sources]
        counts = rng.negative_binomial(1 / dispersions, 1 / (1 + dispersions * means))
        return RawMatrix(counts, np.arange(features), log2fc, sources, in_b)
