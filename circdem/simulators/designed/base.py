"""What the simulators that keep a design share: their checks, and the last steps of a draw."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from circdem.core.design import Pilot
from circdem.core.errors import InputError
from circdem.core.study import Kind, Simulation
from circdem.simulators.base import MIN_FEATURES, MIN_GROUP_SIZE, shuffled_simulation
from circdem.simulators.designed.changes import Changes, draw_changes, tested_columns
from circdem.simulators.designed.effects import depths_of
from circdem.simulators.designed.labels import TestedLabels
from circdem.simulators.designed.samples import resized
from circdem.simulators.settings import SimulationSettings
from circdem.stats.threshold import threshold_of

# Above this share of unknown linear counts beside a 0, they are taken to be unknown because of it.
UNKNOWN_SHARE = 0.95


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
        self._labels = TestedLabels(pilot.model, pilot.samples)
        self._counts = pilot.counts.to_numpy(np.int64)
        self._threshold = threshold_of(self._counts)
        self._depths = depths_of(self._counts)
        self._depth_effect = self._labels.effect_on(np.log(self._depths))
        self._linear = pilot.layers["linear"].to_numpy(float).round() if pilot.measure == "ratio" else None
        if self._linear is not None:
            beside_zero = np.isnan(self._linear[self._counts == 0])
            self._unknown_if_uncalled = beside_zero.sum() > UNKNOWN_SHARE * beside_zero.size
        self._fit(np.random.default_rng(0))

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
        counts, linear = self._draw_counts(layout, tested, changes, rng)

        counts[counts < self._threshold] = 0
        if linear is not None and self._unknown_if_uncalled:
            linear[counts == 0] = np.nan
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
        excess = self._labels.effect_on(np.log(sizes)) - self._depth_effect
        return sizes * np.exp(-self._labels.columns @ excess)

    @classmethod
    def _request_problem(cls, pilot: Pilot, samples_per_group: int | None, depth: float) -> str | None:
        if not 0 < depth < np.inf:
            return f"The depth must be above 0, and is {depth:g}."
        if samples_per_group is not None and samples_per_group < MIN_GROUP_SIZE:
            return f"Simulating needs at least {MIN_GROUP_SIZE} samples per group."
        return None

    @abstractmethod
    def _fit(self, rng: np.random.Generator) -> None:
        """Learn from the pilot whatever its simulations share."""

    @abstractmethod
    def _lay_out(
        self, sources: np.ndarray, samples: pd.DataFrame, depth: float, rng: np.random.Generator
    ) -> Layout:
        """Return the simulated samples, given the chosen ones of the pilot."""

    @abstractmethod
    def _draw_counts(
        self, layout: Layout, tested: np.ndarray, changes: Changes, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Return new arrays of circular and linear counts, before the detector's threshold."""


def _too_few(samples_per_group: int | None) -> str:
    return f"The design cannot be fitted with {samples_per_group} samples per group."
