"""Luigi's settings. A checkout's luigi.cfg applies only in that folder, so the defaults live here."""

import logging
import sys

import luigi
import requests

from circdem.errors import EXPECTED_ERRORS
from circdem.execution.settings import default_workers

DEFAULTS = {
    "core": {"log_level": "WARNING", "no_lock": "true", "workers": str(default_workers())},
    "worker": {"check_complete_on_run": "true"},
    # Workers that share a scheduler wait for each other, so work done by another is no failure.
    "retcode": {"task_failed": "1", "scheduling_error": "1", "missing_data": "1"},
}


def _set_default(section: str, key: str, value: object) -> None:
    configuration = luigi.configuration.get_config()
    if not configuration.has_option(section, key):
        configuration.set(section, key, str(value))


def _is_unexplained(record: logging.LogRecord) -> bool:
    """Tasks report the errors that a user can mend themselves, without a traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], EXPECTED_ERRORS))


def apply_defaults() -> None:
    for section, settings in DEFAULTS.items():
        for key, value in settings.items():
            _set_default(section, key, value)
    logging.getLogger("luigi-interface").addFilter(_is_unexplained)
    # The luigi command connects to its scheduler before it calls any method of ours.
    if "RunBenchmark" in sys.argv:
        named = any(argument.startswith("--scheduler-") for argument in sys.argv)
        central = "--local-scheduler" not in sys.argv and (named or has_central_scheduler())
        _set_default("core", "local_scheduler", not central)
        _set_default("worker", "keep_alive", central)


def has_central_scheduler() -> bool:
    """Return whether Luigi's configuration names a scheduler, or luigid answers on loopback now."""
    core = luigi.interface.core()
    if core.local_scheduler:
        return False
    if core.scheduler_url or (core.scheduler_host, core.scheduler_port) != ("localhost", 8082):
        return True
    with requests.Session() as session:
        session.trust_env = False
        try:
            return (
                "paused"
                in session.get(f"http://127.0.0.1:{core.scheduler_port}/api/is_paused", timeout=2).text
            )
        except requests.RequestException:
            return False


class Workers(luigi.interface._WorkerSchedulerFactory):
    """Gives one build its own worker settings, so that none of them outlives it."""

    def __init__(self, **settings: bool) -> None:
        self._settings = settings

    def create_worker(self, scheduler: object, worker_processes: int, assistant: bool = False) -> object:
        return luigi.worker.Worker(
            scheduler, worker_processes=worker_processes, assistant=assistant, **self._settings
        )
