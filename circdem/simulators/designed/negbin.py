"""Negative binomial counts from a fit of the pilot's whole design."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from circdem.simulators.designed.base import DesignedSimulator, Layout
from circdem.simulators.designed.changes import Changes
from circdem.simulators.designed.effects import (
    depths_of,
    draw_true_effects,
    fits_of,
    label_effects,
    regression_of,
)
from circdem.simulators.dispersion import DispersionPosterior, dispersion_grid, log_likelihood_at_fit
from circdem.stats.chunks import row_chunks
from circdem.stats.log_linear import LogLinearModel

FEATURES_FOR_COVARIANCE = 2000
SMALLEST_VARIANCE = 1e-6


@dataclass(frozen=True, eq=False)
class _Layer:
    """The fit to circular or to linear counts. `coefficients` are of the model's columns, then its blocks."""

    model: LogLinearModel
    coefficients: np.ndarray
    rates: np.ndarray
    dispersions: DispersionPosterior


class DesignedNegativeBinomial(DesignedSimulator):
    """Independent features, for any number of samples and any depth. Each draw has new dispersions."""

    version = 1
    settings_used = (*DesignedSimulator.settings_used, "max_dispersion")

    def _fit(self, rng: np.random.Generator) -> None:
        self._circle = self._fit_layer(self._counts, self._depths, self._threshold, rng)
        if self._linear is not None:
            self._host = self._fit_layer(self._linear, depths_of(self._linear), 1, rng)
            self._linear_depths = self._in_step_with_depths(self._host.model.depths)
            self._shared_share = self._fit_shared_share(self._linear, rng)
            unknown = np.isnan(self._linear)
            explained = (self._counts == 0) & self._unknown_if_uncalled
            self._always_unknown = (unknown & ~explained) | unknown.all(axis=1, keepdims=True)

    def _fit_layer(
        self, counts: np.ndarray, depths: np.ndarray, threshold: int, rng: np.random.Generator
    ) -> _Layer:
        model = regression_of(self.pilot, self._labels, counts, depths, threshold)
        grid, directions = dispersion_grid(self.settings.max_dispersion), self._labels.columns.shape[1]
        coefficients = np.empty((len(counts), model.columns.shape[1] + model.blocks.shape[1]))
        rates, log_likelihood = np.empty(len(counts)), np.empty((len(counts), len(grid)))
        effects = np.empty((2, len(counts), directions))
        for chunk, fit in fits_of(model, counts):
            coefficients[chunk] = np.hstack([fit.coefficients, fit.block_effects])
            effects[:, chunk] = label_effects(model, fit, directions)
            rates[chunk] = (np.nansum(fit.counts, axis=1) + 1e-3) / (~np.isnan(fit.counts) @ depths + 1e-3)
            log_likelihood[chunk] = log_likelihood_at_fit(counts[chunk], fit, threshold, grid)
        coefficients[:, 1 : 1 + directions] = draw_true_effects(effects[0], effects[1], rng)
        return _Layer(model, coefficients, rates, DispersionPosterior(log_likelihood, rates, grid))

    def _fit_shared_share(self, linear: np.ndarray, rng: np.random.Generator) -> float:
        """Return the covariance of a circle and its host, as a share of the smaller of their dispersions."""
        rows = slice(None, None, max(1, len(linear) // FEATURES_FOR_COVARIANCE))
        circle, host = self._circle.model.fit(self._counts[rows]), self._host.model.fit(linear[rows])
        dispersions = [layer.dispersions.draw(rng)[rows] for layer in (self._circle, self._host)]
        weights = 1 / ((1 + dispersions[0] * circle.means) * (1 + dispersions[1] * host.means))
        expected = np.minimum(*dispersions) * circle.means * host.means
        expected *= np.sqrt(circle.residual_df * host.residual_df)
        observed = circle.residuals * host.residuals
        return float(np.clip((weights * observed).sum() / ((weights * expected).sum() + 1e-9), 0, 1))

    def _lay_out(
        self, sources: np.ndarray, samples: pd.DataFrame, depth: float, rng: np.random.Generator
    ) -> Layout:
        log_depths = pd.Series(np.log(self._depths))
        real = log_depths.groupby(self.pilot.samples["condition"].to_numpy()).transform("mean").to_numpy()
        chosen = log_depths[sources].groupby(samples["condition"].to_numpy()).transform("mean").to_numpy()
        return Layout(samples, sources, depth * np.exp(real[sources] - chosen))

    def _draw_counts(
        self, layout: Layout, tested: np.ndarray, changes: Changes, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray | None]:
        model, sources = self.pilot.model, layout.sources
        matrix = model.matrix(layout.samples).to_numpy()
        # Takes log means to the nearest that the model can fit, then sets what is tested to 0.
        to_null = (matrix - tested @ model.contrast(layout.samples).to_numpy().T) @ np.linalg.pinv(matrix)
        null_columns = to_null @ np.hstack([self._circle.model.columns, self._circle.model.blocks])[sources]

        def means(layer: _Layer, planted: np.ndarray, depths: np.ndarray, rows: slice) -> np.ndarray:
            shifts = layer.coefficients[rows] @ null_columns.T + np.log(2) * planted[rows] @ tested.T
            shape = np.exp(shifts - shifts.max(axis=1, keepdims=True)) * depths[sources] * layout.scales
            # A feature keeps its expected total, so that being changed says nothing about its abundance.
            totals = layer.rates[rows] * (depths[sources] @ layout.scales)
            return shape * (totals / shape.sum(axis=1))[:, None]

        def noise(variances: np.ndarray) -> np.ndarray:
            variances = variances.clip(min=SMALLEST_VARIANCE)
            return rng.gamma(1 / variances, variances, (len(variances), len(sources)))

        counts = np.empty((len(self._counts), len(sources)), np.int64)
        dispersions = self._circle.dispersions.draw(rng)
        if self._linear is None:
            for chunk in row_chunks(*counts.shape):
                expected = means(self._circle, changes.circle, self._depths, chunk)
                counts[chunk] = rng.poisson(expected * noise(dispersions[chunk]))
            return counts, None

        linear, host_dispersions = np.empty(counts.shape), self._host.dispersions.draw(rng)
        shared = self._shared_share * np.minimum(dispersions, host_dispersions)
        for chunk in row_chunks(*counts.shape):
            together = noise(shared[chunk])
            for target, expected, total in (
                (counts, means(self._circle, changes.circle, self._depths, chunk), dispersions),
                (linear, means(self._host, changes.linear, self._linear_depths, chunk), host_dispersions),
            ):
                own = noise((total[chunk] - shared[chunk]) / (1 + shared[chunk]))
                target[chunk] = rng.poisson(expected * together * own)
        linear[self._always_unknown[:, sources]] = np.nan
        return counts, linear
