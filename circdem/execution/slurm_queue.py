"""Slurm's own commands. None of them needs its accounting database."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

from circdem.errors import MachineryError

DEFAULT_MAX_ARRAY_SIZE = 1001
ENDED = {
    "COMPLETED": "ended without storing its results",
    "FAILED": "failed",
    "CANCELLED": "was cancelled",
    "TIMEOUT": "ran out of time",
    "DEADLINE": "missed its deadline",
    "OUT_OF_MEMORY": "ran out of memory",
    "NODE_FAIL": "lost its node",
    "BOOT_FAIL": "lost its node",
    "PREEMPTED": "was preempted",
    "REVOKED": "was revoked",
}
# By job name, the cluster that sbatch chose, at sites that have several.
_chosen_clusters: dict[str, str] = {}


@dataclass(frozen=True)
class Element:
    array: str
    index: str
    state: str
    reason: str

    @property
    def is_active(self) -> bool:
        return self.state not in ENDED


def require_slurm() -> None:
    for program in ("sbatch", "squeue", "scancel"):
        if not shutil.which(program):
            raise MachineryError(
                f"--slurm needs Slurm's {program}, which is not on the PATH. "
                "Run this on the cluster's login node, or leave out --slurm."
            )


def max_array_size() -> int:
    """Return the largest number of elements that an array may have."""
    try:
        configuration = _call_each_cluster(["scontrol", "show", "config"], "scontrol failed")
    except (MachineryError, OSError):
        # Some sites keep scontrol from users; sbatch will say if the default is too many.
        return DEFAULT_MAX_ARRAY_SIZE
    limits = re.findall(r"(?:MaxArraySize\s*=\s*|max_array_tasks=)(\d+)", configuration)
    size = min(map(int, limits), default=DEFAULT_MAX_ARRAY_SIZE)
    if not size:
        raise MachineryError(
            "This cluster allows no job arrays. Run circdem inside one job, without --slurm."
        )
    return size


def submit(name: str, size: int, options: Sequence[str], script: str) -> str:
    """Submit an array, whose elements count from 0, and return its id."""
    command = ["sbatch", "--parsable", f"--job-name={name}", f"--array=0-{size - 1}", *options]
    answer = _call(command, "Slurm refused the array", script)
    if not (submitted := re.findall(r"^(\d+)(?:;(.*))?$", answer, flags=re.MULTILINE)):
        raise MachineryError(f"sbatch gave no job id, but said: {answer.strip()}")
    array_id, _chosen_clusters[name] = submitted[-1]
    return array_id


def elements(name: str) -> list[Element]:
    """Return this user's elements under a job name. Slurm forgets those that ended after some minutes."""
    selection = ["--all", "--array", "--states=all", f"--user={os.getuid()}", f"--name={name}"]
    command = ["squeue", "--noheader", "--format=%F|%K|%T|%r", *selection]
    listing = _call_each_cluster(command, "squeue failed", name)
    return [Element(*line.strip().split("|", 3)) for line in listing.splitlines() if line.count("|") >= 3]


def cancel(name: str) -> None:
    command = ["scancel", f"--user={os.getuid()}", f"--name={name}"]
    _call_each_cluster(command, f"Cannot cancel the jobs named {name}", name)


def _call_each_cluster(command: list[str], failure: str, name: str = "") -> str:
    """Run a command for the cluster that took the jobs of this name, or else for each that may take them."""
    # Only sbatch reads this variable.
    clusters = _chosen_clusters.get(name) or os.environ.get("SBATCH_CLUSTERS")
    options = [[f"--clusters={cluster}"] for cluster in clusters.split(",")] if clusters else [[]]
    return "".join(_call([command[0], *option, *command[1:]], failure) for option in options)


def _call(command: list[str], failure: str, given: str = "") -> str:
    # These variables would hide our array from us, or make sbatch wait for its end.
    interfering = ("SQUEUE_", "SCANCEL_", "SBATCH_WAIT")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(interfering)}
    finished = subprocess.run(
        command, input=given, env=environment, capture_output=True, text=True, errors="surrogateescape"
    )
    if finished.returncode:
        raise MachineryError(f"{failure}: {' '.join(finished.stderr.split())[-1500:]}")
    return finished.stdout
