"""Negative binomial counts from a fit of the pilot's whole design."""

import numpy as np
import pandas as pd

from circdem.simulators.designed.base import DesignedSimulator, Layout, Sampler, relative_to_largest
from circdem.simulators.dispersion import DispersionPosterior, dispersion_grid

FEATURES_FOR_COVARIANCE = 2000
SMALLEST_VARIANCE = 1e-6


class DesignedNegativeBinomial(DesignedSimulator):
    """Independent features, for any number of samples and any depth. Each draw has new dispersions.

    A cell's Poisson mean is its expected count times gamma noise. A circle and its host share a part of it.
    """

    version = 1
    settings_used = (*DesignedSimulator.settings_used, "max_dispersion")

    def _dispersion_grid(self) -> np.ndarray:
        return dispersion_grid(self.settings.max_dispersion)

    def _fit(self, rng: np.random.Generator) -> None:
        self._dispersions = [
            DispersionPosterior(layer.profiles, layer.rates, self._grid) for layer in self._layers
        ]
        self._shared_share = self._fit_shared_share(rng) if self.pilot.measure == "ratio" else 0.0

    def _fit_shared_share(self, rng: np.random.Generator) -> float:
        """Return the covariance of a circle and its host, as a share of the smaller of their dispersions."""
        rows = slice(None, None, max(1, len(self.pilot.counts) // FEATURES_FOR_COVARIANCE))
        circle, host = (layer.model.fit(layer.counts[rows]) for layer in self._layers)
        dispersions = [posterior.draw(rng)[rows] for posterior in self._dispersions]
        weights = 1 / ((1 + dispersions[0] * circle.means) * (1 + dispersions[1] * host.means))
        expected = np.minimum(dispersions[0], dispersions[1]) * circle.means * host.means
        expected *= np.sqrt(circle.residual_df * host.residual_df)
        observed = circle.residuals * host.residuals
        return float(np.clip((weights * observed).sum() / ((weights * expected).sum() + 1e-9), 0, 1))

    def _lay_out(
        self, sources: np.ndarray, samples: pd.DataFrame, depth: float, rng: np.random.Generator
    ) -> Layout:
        """Scale the chosen samples so that each group has the geometric mean depth of the real one."""
        log_depths = pd.Series(np.log(self._layers[0].model.depths))
        real = log_depths.groupby(self.pilot.samples["condition"].to_numpy()).transform("mean").to_numpy()
        chosen = log_depths[sources].groupby(samples["condition"].to_numpy()).transform("mean").to_numpy()
        return Layout(samples, sources, depth * np.exp(real[sources] - chosen))

    def _sampler(self, layout: Layout, tested: np.ndarray, rng: np.random.Generator) -> Sampler:
        model, sources = self.pilot.model, layout.sources
        matrix = model.matrix(layout.samples).to_numpy()
        # Takes log means to the nearest that the model can fit, then sets what is tested to 0.
        to_null = (matrix - tested @ model.contrast(layout.samples).to_numpy().T) @ np.linalg.pinv(matrix)
        columns = [to_null @ layer.model.all_columns[sources] for layer in self._layers]
        depths = [
            self._in_step_with_depths(layer.model.depths)[sources] * layout.scales for layer in self._layers
        ]
        dispersions = np.stack([posterior.draw(rng) for posterior in self._dispersions])
        shared = self._shared_share * dispersions.min(axis=0)
        own = (dispersions - shared) / (1 + shared)

        def noise(variances: np.ndarray) -> np.ndarray:
            variances = variances.clip(min=SMALLEST_VARIANCE)
            return rng.gamma(1 / variances, variances, (len(variances), len(sources)))

        def draw_rows(rows: slice, planted: list[np.ndarray]) -> list[np.ndarray]:
            together = noise(shared[rows]) if self._shared_share else 1
            drawn = []
            for number, layer in enumerate(self._layers):
                means = layer.means(rows, columns[number], depths[number]) * relative_to_largest(
                    planted[number]
                )
                drawn.append(rng.poisson(means * together * noise(own[number, rows])))
            return drawn

        return draw_rows
