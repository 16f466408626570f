"""Counting a command's finished jobs, and estimating the time that the others will take."""

from collections.abc import Callable, Sequence

from circdem.execution.estimates import CostModel
from circdem.execution.shards import HANDLING_SECONDS
from circdem.methods.catalogue import Tool
from circdem.store.jobs import Job
from circdem.store.store import Store


class Tally:
    """`pending` returns those of some jobs that have no outcome yet."""

    def __init__(self, pending: Callable[[Sequence[Job]], list[Job]], store: Store) -> None:
        self._pending, self._cost = pending, CostModel(store, guess_speed=True)
        self._left: list[Job] = []
        self._done: set[str] = set()
        self._timed: list[Job] = []
        self._timed_since: float | None = None
        # Those that started before the clock did.
        self._early_tools: set[Tool] = set()

    def expect(self, jobs: Sequence[Job]) -> None:
        """Replace the jobs that are left. Those that finished stay counted."""
        self._note_finished()
        self._left = self._pending(jobs)
        self._note_done(jobs)

    def _note_done(self, jobs: Sequence[Job]) -> list[Job]:
        left = set(self._left)
        done = [job for job in jobs if job not in left]
        self._done |= {job.key for job in done}
        self._cost.learn(done)
        return done

    def _note_finished(self) -> bool:
        earlier, self._left = self._left, self._pending(self._left)
        finished = self._note_done(earlier)
        if self._timed_since is None:
            self._early_tools |= {job.tool for job in finished}
        else:
            self._timed += finished
        return bool(finished)

    def count(self, now: float) -> tuple[int, int, float | None]:
        """Return the numbers of finished and of all jobs, and the seconds left if they can be told yet.

        The seconds are ``elapsed * work left / work done``. Work is the CPU time of the `CostModel`, with
        one start of each tool. The clock starts with the first result, since images are built before it.
        """
        if self._note_finished() and self._timed_since is None:
            self._timed_since = now
        seconds_left = None
        if self._timed_since is not None and self._timed and self._left:
            started = {job.tool for job in self._timed} - self._early_tools
            unstarted = {job.tool for job in self._left} - started - self._early_tools
            done, left = (
                sum(self._cost(job) + HANDLING_SECONDS for job in jobs) + sum(map(self._cost.startup, tools))
                for jobs, tools in ((self._timed, started), (self._left, unstarted))
            )
            seconds_left = (now - self._timed_since) * left / done
        return len(self._done), len(self._done) + len(self._left), seconds_left
