"""Timing a command together with its containers. Needs Linux and an otherwise idle machine."""

import os
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

CORES = 2


@dataclass(frozen=True)
class Usage:
    """`cpu_seconds` and `memory_mb`, a peak, are the whole machine's, so they include the containers.

    `log` has each line of standard error, with the seconds from the start.
    """

    elapsed_seconds: float
    cpu_seconds: float
    memory_mb: float
    largest_process_mb: float
    log: list[tuple[float, str]]

    @property
    def busy_share(self) -> float:
        return self.cpu_seconds / self.elapsed_seconds / CORES


def machine_cpu_seconds() -> float:
    user, nice, system, _idle, _waiting, interrupts, soft_interrupts = map(
        int, Path("/proc/stat").read_text().split()[1:8]
    )
    return (user + nice + system + interrupts + soft_interrupts) / os.sysconf("SC_CLK_TCK")


def machine_memory_mb() -> float:
    """Return the memory that processes hold, with shared pages counted once and without the disk cache."""
    sizes = dict(line.split()[:2] for line in Path("/proc/meminfo").read_text().splitlines())
    return sum(int(sizes[name]) for name in ("AnonPages:", "Shmem:", "Mapped:")) / 1024


def measure(*command: object, folder: Path | None = None) -> Usage:
    """Run a command in `folder`, and end this script if it fails."""
    ended, memory = threading.Event(), [machine_memory_mb()]

    def watch_memory() -> None:
        while not ended.wait(0.1):
            memory.append(machine_memory_mb())

    threading.Thread(target=watch_memory, daemon=True).start()
    started, cpu_before = time.monotonic(), machine_cpu_seconds()
    process = subprocess.Popen(
        list(map(str, command)), cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    log = [(time.monotonic() - started, line.rstrip()) for line in process.stderr or ()]
    _, status, resources = os.wait4(process.pid, 0)
    elapsed, cpu = time.monotonic() - started, machine_cpu_seconds() - cpu_before
    ended.set()
    if status:
        sys.exit("\n".join([*(line for _, line in log), f"This failed: {process.args!r}"]))
    return Usage(elapsed, cpu, max(memory) - memory[0], resources.ru_maxrss / 1024, log)


def measure_circdem(*arguments: object, folder: Path | None = None) -> Usage:
    """Run the circdem whose source is in `folder`, or else the installed one."""
    return measure(sys.executable, "-m", "circdem", *arguments, "--workers", CORES, folder=folder)


def measure_benchmark(config: Path, outdir: Path) -> Usage:
    return measure_circdem("benchmark", "--config", config, "--outdir", outdir)


def promised_over_true_time(usage: Usage) -> list[float]:
    """Return for each line of progress the time that it said was left, over the time that really was."""
    units = {"s": 1, "min": 60, "h": 3600}
    promises = ((at, line.partition(", about ")[2].split()) for at, line in usage.log)
    return [float(said[0]) * units[said[1]] / (usage.elapsed_seconds - at) for at, said in promises if said]
