"""Dividing jobs among the elements of a job array, and describing each share in a file."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from circdem.core.declarations import Declared
from circdem.core.limits import Limits
from circdem.core.model import Model
from circdem.errors import InputError
from circdem.execution.batches import startup_seconds
from circdem.execution.settings import SlurmSettings
from circdem.methods.catalogue import Catalogue, Tool, load_catalogue
from circdem.store.jobs import Job

# Costs are rough and nodes differ, so a shard is planned to use this share of its time at most.
SAFE_SHARE_OF_TIME = 1 / 3
# Writing a job's input and storing its result.
HANDLING_SECONDS = 0.1


def plan_shards(
    jobs: Sequence[Job], seconds: Callable[[Job], float], settings: SlurmSettings, most_shards: int
) -> list[list[Job]]:
    """Each job in one shard, and a weights step with all the jobs that use it."""
    by_first_step: dict[str, list[Job]] = {}
    for job in jobs:
        by_first_step.setdefault((job.weights or job).key, []).append(job)
    # A shard of few tools starts few containers.
    groups = sorted(by_first_step.values(), key=lambda group: sorted({job.tool.name for job in group}))
    costed = [(group, sum(seconds(job) + HANDLING_SECONDS for job in group)) for group in groups]
    safe = 60 * settings.time_minutes * SAFE_SHARE_OF_TIME
    capacity = min(60 * settings.shard_minutes, safe)
    while len(shards := _fill(costed, capacity)) > most_shards:
        capacity = safe if capacity < safe < 1.1 * capacity else 1.1 * capacity
    if capacity > safe:
        raise InputError(
            f"This cluster allows {most_shards} elements in an array, too few for this work at "
            f"{settings.time_minutes} minutes each. "
            f"Ask for --slurm-minutes {math.ceil(capacity / 60 / SAFE_SHARE_OF_TIME)}, or split the grid."
        )
    return shards


def _fill(costed: Sequence[tuple[list[Job], float]], capacity: float) -> list[list[Job]]:
    """A group that exceeds the capacity by itself gets a shard of its own."""
    shards: list[list[Job]] = []
    started: set[Tool] = set()
    used = math.inf
    for group, seconds in costed:
        tools = {job.tool for job in group}
        if used + seconds + sum(map(startup_seconds, tools - started)) > capacity:
            shards.append([])
            started, used = set(), 0.0
        shards[-1] += group
        used += seconds + sum(map(startup_seconds, tools - started))
        started |= tools
    return shards


class JobDescription(Declared):
    key: str
    method: str
    matrix_key: str
    matrix_shape: tuple[int, int]
    seed: int
    columns: tuple[str, ...]
    environment: str | None
    model: Model
    weights: "JobDescription | None"

    @classmethod
    def of(cls, job: Job) -> Self:
        return cls(
            key=job.key,
            method=job.method.id,
            matrix_key=job.matrix_key,
            matrix_shape=job.matrix_shape,
            seed=job.seed,
            columns=job.columns,
            environment=job.environment,
            model=job.model,
            weights=cls.of(job.weights) if job.weights else None,
        )

    def job(self, catalogue: Catalogue) -> Job:
        method = catalogue[self.method]
        job = Job(
            method,
            catalogue.tool_of(method),
            self.matrix_key,
            self.matrix_shape,
            self.seed,
            self.columns,
            self.weights.job(catalogue) if self.weights else None,
            self.environment,
            self.model,
        )
        if job.key != self.key:
            raise InputError(
                f"The method {self.method} or its recipe has changed since the array was submitted."
            )
        return job


class Shard(Declared):
    """All that an element needs, beside the matrices in the store and the images."""

    store: Path
    runtime: str | None
    limits: Limits
    tools: tuple[Path, ...]
    descriptions: tuple[JobDescription, ...]

    def jobs(self) -> list[Job]:
        catalogue = load_catalogue(self.tools)
        return [description.job(catalogue) for description in self.descriptions]
