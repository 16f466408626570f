"""One element of a Slurm array: run as a module, it works through the jobs that a file describes."""

import signal
import socket
import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from circdem.core.declarations import read_yaml, validate
from circdem.core.errors import CircdemError, MachineryError, explain
from circdem.execution.batches import by_container
from circdem.execution.shards import Shard
from circdem.store.store import Store
from containers import find_launcher
from tasks.running import settle


def run_shard(path: Path) -> None:
    shard = validate(Shard, read_yaml(path), path)
    jobs, runtime, store = shard.jobs(), find_launcher(shard.runtime), Store(shard.store)
    print(f"{len(jobs)} runs on {socket.gethostname()} with {runtime.describe()}", flush=True)
    store.sweep()
    for batch in by_container(jobs):
        for left in settle(batch, store, runtime, shard.limits, heartbeat=lambda: None):
            print(f"{batch.tool.name}: {len(batch.jobs) - left} of {len(batch.jobs)} runs", flush=True)


def _stop(*_signal: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise MachineryError("Slurm stopped this element.")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, _stop)
    try:
        with threadpool_limits(1):
            run_shard(Path(sys.argv[1]))
    except (CircdemError, OSError) as error:
        sys.exit(f"Error: {explain(error)}")
