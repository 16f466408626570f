"""Works through lists of jobs as the container contract lays down. Libraries load once, with the adapter."""

import csv
import importlib
import itertools
import json
import multiprocessing
import os
import random
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from functools import lru_cache, partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from adapter_support import NotApplicable

IDLE_POLL_SECONDS = 0.02
PROC = Path("/proc")
Outcome = dict[str, Any]
Input = dict[str, pd.DataFrame]
# The host launcher sets these variables; an image has the defaults.
TOOL = os.environ.get("CIRCDEM_TOOL", "/opt/circdem/tool")
IN, OUT = Path(os.environ.get("CIRCDEM_IN", "/in")), Path(os.environ.get("CIRCDEM_OUT", "/out"))


@lru_cache(maxsize=1)
def read_input(folder: Path) -> Input:
    """Return every table of a matrix's folder, by its file's name."""
    return {path.stem: pd.read_csv(path, index_col=0) for path in folder.glob("*.csv")}


def memory_mb(pid: int) -> float:
    """Return a process's peak resident memory, or its present one where there is no /proc; 0 if unknown."""
    try:
        if PROC.is_dir():
            lines = (PROC / str(pid) / "status").read_text().splitlines()
            kilobytes = [line.split()[1] for line in lines if line.startswith("VmHWM:")]
        else:
            command = ["ps", "-o", "rss=", "-p", str(pid)]
            kilobytes = subprocess.run(command, capture_output=True, text=True).stdout.split()
    except OSError:
        return 0.0
    return sum(map(int, kilobytes)) / 1024


def cpu_seconds_of_jobs() -> float:
    """Return the CPU time of all the child processes that have ended."""
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def call_adapter(run_method: Callable[..., pd.DataFrame], job: dict[str, str], given: Input) -> pd.DataFrame:
    random.seed(int(job["seed"]))
    np.random.seed(int(job["seed"]))
    named = dict(given)
    counts, samples, weights = named.pop("counts"), named.pop("samples"), named.pop("weights", None)
    table = run_method(counts, samples, json.loads(job["parameters"]), weights, **named)
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"run_method must return a DataFrame, not {type(table).__name__}.")
    return table.astype(float)


def attempt(work: Callable[[], pd.DataFrame], parent: Connection) -> None:
    try:
        outcome: Outcome = {"status": "ok", "table": work()}
    except NotApplicable as reason:
        outcome = {"status": "not_applicable", "message": str(reason)}
    except Exception as error:
        status = "out_of_memory" if isinstance(error, MemoryError) else "error"
        outcome = {"status": status, "message": f"{type(error).__name__}: {error}"}
    parent.send(outcome | {"peak_memory_mb": memory_mb(os.getpid())})


def poll_seconds(seconds_left: float, megabytes_left: float) -> float:
    """Return the time until a limit could first be passed, if memory grew by 4 GB a second."""
    return max(0.1, min(seconds_left, megabytes_left / 4000, 1))


def watch(pid: int, receiver: Connection, time_limit: float, memory_limit: float) -> Outcome:
    """Return the outcome that a job's process sends, or the limit that it passes first."""
    outcome: Outcome
    peak, elapsed, last_poll = 0.0, 0.0, time.monotonic()
    try:
        while not receiver.poll(poll_seconds(time_limit - elapsed, memory_limit - peak)):
            # A long gap means that the machine was suspended, which is not the method's time.
            elapsed += min(time.monotonic() - last_poll, 5)
            last_poll = time.monotonic()
            peak = max(peak, memory_mb(pid))
            if peak > memory_limit:
                message = f"Used more than {memory_limit:g} MB of memory."
                outcome = {"status": "out_of_memory", "message": message}
                break
            if elapsed > time_limit:
                outcome = {"status": "timeout", "message": f"Ran for more than {time_limit:g} seconds."}
                break
        else:
            outcome = receiver.recv()
    except EOFError:
        # If the whole container is being killed, this process dies here instead of blaming the method.
        time.sleep(1)
        outcome = {"status": "error", "message": "The method's process crashed."}
    return outcome | {"peak_memory_mb": max(peak, outcome.get("peak_memory_mb", 0.0))}


def supervise(work: Callable[[], pd.DataFrame], time_limit: float, memory_limit: float) -> Outcome:
    """Run `work` in a forked child, and return its outcome with the CPU time and memory that it used."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=attempt, args=(work, sender))
    before = cpu_seconds_of_jobs()
    child.start()
    assert child.pid is not None
    sender.close()
    try:
        outcome = watch(child.pid, receiver, time_limit, memory_limit)
    finally:
        child.kill()
        child.join()
        receiver.close()
    return outcome | {"cpu_seconds": cpu_seconds_of_jobs() - before}


def write_outcome(outcome: Outcome, table_name: str, folder: Path) -> None:
    folder.mkdir()
    if (table := outcome.pop("table", None)) is not None:
        table.to_csv(folder / f"{table_name}.csv", index_label="feature_id")
    (folder / "status.partial").write_text(json.dumps(outcome))
    (folder / "status.partial").replace(folder / "status.json")


def run_jobs(run_method: Callable[..., pd.DataFrame], path: Path) -> None:
    with path.open(newline="") as jobs:
        for job in csv.DictReader(jobs):
            given = read_input(IN / job["matrix"])
            work = partial(call_adapter, run_method, job, given)
            outcome = supervise(work, float(job["time_limit_seconds"]), float(job["memory_limit_mb"]))
            write_outcome(outcome, job.get("produces", "results"), OUT / job["job_id"])


def main() -> None:
    """Never return: the entry point ends the runner when its caller has no more work."""
    sys.path.insert(0, TOOL)
    run_method = importlib.import_module("adapter").run_method
    (OUT / "warm").touch()
    run_jobs(run_method, IN / "jobs.csv")
    for number in itertools.count(2):
        while not (path := IN / f"jobs-{number}.csv").exists():
            time.sleep(IDLE_POLL_SECONDS)
        run_jobs(run_method, path)


if __name__ == "__main__":
    main()
