"""What all of circdem's tasks share."""

import multiprocessing
import os
import signal
import time
from dataclasses import dataclass, field
from typing import Any

import luigi
from threadpoolctl import threadpool_limits

from circdem.errors import CircdemError, MachineryError, explain
from circdem.workflow.configuration import Execution
from circdem.workflow.output_folder import OutputFolder
from circdem.workflow.store import Store
from containers import Runtime
from tasks.monitor import Channel

STATUS_EVERY_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class Workspace:
    """Where and how a run's tasks work."""

    folder: OutputFolder
    runtime: Runtime
    execution: Execution
    channel: Channel = field(default_factory=Channel)

    @property
    def store(self) -> Store:
        return self.folder.store

    def __str__(self) -> str:
        return str(self.folder.path)


class Payload(luigi.Parameter):
    """Hands a task an object, of which the scheduler sees only the text."""

    def _warn_on_wrong_param_type(self, param_name: str, param_value: Any) -> None:
        pass


def hidden_payload(**options: Any) -> Any:
    return Payload(significant=False, visibility=luigi.parameter.ParameterVisibility.PRIVATE, **options)


class Reporting(luigi.Task):
    """Turns the errors that a user can mend into one message, and stops the run at the first."""

    workspace: Workspace
    _last_status = 0.0

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.worker_pid = os.getpid()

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

    def show(self, message: str, share_done: float | None = None) -> None:
        """Tell the scheduler's page, at a rate that costs nothing."""
        self.heartbeat()
        if time.monotonic() - self._last_status > STATUS_EVERY_SECONDS or share_done == 1:
            self._last_status = time.monotonic()
            self.set_status_message(message)
            if share_done is not None:
                self.set_progress_percentage(round(100 * share_done))

    def on_failure(self, exception: BaseException) -> str:
        expected = isinstance(exception, CircdemError | OSError)
        message = explain(exception) if expected else f"{self.task_family} failed: {exception!r}"
        if not isinstance(exception, _Stopped):
            self.workspace.channel.send("error", message)
            # Luigi's signal to finish what is running and take no more.
            os.kill(self.worker_pid, signal.SIGUSR1)
        return message


class Step(Reporting):
    """A task of a run's graph; `name` holds the key of what it makes, and so identifies it."""

    workspace = Payload()
    name = luigi.Parameter()
    needs = hidden_payload(default=())

    def requires(self) -> list[luigi.Task]:
        return list(self.needs)


class _Stopped(MachineryError):
    pass


def _stop(*_signal: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise _Stopped("The run was stopped.")
