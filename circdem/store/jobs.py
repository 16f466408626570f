"""A job is one method on one matrix."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from circdem.commands.configuration import Execution
from circdem.core.keys import key_of
from circdem.methods.catalogue import Catalogue, Method, Tool, load_catalogue
from circdem.methods.image_lock import ImageLock, read_image_lock
from circdem.methods.recipes import Recipe, recipe_of
from circdem.store.matrices import Matrix, SimulatedMatrix

# Methods' declared costs are for this many samples.
COSTED_SAMPLES = 10


@dataclass(frozen=True, eq=False)
class Job:
    """`columns` are those of the sample sheet, beyond the condition, that the method is given."""

    method: Method
    tool: Tool
    matrix_key: str
    matrix_shape: tuple[int, int]
    seed: int
    columns: tuple[str, ...] = ()
    weights: "Job | None" = None
    pinned_image: str | None = None
    applicable: bool = True

    @property
    def recipe(self) -> Recipe:
        return recipe_of(self.tool)

    @cached_property
    def input_key(self) -> str:
        return key_of(self.matrix_key, self.columns, self.weights and self.weights.key)

    @cached_property
    def key(self) -> str:
        method = self.method.id, self.method.parameters, self.method.produces
        return key_of(self.input_key, method, self.recipe.key, self.pinned_image, self.seed)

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


@dataclass(frozen=True, eq=False)
class JobMaker:
    catalogue: Catalogue
    lock: ImageLock | None = None

    @classmethod
    def for_execution(cls, execution: Execution) -> Self:
        lock = read_image_lock(execution.images_lock) if execution.images_lock else None
        return cls(load_catalogue(execution.tools), lock)

    def trial(self, methods: Iterable[Method], matrix: SimulatedMatrix, columns: Sequence[str] = ()) -> Trial:
        return Trial(matrix, tuple(self.job(method, matrix, columns) for method in methods))

    def job(self, method: Method, matrix: Matrix, columns: Sequence[str] = ()) -> Job:
        tool = self.catalogue.tool_of(method)
        needed = ["library_size"] if method.needs_library_sizes else []
        return Job(
            method,
            tool,
            matrix.key,
            matrix.shape,
            matrix.method_seed,
            columns=tuple(dict.fromkeys([*columns, *needed])),
            weights=self.job(self.catalogue[method.weights], matrix) if method.weights else None,
            pinned_image=self.lock.pinned_id(recipe_of(tool)) if self.lock else None,
            applicable=matrix.has_library_sizes or not needed,
        )


def runnable(jobs: Iterable[Job]) -> list[Job]:
    """The jobs that need a container, with the weights steps that they depend on, each once."""
    steps = (step for job in jobs if job.applicable for step in (job.weights, job) if step)
    return list({step.key: step for step in steps}.values())
