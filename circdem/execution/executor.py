"""The interface of an executor, and the one that runs jobs on this machine."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from functools import partial
from typing import Protocol

from circdem.execution.batches import Batch, plan_batches
from circdem.execution.running import Workspace
from circdem.methods.recipes import Recipe
from circdem.store.jobs import Job

Heartbeat = Callable[[], None]
"""Work calls this often. It raises once the work is no longer wanted."""


class Executor(Protocol):
    def run(self, jobs: Sequence[Job]) -> None:
        """Leave an outcome for each job in the store, where their matrices must be."""


def in_threads(steps: Iterable[Callable[[Heartbeat], None]], workers: int) -> None:
    """Run steps in their order, `workers` at a time. The first error, or Ctrl-C, stops the others."""
    stopped = threading.Event()

    def heartbeat() -> None:
        if stopped.is_set():
            raise CancelledError

    with ThreadPoolExecutor(workers) as pool:
        try:
            futures = [pool.submit(step, heartbeat) for step in steps]
            for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                future.result()
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)


def provide_image(workspace: Workspace, recipe: Recipe, heartbeat: Heartbeat) -> None:
    """Build or pull an image, unless it is there."""
    assert workspace.engine

    def show(message: str) -> None:
        heartbeat()
        workspace.channel.send("status", message)

    if not workspace.engine.image_id(recipe):
        workspace.channel.send("note", f"Building the image for {recipe.name} (needed once)")
        workspace.engine.provide(recipe, show)
        show("")


def provide_images(workspace: Workspace, jobs: Sequence[Job], workers: int) -> None:
    recipes = dict.fromkeys(job.recipe for job in jobs if not job.on_host)
    in_threads((partial(provide_image, workspace, recipe) for recipe in recipes), workers)


class LocalExecutor:
    """Each worker is a thread that waits for one container or process at a time."""

    def __init__(self, workspace: Workspace, workers: int) -> None:
        self._workspace, self._workers = workspace, workers

    def run(self, jobs: Sequence[Job]) -> None:
        pending = self._workspace.pending(jobs)
        provide_images(self._workspace, pending, self._workers)
        batches = plan_batches(pending, self._workers)
        # Weights are needed by later jobs, and the longest batches should not be left for last.
        batches.sort(key=lambda batch: -batch.seconds)
        for product in ("weights", "results"):
            stage = [batch for batch in batches if batch.jobs[0].method.produces == product]
            in_threads((partial(self._run_batch, batch) for batch in stage), self._workers)

    def _run_batch(self, batch: Batch, heartbeat: Heartbeat) -> None:
        for _left in self._workspace.run_pending(batch, heartbeat):
            heartbeat()
