"""CPU time and memory to read 200,000 x 100 counts, with this checkout and with another.

Usage: python benchmarks/reading.py OTHER_CHECKOUT [--runs 3]

Each run is a process of its own, and the checkouts take turns. Imports count, as they do for a user.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

FEATURES, SAMPLES = 200_000, 100
HERE = Path(__file__).resolve().parents[1]

# In a process of its own too, because a child's peak memory starts at that of its parent.
WRITE = f"""
import numpy as np, pandas as pd
rng = np.random.default_rng(1)
means = rng.lognormal(0, 1.5, ({FEATURES}, 1)) * rng.uniform(0.5, 2, {SAMPLES})
names = [f"s{{number}}" for number in range({SAMPLES})]
ids = pd.Index([f"chr1:{{row * 1000}}|{{row * 1000 + 500}}" for row in range({FEATURES})], name="circ_id")
pd.DataFrame(rng.negative_binomial(2, 2 / (2 + means)), index=ids, columns=names).to_csv("counts.csv")
pd.DataFrame({{"sample_id": names, "condition": ["control", "case"] * {SAMPLES // 2}}}).to_csv("samples.csv")
"""
READ = """
import sys
from circdem import inputs
assert inputs.__file__.startswith(sys.argv[1]), inputs.__file__
read = getattr(inputs, "read_dataset", inputs.read_study)
print(read("counts.csv", "samples.csv").counts.to_numpy().sum())
"""


def measure(checkout: Path, folder: str) -> tuple[float, float, bytes]:
    """Return the CPU seconds, the peak memory in MB, and the sum of the counts that were read."""
    process = subprocess.Popen(
        [sys.executable, "-c", READ, str(checkout)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(checkout)},
        stdout=subprocess.PIPE,
    )
    total = process.stdout.read() if process.stdout else b""
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Reading failed with {checkout}.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    checkouts = {"other": arguments.other.resolve(), "this": HERE}
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-c", WRITE], cwd=folder, check=True)
        runs = [[measure(path, folder) for path in checkouts.values()] for _ in range(arguments.runs)]
    if len({total for run in runs for _, _, total in run}) > 1:
        sys.exit("The checkouts read different counts.")
    medians = []
    for name, own in zip(checkouts, zip(*runs, strict=True), strict=True):
        seconds, megabytes = (sorted(run[part] for run in own) for part in (0, 1))
        medians.append((seconds[len(own) // 2], megabytes[len(own) // 2]))
        print(
            f"{name}: {medians[-1][0]:.2f} CPU s ({seconds[0]:.2f} to {seconds[-1]:.2f}), "
            f"{medians[-1][1]:.0f} MB ({megabytes[0]:.0f} to {megabytes[-1]:.0f})"
        )
    print(
        "this / other: {:.2f} in CPU time, {:.2f} in memory".format(
            *(b / a for a, b in zip(*medians, strict=True))
        )
    )


if __name__ == "__main__":
    main()
