"""Real samples with reassigned labels, binomially thinned (Gerard 2020)."""

import numpy as np
import pandas as pd

from circdem.core.design import Pilot
from circdem.simulators.designed.base import DesignedSimulator, Layout, Sampler, relative_to_largest
from circdem.simulators.designed.effects import Layer
from circdem.stats.chunks import row_chunks
from circdem.stats.negative_binomial import below_threshold

# At least half of every sample's reads stay real. Beyond that, all samples become shallower instead.
MAX_GAIN = 2


class DesignedThinning(DesignedSimulator):
    """Reassigns the labels, removes their real effects, and brings each sample to its new group's depth.

    Effects are removed and planted by dropping reads at random. A sample that moves to a deeper group gains
    reads instead. Thinning all others down to it would make both groups shallower than they are, and so
    overstate what the detector's threshold does to them.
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
        self._cells = [_draw_hidden(layer, rng) for layer in self._layers]

    def _lay_out(
        self, sources: np.ndarray, samples: pd.DataFrame, depth: float, rng: np.random.Generator
    ) -> Layout:
        labels = self._labels
        order = labels.reassign(sources, rng)
        moved = samples.iloc[order].reset_index(drop=True).assign(**{labels.name: samples[labels.name]})
        shifts = labels.columns_if(sources[order], sources) - labels.columns[sources[order]]
        scales = depth * np.exp(shifts @ self._depth_effect)
        return Layout(moved, sources[order], scales / max(1, scales.max() / MAX_GAIN))

    def _sampler(self, layout: Layout, tested: np.ndarray, rng: np.random.Generator) -> Sampler:
        sources = layout.sources
        real_labels = self._labels.columns[sources]
        scales = [
            layout.scales * (self._in_step_with_depths(layer.model.depths) / layer.model.depths)[sources]
            for layer in self._layers
        ]

        def draw_rows(rows: slice, planted: list[np.ndarray]) -> list[np.ndarray]:
            drawn = []
            for number, (reads, abundances) in enumerate(self._cells):
                real = self._layers[number].effects[rows] @ real_labels.T
                factors = scales[number] * relative_to_largest(planted[number] - real)
                kept = rng.binomial(reads[rows, sources], factors.clip(max=1))
                drawn.append(kept + rng.poisson(abundances[rows, sources] * (factors - 1).clip(min=0)))
            return drawn

        return draw_rows


def _draw_hidden(layer: Layer, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's reads, with those that are unknown or below the threshold, and its abundance.

    The abundance is the cell's own Poisson mean. Given ``y`` reads, a fitted mean ``m`` and a dispersion
    ``d``, it is a draw from the gamma law with shape ``1/d + y`` and rate ``1/(d m) + 1``.
    """
    model = layer.model
    reads, abundances = np.empty(layer.counts.shape, np.int64), np.empty(layer.counts.shape, np.float32)
    for rows in row_chunks(*layer.counts.shape):
        counts, dispersions = layer.counts[rows], layer.dispersions[rows]
        means, known = layer.means(rows, model.all_columns, model.depths), ~np.isnan(counts)
        hidden = np.floor(below_threshold(means, dispersions, model.threshold)[1] + rng.random(counts.shape))
        reads[rows] = np.where(counts > 0, counts, hidden)
        spread = dispersions * means
        abundances[rows] = rng.gamma(1 / dispersions + reads[rows], spread / (1 + spread * known))
        reads[rows][~known] = rng.poisson(abundances[rows][~known])
    return reads, abundances
