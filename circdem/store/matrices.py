"""Matrices that methods run on, each with a key that is known before it exists."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import bdtrc

from circdem.commands.sources import Source, study_key
from circdem.core.errors import InputError
from circdem.core.keys import key_of
from circdem.core.study import MIN_DETECTIONS, GroupSizes, Kind, Study, sizes_label
from circdem.simulators import SIMULATORS, SimulationSettings

PUBLISHED_SEED = 12345


@dataclass(frozen=True, eq=False)
class RealMatrix:
    study: Study
    method_seed: int = PUBLISHED_SEED

    @cached_property
    def key(self) -> str:
        return study_key(self.study)

    @property
    def shape(self) -> tuple[int, int]:
        return self.study.counts.shape

    @property
    def has_library_sizes(self) -> bool:
        return "library_size" in self.study.samples


@dataclass(frozen=True, eq=False)
class Cell:
    """One source, simulator and group size: a series of replicates that share a fitted simulator."""

    source: Source
    simulator: str
    settings: SimulationSettings
    sizes: GroupSizes
    seed: int

    def __str__(self) -> str:
        return f"{self.source.name}, {self.simulator}, {sizes_label(self.sizes)} per group"

    def obstacle(self) -> str | None:
        simulator = SIMULATORS[self.simulator]
        found = simulator.obstacle(self.source.study, self.sizes)
        if found is None and simulator.fit_may_refuse:
            try:
                simulator(self.source.study, self.settings)
            except InputError as refusal:
                return str(refusal)
        return found

    def caveat(self) -> str | None:
        return SIMULATORS[self.simulator].caveat(self.source.study, self.sizes)

    @cached_property
    def key(self) -> str:
        simulator = SIMULATORS[self.simulator]
        settings = self.settings.keyed(simulator.settings_used)
        return key_of(self.source.key, self.simulator, simulator.version, settings)

    @cached_property
    def expected_features(self) -> int:
        """Features that the simulator keeps, each with its chance to pass the filter after simulation."""
        study = self.source.study
        share = (study.counts[SIMULATORS[self.simulator].kept(study)] > 0).mean(axis=1)
        return round(bdtrc(MIN_DETECTIONS - 1, sum(self.sizes), share).sum())


@dataclass(frozen=True, eq=False)
class SimulatedMatrix:
    cell: Cell
    kind: Kind
    replicate: int

    @cached_property
    def coordinates(self) -> dict[str, str | int]:
        return {
            "source": self.cell.source.name,
            "simulator": self.cell.simulator,
            "samples_per_group": sizes_label(self.cell.sizes),
            "kind": self.kind,
            "replicate": self.replicate,
        }

    @cached_property
    def key(self) -> str:
        return key_of(self.cell.key, self.cell.seed, self.coordinates)

    def _stream(self, purpose: str) -> int:
        """Depends on the seed and this matrix's place alone, not on what else is in the grid."""
        return int(key_of(self.cell.seed, self.coordinates, purpose), 16)

    def rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng(self._stream(purpose))

    @cached_property
    def method_seed(self) -> int:
        return self._stream("methods") % (2**31 - 1)

    @property
    def shape(self) -> tuple[int, int]:
        """An estimate, for planning."""
        return self.cell.expected_features, sum(self.cell.sizes)

    @property
    def has_library_sizes(self) -> bool:
        return "library_size" in self.cell.source.study.samples


Matrix = RealMatrix | SimulatedMatrix
