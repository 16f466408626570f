"""Luigi's settings. A checkout's luigi.cfg applies only in that folder, so the defaults live here."""

import logging
import os

import luigi
import requests

from circdem.core.errors import CircdemError

# A job may use 4 GB, so more than this by default could exhaust a laptop or annoy a login node.
MAX_DEFAULT_WORKERS = 4

DEFAULTS = {
    "core": {"log_level": "WARNING", "no_lock": "true"},
    "worker": {"check_complete_on_run": "true"},
    # Workers that share a scheduler wait for each other, so work done by another is no failure.
    "retcode": {"task_failed": "1", "scheduling_error": "1", "missing_data": "1"},
}


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MAX_DEFAULT_WORKERS)


def _set_default(section: str, key: str, value: str) -> None:
    configuration = luigi.configuration.get_config()
    if not configuration.has_option(section, key):
        configuration.set(section, key, value)


def _is_unexplained(record: logging.LogRecord) -> bool:
    """Tasks report the errors that a user can mend themselves, without a traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], CircdemError | OSError))


def apply_defaults() -> None:
    for section, settings in DEFAULTS.items():
        for key, value in settings.items():
            _set_default(section, key, value)
    _set_default("core", "workers", str(default_workers()))
    logging.getLogger("luigi-interface").addFilter(_is_unexplained)


def _luigid_answers(port: int) -> bool:
    with requests.Session() as session:
        session.trust_env = False
        try:
            return "paused" in session.get(f"http://127.0.0.1:{port}/api/is_paused", timeout=2).text
        except requests.RequestException:
            return False


def choose_scheduler() -> None:
    """The scheduler that the user named; else luigid on loopback if it answers; else a private one."""
    core = luigi.interface.core()
    named = core.scheduler_url or (core.scheduler_host, core.scheduler_port) != ("localhost", 8082)
    local = core.local_scheduler or not (named or _luigid_answers(core.scheduler_port))
    _set_default("core", "local_scheduler", str(local).lower())
    _set_default("worker", "keep_alive", str(not local).lower())
