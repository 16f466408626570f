"""Works through jobs.csv as the container contract lays down. Libraries load once, with the adapter."""

import csv
import importlib
import json
import multiprocessing
import os
import random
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

POLL_SECONDS = 0.1
Outcome = dict[str, Any]
Input = dict[str, pd.DataFrame]
# The host launcher sets these variables; an image has the defaults.
TOOL = os.environ.get("CIRCDEM_TOOL", "/opt/circdem/tool")
IN, OUT = Path(os.environ.get("CIRCDEM_IN", "/in")), Path(os.environ.get("CIRCDEM_OUT", "/out"))


@lru_cache(maxsize=1)
def read_input(folder: Path) -> Input:
    """Return every table of a matrix's folder, by its file's name."""
    return {path.stem: pd.read_csv(path, index_col=0) for path in folder.glob("*.csv")}


def usage_of(pid: int) -> dict[str, float]:
    """Readable until the process is reaped, though its memory is gone once it has ended."""
    process = Path("/proc", str(pid))
    ticks = (process / "stat").read_text().rpartition(") ")[2].split()[11:15]
    peaks = [line.split()[1] for line in (process / "status").read_text().splitlines() if "VmHWM:" in line]
    return {
        "cpu_seconds": sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"),
        "peak_memory_mb": sum(map(int, peaks)) / 1024,
    }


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
    parent.send(outcome | usage_of(os.getpid()))


def supervise(work: Callable[[], pd.DataFrame], time_limit: float, memory_limit: float) -> Outcome:
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=attempt, args=(work, sender))
    child.start()
    assert child.pid is not None
    sender.close()
    usage = {"cpu_seconds": 0.0, "peak_memory_mb": 0.0}
    elapsed, last_poll = 0.0, time.monotonic()
    try:
        while not receiver.poll(POLL_SECONDS):
            # A long gap means that the machine was suspended, which is not the method's time.
            elapsed += min(time.monotonic() - last_poll, 5)
            last_poll = time.monotonic()
            usage = {name: max(usage[name], used) for name, used in usage_of(child.pid).items()}
            if usage["peak_memory_mb"] > memory_limit:
                return {
                    "status": "out_of_memory",
                    "message": f"Used more than {memory_limit:g} MB of memory.",
                } | usage
            if elapsed > time_limit:
                return {"status": "timeout", "message": f"Ran for more than {time_limit:g} seconds."} | usage
        return receiver.recv()
    except EOFError:
        # If the whole container is being killed, this process dies here instead of blaming the method.
        time.sleep(1)
        return {"status": "error", "message": "The method's process crashed."} | usage
    finally:
        child.kill()
        child.join()
        receiver.close()


def write_outcome(outcome: Outcome, sample_ids: pd.Index, folder: Path) -> None:
    folder.mkdir()
    if (table := outcome.pop("table", None)) is not None:
        name = "weights.csv" if set(table.columns) == set(sample_ids) else "results.csv"
        table.to_csv(folder / name, index_label="feature_id")
    (folder / "status.partial").write_text(json.dumps(outcome))
    (folder / "status.partial").replace(folder / "status.json")


def main() -> None:
    sys.path.insert(0, TOOL)
    run_method = importlib.import_module("adapter").run_method
    with (IN / "jobs.csv").open(newline="") as jobs:
        for job in csv.DictReader(jobs):
            given = read_input(IN / job["matrix"])
            work = partial(call_adapter, run_method, job, given)
            outcome = supervise(work, float(job["time_limit_seconds"]), float(job["memory_limit_mb"]))
            write_outcome(outcome, given["counts"].columns, OUT / job["job_id"])


if __name__ == "__main__":
    main()
