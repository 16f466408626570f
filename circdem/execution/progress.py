"""Showing a run's progress, and collecting its tasks' errors, across worker processes."""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable
from typing import Literal, Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

# A worker forked while the monitor draws would inherit a locked terminal stream.
_drawing = threading.RLock()
os.register_at_fork(
    before=_drawing.acquire, after_in_parent=_drawing.release, after_in_child=_drawing.release
)

LOG_EVERY_SECONDS = 60
MAX_MESSAGE_LENGTH = 8000

Tally = Callable[[], tuple[int, int, float]]
"""Gives runs finished, runs in all, and the finished share of the estimated work that was left at first."""


class Channel:
    """From any task's process to the monitor."""

    def __init__(self) -> None:
        self.queue: multiprocessing.SimpleQueue[tuple[str, str]] = multiprocessing.SimpleQueue()

    def send(self, kind: Literal["note", "status", "error"], text: str) -> None:
        self.queue.put((kind, text[:MAX_MESSAGE_LENGTH]))


class Monitor:
    """While entered: a progress bar on a terminal, and otherwise a line a minute."""

    def __init__(self, channel: Channel, title: str, tally: Tally, quiet: bool, print_errors: bool) -> None:
        self.errors: list[str] = []
        self._channel, self._title, self._tally, self._print_errors = channel, title, tally, print_errors
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True, quiet=quiet)
        self._bar = Progress(
            TextColumn(title, markup=False),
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
        self._row = self._bar.add_task("", remaining="")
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
                if self._print_errors and not self.errors:
                    self._console.print(f"Error: {text}")
                self.errors.append(text)
            elif kind == "note":
                self._console.print(text)
            else:
                self._bar.update(self._row, description=text[:50])

    def _watch(self) -> None:
        started = logged = next_count = time.monotonic()
        while not self._finished.wait(0.5):
            if (now := time.monotonic()) >= next_count:
                done, total, share = self._tally()
                # Counting looks at every pending job, which a large grid cannot afford twice a second.
                next_count = now + 100 * (time.monotonic() - now)
                started = started if share else now
                remaining = (
                    f"about {duration((now - started) * (1 - share) / share)} left" if 0 < share < 1 else ""
                )
                self._bar.update(self._row, completed=done, total=total, remaining=remaining)
            with _drawing:
                self._receive()
                self._bar.refresh()
                if self._bar.disable and done < total and now - logged > LOG_EVERY_SECONDS:
                    logged = now
                    self._console.print(
                        f"{self._title}: {done} of {total} runs done{remaining and ', '}{remaining}"
                    )


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
