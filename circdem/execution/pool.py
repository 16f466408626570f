"""Keeping workers between batches, so that a tool's libraries load once."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from circdem.execution.batches import QUICK_STARTUP_SECONDS, startup_seconds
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
        self._busy: list[Tool] = []

    @contextmanager
    def keeping(self, size: int) -> Iterator[None]:
        """Keep the `size` workers that were used last and, of the others, the one slowest to start.

        A tool that is slow to start also takes a gigabyte or more, so while one runs no other is kept.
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
            self._busy.append(tool)
        try:
            with idle.resources if idle else ExitStack() as resources:
                self._trim()
                worker = idle.worker if idle else start(resources)
                yield worker
                if worker.is_warm:
                    with self._lock:
                        self._idle.append(_Idle(tool, worker, resources.pop_all()))
        finally:
            with self._lock:
                self._busy.remove(tool)
            self._trim()

    def _trim(self) -> None:
        with self._lock:
            spare = self._idle[: max(0, len(self._idle) - self._size)]
            if spare and self._size:
                spare.remove(max(reversed(spare), key=lambda one: startup_seconds(one.tool)))
            if large := {tool for tool in self._busy if startup_seconds(tool) > QUICK_STARTUP_SECONDS}:
                spare = [one for one in self._idle if one.tool not in large]
            self._idle = [one for one in self._idle if one not in spare]
        with ExitStack() as ending:
            for one in spare:
                ending.push(one.resources)
