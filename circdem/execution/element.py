"""One element of a Slurm array: run as a module, it works through the jobs that a file describes."""

import signal
import socket
import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from circdem.core.declarations import read_yaml, validate
from circdem.errors import EXPECTED_ERRORS, MachineryError, explain
from circdem.execution.batches import by_container
from circdem.execution.running import Workspace
from circdem.execution.settings import Execution
from circdem.execution.shards import Shard
from circdem.store.store import Store
from containers import find_launcher


def run_shard(path: Path) -> None:
    shard = validate(Shard, read_yaml(path), path)
    jobs, engine = shard.jobs(), find_launcher(shard.runtime) if shard.runtime else None
    workspace = Workspace(Store(shard.store), engine, Execution(limits=shard.limits))
    launcher = workspace.launcher_for(jobs[0])
    print(f"{len(jobs)} runs on {socket.gethostname()} with {launcher.describe()}", flush=True)
    workspace.store.sweep()
    for batch in by_container(jobs):
        for left in workspace.run_pending(batch):
            print(f"{batch.tool.name}: {len(batch.jobs) - left} of {len(batch.jobs)} runs", flush=True)


def _stop(*_signal: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise MachineryError("Slurm stopped this element.")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, _stop)
    try:
        with threadpool_limits(1):
            run_shard(Path(sys.argv[1]))
    except EXPECTED_ERRORS as error:
        sys.exit(f"Error: {explain(error)}")
