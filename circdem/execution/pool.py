"""Keeping workers between batches, so that a tool's libraries load once."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from circdem.methods.catalogue import Tool
from containers.batch import Worker


@dataclass(frozen=True, eq=False)
class _Idle:
    tool: Tool
    worker: Worker
    resources: ExitStack


class WorkerPool:
    """Lends workers to threads. Outside `keeping`, each ends with its batch."""

    def __init__(self) -> None:
        self._lock, self._size = threading.Lock(), 0
        self._idle: list[_Idle] = []

    @contextmanager
    def keeping(self, size: int) -> Iterator[None]:
        """Keep the `size` workers that were used last and, of the others, the one slowest to start.

        An idle worker holds up to a gigabyte of memory, so not all are kept.
        """
        self._size = size
        try:
            yield
        finally:
            self._size = 0
            self._trim()

    @contextmanager
    def worker(self, tool: Tool, start: Callable[[ExitStack], Worker]) -> Iterator[Worker]:
        """Lend an idle worker of the tool, or one from `start`. If the block raises, the worker ends."""
        with self._lock:
            idle = next((one for one in self._idle if one.tool is tool and one.worker.is_warm), None)
            self._idle = [one for one in self._idle if one is not idle]
        with idle.resources if idle else ExitStack() as resources:
            worker = idle.worker if idle else start(resources)
            yield worker
            if worker.is_warm:
                with self._lock:
                    self._idle.append(_Idle(tool, worker, resources.pop_all()))
        self._trim()

    def _trim(self) -> None:
        with self._lock:
            spare = self._idle[: max(0, len(self._idle) - self._size)]
            if spare and self._size:
                spare.remove(max(reversed(spare), key=lambda one: one.tool.declaration.startup_seconds))
            self._idle = [one for one in self._idle if one not in spare]
        with ExitStack() as ending:
            for one in spare:
                ending.push(one.resources)
