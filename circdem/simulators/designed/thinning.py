"""Real samples with reassigned labels, binomially thinned (Gerard 2020)."""

import numpy as np
import pandas as pd

from circdem.core.design import Pilot
from circdem.simulators.designed.base import DesignedSimulator, Layout
from circdem.simulators.designed.changes import Changes
from circdem.simulators.designed.effects import (
    depths_of,
    draw_true_effects,
    fits_of,
    label_effects,
    regression_of,
)
from circdem.stats.chunks import row_chunks


class DesignedThinning(DesignedSimulator):
    """Removes the real differences between labels, reassigns the labels, then restores the depths' difference.

    Every step only drops reads at random, so one binomial draw per cell does them all.
    """

    version = 1

    @classmethod
    def _request_problem(cls, pilot: Pilot, samples_per_group: int | None, depth: float) -> str | None:
        smallest = pilot.samples["condition"].value_counts().min()
        if depth > 1:
            return "Thinning cannot add reads. Use negbin for a greater depth."
        if samples_per_group is not None and samples_per_group > smallest:
            return (
                f"Thinning cannot supply {samples_per_group} samples per group, because the smallest group "
                f"has {smallest}. Use negbin."
            )
        return super()._request_problem(pilot, samples_per_group, depth)

    def _fit(self, rng: np.random.Generator) -> None:
        estimates, variances = self._estimate_effects(self._counts, self._depths, self._threshold, rng)
        self._linear_effects = np.zeros_like(estimates)
        if self._linear is not None:
            depths = depths_of(self._linear)
            self._linear_scales = self._in_step_with_depths(depths) / depths
            self._linear_effects = draw_true_effects(
                *self._estimate_effects(self._linear, depths, 1, rng), rng
            )
        # A circle follows its host unless its own counts say otherwise.
        own_effects = draw_true_effects(estimates - self._linear_effects, variances, rng)
        self._effects = self._linear_effects + own_effects

    def _estimate_effects(
        self, counts: np.ndarray, depths: np.ndarray, threshold: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Estimate at equal depth, where the threshold costs all labels alike."""
        excess = self._labels.columns @ self._labels.effect_on(np.log(depths))
        scales = np.exp(excess.min() - excess)
        alike = np.empty(counts.shape, np.float32)
        for chunk in row_chunks(*counts.shape):
            thinned = _thin(counts[chunk], scales, rng)
            alike[chunk] = np.where(thinned < threshold, 0, thinned)
        model = regression_of(self.pilot, self._labels, alike, depths * scales, threshold)
        directions = self._labels.columns.shape[1]
        estimates, variances = np.hstack(
            [label_effects(model, fit, directions) for _, fit in fits_of(model, alike)]
        )
        return estimates, variances

    def _lay_out(
        self, sources: np.ndarray, samples: pd.DataFrame, depth: float, rng: np.random.Generator
    ) -> Layout:
        labels = self._labels
        order = labels.reassign(sources, rng)
        moved = samples.iloc[order].reset_index(drop=True).assign(**{labels.name: samples[labels.name]})
        shifts = labels.columns_if(sources[order], sources) - labels.columns[sources[order]]
        scales = np.exp(shifts @ self._depth_effect)
        linear_scales = scales if self._linear is None else scales * self._linear_scales[sources[order]]
        return Layout(moved, sources[order], depth * scales / max(scales.max(), linear_scales.max()))

    def _draw_counts(
        self, layout: Layout, tested: np.ndarray, changes: Changes, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray | None]:
        real_labels = self._labels.columns[layout.sources]
        counts = np.empty((len(self._counts), len(layout.sources)), np.int64)
        linear = None if self._linear is None else np.empty(counts.shape)

        def kept_shares(planted: np.ndarray, real: np.ndarray) -> np.ndarray:
            shifts = np.log(2) * planted @ tested.T - real @ real_labels.T
            return np.exp(shifts - shifts.max(axis=1, keepdims=True)) * layout.scales

        for chunk in row_chunks(*counts.shape):
            shares = kept_shares(changes.circle[chunk], self._effects[chunk])
            counts[chunk] = _thin(self._counts[chunk, layout.sources], shares, rng)
            if linear is not None and self._linear is not None:
                shares = kept_shares(changes.linear[chunk], self._linear_effects[chunk])
                shares *= self._linear_scales[layout.sources]
                linear[chunk] = _thin(self._linear[chunk, layout.sources], shares, rng)
        return counts, linear


def _thin(counts: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Keep each read with the probability in `shares`. Unknown counts stay NaN."""
    thinned = rng.binomial(np.nan_to_num(counts).astype(np.int64), shares.clip(max=1))
    return np.where(np.isnan(counts), np.nan, thinned)
