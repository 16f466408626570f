"""Running circdem's commands as a user does, on a small part of the bundled example."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import yaml

from tests.support.shared import REPOSITORY

BIN = Path(sys.executable).parent
EXAMPLE = REPOSITORY / "configs" / "example"
FAULTY_TOOL = REPOSITORY / "tests" / "tools" / "faulty"


def run(program, *arguments, cwd=None, env=None):
    command = [str(BIN / program), *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True, timeout=900
    )


def succeed(program, *arguments, **options):
    finished = run(program, *arguments, **options)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished


def start(program, *arguments, cwd=None, env=None):
    """In a process group of its own, as under a shell."""
    return subprocess.Popen(
        [str(BIN / program), *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def assert_one_error(returncode, stderr, *fragments):
    assert returncode != 0
    assert "Traceback" not in stderr
    assert stderr.count("Error: ") == 1, stderr
    for fragment in fragments:
        assert fragment in stderr


def wait_until(condition, what, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.05)
    return found


def write_small_study(folder, features=200):
    folder.mkdir(parents=True, exist_ok=True)
    counts = pd.read_csv(EXAMPLE / "counts.csv.gz", index_col=0)
    counts[(counts > 0).mean(axis=1) > 0.4].head(features).to_csv(folder / "counts.csv")
    shutil.copy(EXAMPLE / "samples.csv", folder)


def write_config(folder, **settings):
    if not (folder / "counts.csv").exists():
        write_small_study(folder)
    defaults = {
        "sources": [{"name": "small", "counts": "counts.csv", "samples": "samples.csv"}],
        "simulators": ["thinning"],
        "samples_per_group": [4],
        "replicates": 2,
        "methods": ["random"],
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(defaults | settings))
    return folder / "config.yaml"


def stored_results(outdir):
    """Each stored result, with the time at which it was written."""
    files = (outdir / "circdem-store" / "results").glob("*/[!.]*.parquet")
    return {path.name: path.stat().st_mtime_ns for path in files}


def without_usage(runs):
    return runs.drop(columns=["cpu_seconds", "peak_memory_mb"])
