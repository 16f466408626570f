"""Showing a run's progress: a bar on a terminal, and plain lines in a log file or a notebook."""

import os
import queue
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from circdem.execution.estimates import cost_model
from circdem.store.jobs import Job
from circdem.store.store import Store

# A worker forked while the monitor draws would inherit a locked terminal stream.
_drawing = threading.RLock()
os.register_at_fork(
    before=_drawing.acquire, after_in_parent=_drawing.release, after_in_child=_drawing.release
)

LOG_EVERY_SECONDS = 30
MAX_MESSAGE_LENGTH = 8000


class Channel:
    """Messages from workers to the monitor. Workers that are processes need a queue of `multiprocessing`."""

    def __init__(self, shared_queue: Any = None) -> None:
        self.queue = shared_queue or queue.SimpleQueue()

    def send(self, kind: Literal["note", "status", "error"], text: str) -> None:
        self.queue.put((kind, text[:MAX_MESSAGE_LENGTH]))


class Tally:
    """Counts finished jobs, and estimates the time that the others will take."""

    def __init__(
        self, jobs: Sequence[Job], pending: Callable[[Sequence[Job]], list[Job]], store: Store
    ) -> None:
        self.total, self._jobs, self._pending, self._store = len(jobs), jobs, pending, store
        self._left = pending(jobs)
        self._timed: Sequence[Job] = ()
        self._timed_since = 0.0

    def count(self, now: float) -> tuple[int, float | None]:
        """Return the number of finished jobs, and the seconds left if they can be told yet.

        The seconds are ``elapsed * work left / work done``, where a job's work is the CPU time that its
        method has needed so far. The clock starts with the first result, since images are built before it.
        """
        before, self._left = len(self._left), self._pending(self._left)
        if not self._timed and len(self._left) < before:
            self._timed, self._timed_since = self._left, now
        seconds_left = None
        if 0 < len(self._left) < len(self._timed):
            cost = cost_model(self._jobs, self._store)
            left, whole = sum(map(cost, self._left)), sum(map(cost, self._timed))
            seconds_left = (now - self._timed_since) * left / (whole - left) if whole > left else None
        return self.total - len(self._left), seconds_left


class Monitor:
    """Shows progress while it is entered, and collects the errors that workers send."""

    def __init__(self, channel: Channel, title: str, tally: Tally, quiet: bool) -> None:
        self.errors: list[str] = []
        self._channel, self._title, self._tally = channel, title, tally
        self._console = Console(
            stderr=True, markup=False, highlight=False, soft_wrap=True, quiet=quiet, force_jupyter=False
        )
        self._bar = Progress(
            TextColumn("{task.fields[title]}", markup=False),
            BarColumn(bar_width=24),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.fields[remaining]}  {task.description}", markup=False),
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not self._console.is_terminal,
        )
        self._row = self._bar.add_task("", total=tally.total, title=title, remaining="")
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        self._bar.start()
        self._thread.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._finished.set()
        self._thread.join()
        self._receive()
        if not self._bar.disable:
            self._bar.stop()

    def _receive(self) -> None:
        while not self._channel.queue.empty():
            kind, text = self._channel.queue.get()
            if kind == "error":
                self.errors.append(text)
            elif kind == "note":
                self._console.print(text)
            else:
                self._bar.update(self._row, description=text[:50])

    def _watch(self) -> None:
        logged = next_count = time.monotonic()
        while not self._finished.wait(0.5):
            if (now := time.monotonic()) >= next_count:
                started = time.thread_time()
                done, seconds = self._tally.count(now)
                # Counting looks at every pending job, so it may take a hundredth of a core at most.
                next_count = now + 100 * (time.thread_time() - started)
                remaining = "" if seconds is None else f"about {duration(seconds)} left"
                self._bar.update(self._row, completed=done, remaining=remaining)
            with _drawing:
                self._receive()
                self._bar.refresh()
                if self._bar.disable and done < self._tally.total and now - logged > LOG_EVERY_SECONDS:
                    logged = now
                    counted = f"{self._title}: {done} of {self._tally.total} runs done"
                    self._console.print(", ".join(filter(None, [counted, remaining])))


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
