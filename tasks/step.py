"""What all of circdem's tasks share."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Sequence
from typing import Any

import luigi
from threadpoolctl import threadpool_limits

from circdem.errors import EXPECTED_ERRORS, MachineryError, explain
from circdem.execution.running import Workspace

STATUS_EVERY_SECONDS = 1.0


class Uncached(luigi.task_register.Register):
    """Luigi reuses a task with equal parameters, although what they stand for may have changed."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        return type.__call__(cls, *args, **kwargs)


class Step(luigi.Task, metaclass=Uncached):
    """A task of a run's graph; `name` says what it makes, and ends in a key that identifies it.

    `inputs` become attributes and not parameters, because Luigi turns every parameter into text many times.
    An error that a user can mend becomes one message, and the first stops the run.
    """

    folder = luigi.Parameter()
    name = luigi.Parameter()
    _last_status = 0.0

    def __init__(self, workspace: Workspace, name: str, needs: Sequence["Step"] = (), **inputs: Any) -> None:
        super().__init__(folder=str(workspace.store.root.parent), name=name)
        self.workspace, self.needs, self.worker_pid = workspace, needs, os.getpid()
        self._worker_listens = threading.current_thread() is threading.main_thread()
        for attribute, value in inputs.items():
            setattr(self, attribute, value)

    def requires(self) -> list[luigi.Task]:
        return list(self.needs)

    def work(self) -> None:
        raise NotImplementedError

    def run(self) -> None:
        if os.getpid() != self.worker_pid:
            # Ctrl-C is the worker's to handle; it then terminates us, and we clean up.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, _stop)
        with threadpool_limits(1):
            self.work()

    def heartbeat(self) -> None:
        parent = multiprocessing.parent_process()
        if os.getpid() != self.worker_pid and parent and not parent.is_alive():
            _stop()

    def show(self, left: int, total: int, things: str) -> None:
        """Tell the scheduler's page how much is done, at a rate that costs nothing."""
        self.heartbeat()
        if time.monotonic() - self._last_status > STATUS_EVERY_SECONDS or not left:
            self._last_status = time.monotonic()
            self.set_status_message(f"{total - left} of {total} {things}")
            self.set_progress_percentage(round(100 * (1 - left / total)))

    def on_failure(self, exception: BaseException) -> str:
        expected = isinstance(exception, EXPECTED_ERRORS)
        message = explain(exception) if expected else f"{self.task_family} failed: {exception!r}"
        if not isinstance(exception, _Stopped):
            self.workspace.channel.send("error", message)
            # Luigi's signal to finish what is running and take no more. Without its handler, it would kill.
            if self._worker_listens:
                os.kill(self.worker_pid, signal.SIGUSR1)
        return message


class _Stopped(MachineryError):
    pass


def _stop(*_signal: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise _Stopped("The run was stopped.")
