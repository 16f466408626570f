"""Showing a run's progress: a bar on a terminal, and plain lines in a log file or a notebook."""

import os
import queue
import threading
import time
from collections.abc import Sequence
from typing import Any, Literal, Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from circdem.execution.tally import Tally
from circdem.store.jobs import Job

# A worker forked while the monitor draws would inherit a locked terminal stream.
_drawing = threading.RLock()
os.register_at_fork(
    before=_drawing.acquire, after_in_parent=_drawing.release, after_in_child=_drawing.release
)

# Lines in a log are this far apart, and in a long run this share of the time so far.
LOG_EVERY_SECONDS, LOG_EVERY_SHARE = 10, 0.05
# Counts of finished jobs are this share of the time so far apart, but as frequent as the first lines.
COUNT_EVERY_SHARE = 0.01
MAX_MESSAGE_LENGTH = 8000


class Channel:
    """Messages from workers to the monitor. Workers that are processes need a queue of `multiprocessing`."""

    def __init__(self, shared_queue: Any = None) -> None:
        self.queue = shared_queue or queue.SimpleQueue()

    def send(self, kind: Literal["note", "status", "error"], text: str) -> None:
        self.queue.put((kind, text[:MAX_MESSAGE_LENGTH]))


class Monitor:
    """Shows progress while it is entered, which may be nested, and collects the errors that workers send."""

    def __init__(self, channel: Channel, tally: Tally, quiet: bool) -> None:
        self.errors: list[str] = []
        self._channel, self._tally = channel, tally
        self._title, self._proviso, self._depth = "", "", 0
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
        self._row = self._bar.add_task("", title="", remaining="")
        self._finished = threading.Event()

    def expect(self, title: str, jobs: Sequence[Job], proviso: str = "") -> None:
        """Take these for all the jobs that are left. `proviso` follows the time left, as in "if it holds"."""
        with _drawing:
            self._title, self._proviso = title, proviso
            self._tally.expect(jobs)

    def __enter__(self) -> Self:
        self._depth += 1
        if self._depth == 1:
            self._finished.clear()
            self._bar.start()
            self._thread = threading.Thread(target=self._watch, daemon=True)
            self._thread.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._depth -= 1
        if self._depth == 0:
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
        entered = logged = next_count = time.monotonic()
        while not self._finished.wait(0.5):
            with _drawing:
                if (now := time.monotonic()) >= next_count:
                    started = time.thread_time()
                    done, total, seconds = self._tally.count(now)
                    # Counting looks at every pending job, so it may take a hundredth of a core at most.
                    pause = min(COUNT_EVERY_SHARE * (now - entered), LOG_EVERY_SECONDS)
                    next_count = now + max(pause, 100 * (time.thread_time() - started))
                    title, left = self._title, f"about {duration(seconds or 0)} left {self._proviso}".strip()
                    remaining = "" if seconds is None else left
                    self._bar.update(self._row, title=title, completed=done, total=total, remaining=remaining)
                self._receive()
                self._bar.refresh()
                is_due = now - logged > max(LOG_EVERY_SECONDS, LOG_EVERY_SHARE * (now - entered))
                if self._bar.disable and done < total and is_due:
                    logged = now
                    counted = f"{title}: {done} of {total} runs done"
                    self._console.print(", ".join(filter(None, [counted, remaining])))


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
