"""Dividing jobs among containers: few enough to start cheaply, many enough to keep every worker busy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from circdem.core.keys import key_of
from circdem.methods.catalogue import Tool
from circdem.store.jobs import Job

CONTAINER_SECONDS = 0.7
# A batch should last this many times its own start-up, if its tool has that much work.
WORK_PER_STARTUP = 60
# But more than this share of a worker's load would leave others idle, so a batch may be this much shorter.
LARGEST_SHARE, LEAST_WORK_PER_STARTUP = 0.5, 4
# Runs that share a scheduler must plan alike, whatever workers each has.
PRESUMED_WORKERS = 4
# A tool that starts this quickly is worth starting again for a worker that would be idle.
QUICK_STARTUP_SECONDS = 3
# Luigi's overhead grows with the square of its tasks.
MAX_BATCHES = 800
FEWEST_BATCHES = 48
LONG_BATCH_SECONDS = 600
# Bounds the input that is written out for one container.
MAX_BATCH_CELLS = 100_000_000


@dataclass(frozen=True, eq=False)
class Batch:
    """Jobs of one tool, for one container."""

    tool: Tool
    jobs: tuple[Job, ...]

    @cached_property
    def key(self) -> str:
        return key_of([job.key for job in self.jobs])

    @property
    def seconds(self) -> float:
        return startup_seconds(self.tool) + sum(job.declared_seconds for job in self.jobs)


def startup_seconds(tool: Tool) -> float:
    return tool.declaration.startup_seconds + CONTAINER_SECONDS


def by_container(jobs: Sequence[Job]) -> list[Batch]:
    """Return the fewest batches, in an order that they can run in: those that compute weights first."""
    groups: dict[tuple[bool, Tool], list[Job]] = {}
    for job in sorted(jobs, key=lambda job: job.method.produces != "weights"):
        groups.setdefault((job.method.produces == "weights", job.tool), []).append(job)
    return [Batch(tool, tuple(own)) for (_, tool), own in groups.items()]


def plan_batches(jobs: Sequence[Job], workers: int = PRESUMED_WORKERS) -> list[Batch]:
    """Return the batches. They depend on the arguments alone, so workers who share a scheduler agree."""
    total = sum(job.declared_seconds for job in jobs)
    target = max(total / MAX_BATCHES, min(total / FEWEST_BATCHES, LONG_BATCH_SECONDS))
    batches, wholes = [], by_container(jobs)
    for whole in wholes:
        cells = sum({job.input_key: math.prod(job.matrix_shape) for job in whole.jobs}.values())
        startup = startup_seconds(whole.tool)
        balanced = max(LARGEST_SHARE * total / workers, LEAST_WORK_PER_STARTUP * startup)
        shortest = min(WORK_PER_STARTUP * startup, balanced)
        by_cost = round(whole.seconds / max(target, shortest))
        by_workers = workers // len(wholes) if startup <= QUICK_STARTUP_SECONDS else 1
        parts = min(len(whole.jobs), max(1, by_cost, by_workers, math.ceil(cells / MAX_BATCH_CELLS)))
        batches += [Batch(whole.tool, part) for part in _equal_parts(whole.jobs, parts)]
    return batches


def _equal_parts(jobs: Sequence[Job], parts: int) -> list[tuple[Job, ...]]:
    """Runs of neighbouring jobs, which share their matrices, with about the same cost each."""
    costs = [max(job.declared_seconds, 1e-3) for job in jobs]
    share, spent = sum(costs) / parts, 0.0
    runs: dict[int, list[Job]] = {}
    for job, cost in zip(jobs, costs, strict=True):
        runs.setdefault(int((spent + cost / 2) / share), []).append(job)
        spent += cost
    return [tuple(run) for run in runs.values()]
