"""A job is one method's test of one hypothesis on one matrix."""

from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass
from functools import cached_property

import pandas as pd

from circdem.core.keys import key_of, table_key
from circdem.core.model import Model
from circdem.methods.catalogue import Method, Tool
from circdem.methods.recipes import Recipe, recipe_of
from circdem.simulators.scenario import SimulatedMatrix

# Methods' declared costs are for this many samples.
COSTED_SAMPLES = 10
PUBLISHED_SEED = 12345
HOST_PREFIX = "host:"


@dataclass(frozen=True, eq=False)
class RealMatrix:
    """The user's filtered ``counts``, neutral ``samples`` and any layers, as the store keeps them."""

    tables: Mapping[str, pd.DataFrame]
    method_seed: int = PUBLISHED_SEED

    @cached_property
    def key(self) -> str:
        return key_of({name: table_key(table) for name, table in self.tables.items()})

    @property
    def shape(self) -> tuple[int, int]:
        return self.tables["counts"].shape

    @property
    def available(self) -> set[str]:
        """Which of ``library_size`` and the layers a method can have."""
        return {*self.tables, *self.tables["samples"].columns}


@dataclass(frozen=True, eq=False)
class Job:
    """Plain data that determines a result.

    Attributes
    ----------
    columns
        Those of the neutral sample table, beyond the condition, that the method is given.
    environment
        The id of a locked image, or the host's identity. None stands for any image of the tool's recipe.
    lacking
        What the method needs and the matrix lacks, in words. Such a job is not run.
    """

    method: Method
    tool: Tool
    matrix_key: str
    matrix_shape: tuple[int, int]
    seed: int
    columns: tuple[str, ...] = ()
    weights: "Job | None" = None
    environment: str | None = None
    model: Model = Model()
    lacking: str = ""

    @property
    def recipe(self) -> Recipe:
        return recipe_of(self.tool)

    @property
    def on_host(self) -> bool:
        return (self.environment or "").startswith(HOST_PREFIX)

    @cached_property
    def input_key(self) -> str:
        """Equal for jobs that read the same files."""
        beyond_two_groups = astuple(self.model), "contrasts" in self.method.supports, self.method.layers
        is_plain = beyond_two_groups == (astuple(Model()), False, ())
        weights = self.weights and self.weights.key
        return key_of(self.matrix_key, self.columns, weights, *(() if is_plain else beyond_two_groups))

    @cached_property
    def key(self) -> str:
        method = self.method.id, self.method.parameters, self.method.produces
        return key_of(self.input_key, method, self.recipe.key, self.environment, self.seed)

    @property
    def declared_seconds(self) -> float:
        features, samples = self.matrix_shape
        cost = self.method.cost
        return cost.fixed + cost.per_1000_features * features / 1000 * max(1, samples / COSTED_SAMPLES)


@dataclass(frozen=True, eq=False)
class Trial:
    """A simulated matrix with the jobs that are scored on it."""

    matrix: SimulatedMatrix
    jobs: tuple[Job, ...]


def jobs_of(trials: Iterable[Trial]) -> list[Job]:
    return [job for trial in trials for job in trial.jobs]


def runnable(jobs: Iterable[Job]) -> list[Job]:
    """Return the jobs that can run, with the weights steps that they depend on, each once."""
    steps = (step for job in jobs if not job.lacking for step in (job.weights, job) if step)
    return list({step.key: step for step in steps}.values())
