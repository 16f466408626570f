"""Timing a circdem command together with its containers. Needs Linux and an otherwise idle machine."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Usage:
    """`cpu_seconds` is the whole machine's, so it includes the containers and their engine."""

    elapsed_seconds: float
    cpu_seconds: float
    largest_process_mb: float


def machine_cpu_seconds() -> float:
    user, nice, system, _idle, _waiting, interrupts, soft_interrupts = map(
        int, Path("/proc/stat").read_text().split()[1:8]
    )
    return (user + nice + system + interrupts + soft_interrupts) / os.sysconf("SC_CLK_TCK")


def measure_benchmark(config: Path, outdir: Path) -> Usage:
    command = [
        sys.executable,
        "-m",
        "circdem",
        "benchmark",
        "--config",
        config,
        "--outdir",
        outdir,
        "--workers",
        "2",
    ]
    started, cpu_before = time.monotonic(), machine_cpu_seconds()
    _, status, resources = os.wait4(subprocess.Popen(list(map(str, command))).pid, 0)
    if status:
        sys.exit("The benchmark failed.")
    return Usage(time.monotonic() - started, machine_cpu_seconds() - cpu_before, resources.ru_maxrss / 1024)
