"""How much CPU time and disk the jobs that are left will take."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from circdem.core.limits import Limits
from circdem.execution.batches import plan_batches, startup_seconds
from circdem.methods.catalogue import Tool
from circdem.store.jobs import Job, runnable
from circdem.store.store import Store

MEASUREMENTS_PER_METHOD = 8
# Stored sizes after compression, as measured on sparse counts.
BYTES_PER_RESULT_ROW = 20
BYTES_PER_WEIGHT = 4
BYTES_PER_COUNT = 2
BYTES_PER_SCORED_JOB = 2000


@dataclass(frozen=True)
class Estimate:
    runs: int
    cached: int
    cpu_seconds: float
    disk_bytes: float

    def __str__(self) -> str:
        return (
            f"Runs: {self.runs:,}, of which {self.cached:,} ({self.cached / self.runs:.0%}) are cached\n"
            f"Estimated for the rest: {self.cpu_seconds / 3600:,.2f} CPU hours "
            f"and {self.disk_bytes / 1e6:,.0f} MB of disk"
        )


class CostModel:
    """CPU seconds of a job: its declared cost, scaled by what its method has cost in this store.

    A method that has not run yet keeps its declared cost. With `guess_speed` it is scaled as all the others
    together, which may be far too low, so nothing that sets a time limit asks for that.
    """

    def __init__(self, store: Store, jobs: Iterable[Job] = (), guess_speed: bool = False) -> None:
        self._store, self._guess_speed = store, guess_speed
        self._samples: dict[str, list[tuple[float, float]]] = {}
        self._scales: dict[str, float] = {}
        self._machine_scale = 1.0
        self.learn(jobs)

    def learn(self, jobs: Iterable[Job]) -> None:
        """Take in the costs of those jobs that have a result."""
        for job in jobs:
            sample = self._samples.setdefault(job.method.id, [])
            if len(sample) < MEASUREMENTS_PER_METHOD and job.declared_seconds and self._store.has_result(job):
                sample.append((self._store.usage(job)["cpu_seconds"], job.declared_seconds))
        totals = {method: np.sum(sample, axis=0) for method, sample in self._samples.items() if sample}
        self._scales = {method: used / declared for method, (used, declared) in totals.items()}
        if totals and self._guess_speed:
            used, declared = np.sum(list(totals.values()), axis=0)
            self._machine_scale = used / declared

    def __call__(self, job: Job) -> float:
        return job.declared_seconds * self._scales.get(job.method.id, self._machine_scale)

    def startup(self, tool: Tool) -> float:
        return startup_seconds(tool) * self._machine_scale


def _stored_bytes(job: Job) -> float:
    features, samples = job.matrix_shape
    per_feature = samples * BYTES_PER_WEIGHT if job.method.produces == "weights" else BYTES_PER_RESULT_ROW
    return features * per_feature + BYTES_PER_SCORED_JOB


def estimate(jobs: Sequence[Job], store: Store, limits: Limits) -> Estimate:
    steps = runnable(jobs)
    pending = [job for job in steps if not store.is_settled(job, limits)]
    seconds = CostModel(store, steps)
    shapes = {job.matrix_key: job.matrix_shape for job in pending}
    counts = sum(
        rows * columns for key, (rows, columns) in shapes.items() if not store.has_tables("matrices", key)
    )
    return Estimate(
        runs=len(jobs),
        cached=sum(store.is_settled(job, limits) for job in jobs),
        cpu_seconds=sum(map(seconds, pending))
        + sum(seconds.startup(batch.tool) for batch in plan_batches(pending)),
        disk_bytes=sum(map(_stored_bytes, pending)) + counts * BYTES_PER_COUNT,
    )
