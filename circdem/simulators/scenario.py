"""What is simulated, and each simulated matrix, with keys that are known before anything is drawn."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from scipy.special import bdtrc

from circdem.core.design import Pilot
from circdem.core.keys import key_of
from circdem.core.model import Model, is_factor
from circdem.core.study import MIN_DETECTIONS, GroupSizes, Kind, Simulation, Study, sizes_label
from circdem.errors import InputError
from circdem.simulators import DESIGNED_SIMULATORS, SIMULATORS, SimulationSettings

AS_GIVEN = "as_given"

Draw = Callable[[Kind, np.random.Generator], Simulation]


@dataclass(frozen=True, eq=False)
class Scenario:
    """A series of simulations that share one fitted simulator.

    Attributes
    ----------
    source, data
        The name of the real counts, and the counts: a `Study` for two plain groups, a `Pilot` to keep a
        design.
    sizes
        Samples per group, or None for the pilot's own samples.
    depth
        Sequencing depth, as a multiple of the pilot's.
    label
        What tables call the scenario in place of its simulator, where one simulator has several.
    """

    source: str
    data: Study | Pilot
    simulator: str
    seed: int
    settings: SimulationSettings = field(default_factory=SimulationSettings)
    sizes: GroupSizes | None = None
    depth: float = 1.0
    label: str = ""

    def __str__(self) -> str:
        sizes = f"{self.size_label} per group" if self.sizes else "samples as given"
        return f"{self.source}, {self.label or self.simulator}, {sizes}"

    @property
    def size_label(self) -> str:
        return sizes_label(self.sizes) if self.sizes else AS_GIVEN

    @property
    def model(self) -> Model:
        return self.data.model if isinstance(self.data, Pilot) else Model()

    @cached_property
    def mean_group_size(self) -> float:
        return float(np.mean(self.sizes or self.data.samples["condition"].value_counts()))

    @cached_property
    def shape(self) -> tuple[int, int]:
        """The expected numbers of features that pass the filter, and of samples."""
        counts, samples = (
            self.data.counts,
            round(self.mean_group_size * self.data.samples["condition"].nunique()),
        )
        if isinstance(self.data, Study):
            counts = counts[SIMULATORS[self.simulator].kept(self.data)]
        return round(bdtrc(MIN_DETECTIONS - 1, samples, (counts > 0).mean(axis=1)).sum()), samples

    @cached_property
    def key(self) -> str:
        simulator = (SIMULATORS if isinstance(self.data, Study) else DESIGNED_SIMULATORS)[self.simulator]
        settings = self.settings.keyed(simulator.settings_used)
        return key_of(self.data.key, self.simulator, simulator.version, settings)

    def obstacle(self) -> str | None:
        """Return why nothing can be drawn, if that is so."""
        if isinstance(self.data, Pilot):
            if self.simulator not in DESIGNED_SIMULATORS:
                return f"{self.simulator} simulates two plain groups of a given size, and keeps no design."
            if self.sizes and self.sizes[0] != self.sizes[1]:
                return "A design is simulated with equal groups, or with its samples as_given."
            return DESIGNED_SIMULATORS[self.simulator].obstacle(self.data, self._per_group, self.depth)
        assert self.sizes
        found = SIMULATORS[self.simulator].obstacle(self.data, self.sizes)
        if found is None and SIMULATORS[self.simulator].fit_may_refuse:
            try:
                self.fit()
            except InputError as refusal:
                return str(refusal)
        return found

    def caveat(self) -> str | None:
        """Return what a reader should know about how two plain groups of these sizes are supplied."""
        if isinstance(self.data, Study) and self.sizes:
            return SIMULATORS[self.simulator].caveat(self.data, self.sizes)
        return None

    def fit(self) -> Draw:
        """Fit the simulator, and return the function that draws one matrix."""
        if isinstance(self.data, Pilot):
            simulator = DESIGNED_SIMULATORS[self.simulator](self.data, self.settings)
            return partial(simulator.draw, samples_per_group=self._per_group, depth=self.depth)
        assert self.sizes
        return partial(SIMULATORS[self.simulator](self.data, self.settings).draw, self.sizes)

    @property
    def _per_group(self) -> int | None:
        return self.sizes[0] if self.sizes else None


@dataclass(frozen=True, eq=False)
class SimulatedMatrix:
    """One simulation of a scenario. `replicate` numbers them from 1."""

    scenario: Scenario
    kind: Kind
    replicate: int

    @cached_property
    def coordinates(self) -> dict[str, str | float]:
        """Its place in the grid. Keys and seeds hash this, so a new entry may appear only where used."""
        scenario = self.scenario
        return {
            "source": scenario.source,
            "simulator": scenario.label or scenario.simulator,
            "samples_per_group": scenario.size_label,
            **({"depth": scenario.depth} if scenario.depth != 1 else {}),
            "kind": self.kind,
            "replicate": self.replicate,
        }

    @cached_property
    def key(self) -> str:
        return key_of(self.scenario.key, self.scenario.seed, self.coordinates)

    def rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng(self._stream(purpose))

    @cached_property
    def method_seed(self) -> int:
        return self._stream("methods") % (2**31 - 1)

    @property
    def shape(self) -> tuple[int, int]:
        return self.scenario.shape

    @property
    def available(self) -> set[str]:
        """Which of ``library_size`` and the layers a method can have."""
        data = self.scenario.data
        has_sizes = "library_size" in data.samples and not is_factor(data.samples["library_size"])
        return {*(data.layers if isinstance(data, Pilot) else ()), *["library_size"] * has_sizes}

    def _stream(self, purpose: str) -> int:
        """Return a seed that depends on this matrix's place alone, and not on what else is in the grid."""
        return int(key_of(self.scenario.seed, self.coordinates, purpose), 16)
