"""What the simulators that keep a design share: their checks, and the last steps of a draw."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from circdem.core.design import Pilot
from circdem.core.study import Kind, Simulation
from circdem.errors import InputError
from circdem.simulators.base import MIN_FEATURES, MIN_GROUP_SIZE, shuffled_simulation
from circdem.simulators.designed.changes import draw_changes, tested_columns
from circdem.simulators.designed.effects import Layer, fit_layer
from circdem.simulators.designed.labels import Labels
from circdem.simulators.designed.samples import resized
from circdem.simulators.settings import SimulationSettings
from circdem.stats.chunks import row_chunks
from circdem.stats.threshold import threshold_of

# Above this share of unknown linear counts beside a 0, they are taken to be unknown because of it.
UNKNOWN_SHARE = 0.95

Sampler = Callable[[slice, list[np.ndarray]], list[np.ndarray]]
"""Takes some rows, and per layer their planted log effects in each sample. Returns their counts per layer."""


@dataclass(frozen=True, eq=False)
class Layout:
    """The simulated samples.

    Attributes
    ----------
    sources
        The position in the pilot of the sample behind each.
    scales
        The depth of each over that of its source.
    """

    samples: pd.DataFrame
    sources: np.ndarray
    scales: np.ndarray


class DesignedSimulator(ABC):
    """Fitted once to a pilot, then drawn from any number of times, from any thread."""

    version: ClassVar[int]
    """Part of every stored matrix's key: raise it whenever the same seed would give another matrix."""
    settings_used: ClassVar[tuple[str, ...]] = (
        "changed_share",
        "log2fc_range",
        "upward_share",
        "changed_layers",
    )

    def __init__(self, pilot: Pilot, settings: SimulationSettings) -> None:
        if problem := self.obstacle(pilot):
            raise InputError(problem)
        self.pilot, self.settings = pilot, settings
        self._labels = Labels(pilot.model, pilot.samples)
        self._threshold = threshold_of(pilot.counts)
        self._grid = self._dispersion_grid()
        counts, rng = pilot.counts.to_numpy(np.int64), np.random.default_rng(0)
        self._layers: list[Layer] = []
        if pilot.measure == "ratio":
            linear = pilot.layers["linear"].to_numpy(float).round()
            self._layers.append(fit_layer(linear, 1, pilot, self._labels, self._grid, rng))
            unknown, uncalled = np.isnan(linear), counts == 0
            self._unknown_if_uncalled = (unknown & uncalled).sum() > UNKNOWN_SHARE * uncalled.sum()
            explained = uncalled & self._unknown_if_uncalled & ~unknown.all(axis=1, keepdims=True)
            self._always_unknown = unknown & ~explained
        # A circle follows its host unless its own counts say otherwise.
        expected = self._layers[0].effects if self._layers else 0.0
        self._layers.insert(
            0, fit_layer(counts, self._threshold, pilot, self._labels, self._grid, rng, expected)
        )
        self._depth_effect = self._labels.effect_on(np.log(self._layers[0].model.depths))
        self._fit(rng)

    @classmethod
    def obstacle(cls, pilot: Pilot, samples_per_group: int | None = None, depth: float = 1.0) -> str | None:
        """Return why the pilot cannot supply such a study, or None if it can."""
        if len(pilot.counts) < MIN_FEATURES:
            return (
                f"Simulating needs {MIN_FEATURES} features that are {pilot.feature_filter}, "
                f"and there are {len(pilot.counts)}."
            )
        if len(pilot.samples) <= pilot.model.matrix(pilot.samples).shape[1]:
            return "Simulating needs more samples than the design has coefficients."
        if problem := cls._request_problem(pilot, samples_per_group, depth):
            return problem
        if resized(pilot, samples_per_group, np.random.default_rng(0)) is None:
            return _too_few(samples_per_group)
        return None

    def draw(
        self, kind: Kind, rng: np.random.Generator, samples_per_group: int | None = None, depth: float = 1.0
    ) -> Simulation:
        """Return one simulation of the pilot's samples, or of `samples_per_group` in each of its groups.

        `depth` multiplies the sequencing depth of every sample.
        """
        pilot = self.pilot
        if problem := self._request_problem(pilot, samples_per_group, depth):
            raise InputError(problem)
        if (chosen := resized(pilot, samples_per_group, rng)) is None:
            raise InputError(_too_few(samples_per_group))
        layout = self._lay_out(*chosen, depth, rng)
        tested = tested_columns(pilot.model, layout.samples)
        changed_share = self.settings.changed_share if kind == "signal" else 0.0
        changes = draw_changes(pilot, self.settings, changed_share, tested.shape[1], rng)
        counts = np.empty((len(pilot.counts), len(layout.sources)), np.int64)
        linear = np.empty(counts.shape) if pilot.measure == "ratio" else None
        draw_rows = self._sampler(layout, tested, rng)
        for rows in row_chunks(*counts.shape):
            planted = [np.log(2) * effects[rows] @ tested.T for effects in changes.effects]
            counts[rows], *others = draw_rows(rows, planted)
            if linear is not None:
                linear[rows] = others[0]

        counts[counts < self._threshold] = 0
        if linear is not None:
            linear[self._always_unknown[:, layout.sources] | (self._unknown_if_uncalled & (counts == 0))] = (
                np.nan
            )
        samples = layout.samples
        if "library_size" in samples:
            sizes = self._in_step_with_depths(pilot.samples["library_size"].to_numpy(float))
            samples = samples.assign(library_size=np.ceil((sizes[layout.sources] * layout.scales).round(3)))
        kept = pilot.feature_filter.keep(pd.DataFrame(counts, copy=False)).to_numpy()
        return shuffled_simulation(counts, samples, changes.truth, kept, rng, linear)

    def _in_step_with_depths(self, sizes: np.ndarray) -> np.ndarray:
        """Return `sizes` scaled to differ between labels as the circles' depths do.

        Otherwise every feature would differ between the labels when it is measured against these sizes.
        """
        excess = self._labels.effect_on(np.log(sizes / self._layers[0].model.depths))
        return sizes * np.exp(-self._labels.columns @ excess)

    @classmethod
    def _request_problem(cls, pilot: Pilot, samples_per_group: int | None, depth: float) -> str | None:
        if not 0 < depth < np.inf:
            return f"The depth must be above 0, and is {depth:g}."
        if samples_per_group is not None and samples_per_group < MIN_GROUP_SIZE:
            return f"Simulating needs at least {MIN_GROUP_SIZE} samples per group."
        return None

    def _dispersion_grid(self) -> np.ndarray:
        """Return the dispersions at which `_fit` needs each feature's likelihood."""
        return np.empty(0)

    @abstractmethod
    def _fit(self, rng: np.random.Generator) -> None:
        """Learn from the pilot whatever its simulations share."""

    @abstractmethod
    def _lay_out(
        self, sources: np.ndarray, samples: pd.DataFrame, depth: float, rng: np.random.Generator
    ) -> Layout:
        """Return the simulated samples, given the chosen ones of the pilot."""

    @abstractmethod
    def _sampler(self, layout: Layout, tested: np.ndarray, rng: np.random.Generator) -> Sampler:
        """Return the function that draws this simulation's counts, before the detector's threshold."""


def relative_to_largest(log_effects: np.ndarray) -> np.ndarray:
    """Return ``exp(effect - the row's largest effect)``: a change lowers a feature, and never raises it."""
    return np.exp(log_effects - log_effects.max(axis=1, keepdims=True))


def _too_few(samples_per_group: int | None) -> str:
    return f"The design cannot be fitted with {samples_per_group} samples per group."
