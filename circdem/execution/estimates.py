"""How much CPU time and disk the jobs that are left will take."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from circdem.core.limits import Limits
from circdem.execution.batches import plan_batches, startup_seconds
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


def cost_model(jobs: Sequence[Job], store: Store) -> Callable[[Job], float]:
    """CPU seconds of a job: its declared cost, scaled by what its method has cost in this store."""
    finished: dict[str, list[Job]] = {}
    for job in jobs:
        sample = finished.setdefault(job.method.id, [])
        if len(sample) < MEASUREMENTS_PER_METHOD and store.has_result(job):
            sample.append(job)
    scales = {
        method: sum(store.usage(job)["cpu_seconds"] for job in sample) / declared
        for method, sample in finished.items()
        if (declared := sum(job.declared_seconds for job in sample))
    }
    return lambda job: job.declared_seconds * scales.get(job.method.id, 1.0)


def _stored_bytes(job: Job) -> float:
    features, samples = job.matrix_shape
    per_feature = samples * BYTES_PER_WEIGHT if job.method.produces == "weights" else BYTES_PER_RESULT_ROW
    return features * per_feature + BYTES_PER_SCORED_JOB


def estimate(jobs: Sequence[Job], store: Store, limits: Limits) -> Estimate:
    steps = runnable(jobs)
    pending = [job for job in steps if not store.is_settled(job, limits)]
    seconds = cost_model(steps, store)
    shapes = {job.matrix_key: job.matrix_shape for job in pending}
    counts = sum(
        rows * columns for key, (rows, columns) in shapes.items() if not store.has_tables("matrices", key)
    )
    return Estimate(
        runs=len(jobs),
        cached=sum(store.is_settled(job, limits) for job in jobs),
        cpu_seconds=sum(map(seconds, pending))
        + sum(startup_seconds(batch.tool) for batch in plan_batches(pending)),
        disk_bytes=sum(map(_stored_bytes, pending)) + counts * BYTES_PER_COUNT,
    )
