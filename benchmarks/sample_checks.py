"""How often the sample checks flag sound samples and find planted faults, and how the overall shift errs.

Usage: python -m benchmarks.sample_checks FOLDER

FOLDER has a folder for each study, with ``counts.csv.gz`` and ``samples.csv``.
"""

import sys
import time
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from circdem.core.dataset import Dataset
from circdem.core.model import Model
from circdem.description.overall_shift import overall_shift
from circdem.description.samples import check_samples
from tests.description.studies import invent, read_folder, swapped

SIMULATIONS = 20
SWAPS = 10
SCENARIOS: dict[str, dict[str, Any]] = {
    "3 v 3": {"sizes": (3, 3)},
    "5 v 5": {},
    "5 v 5, no change": {"changed": 0},
    "5 v 5, 2% changed": {"changed": 0.02},
    "20 v 20, 1% changed": {"sizes": (20, 20), "changed": 0.01},
    "4 groups of 4": {"sizes": (4, 4, 4, 4)},
    "5 v 5, 200 features": {"features": 200},
    "5 v 5, dispersion 1": {"dispersion": 1},
    "5 v 5, uneven depths": {"depth_sd": 0.7},
    "5 v 5, one group 4 times as deep": {"depths": np.repeat([1, 4], 5)},
    "6 pairs": {"sizes": (6, 6), "subject_sd": 0.7},
    "6 v 6, unbalanced batches": {"sizes": (6, 6), "batches": [0, 0, 0, 0, 1, 1, 0, 0, 1, 1, 1, 1]},
}


def flags(dataset: Dataset) -> dict[str, str]:
    return check_samples(dataset, ["condition", "subject"]).flagged.set_index("sample_id")["flags"].to_dict()


def finds_swap(dataset: Dataset, rng: np.random.Generator) -> bool:
    """Swap two random samples of different groups, and return whether either is newly flagged for it."""
    condition = dataset.samples["condition"]
    first = rng.choice(condition.index)
    second = rng.choice(condition.index[condition != condition[first]])
    before, after = flags(dataset), flags(swapped(dataset, first, second))
    return any(
        "swap" in after.get(name, "") and "swap" not in before.get(name, "") for name in (first, second)
    )


def real_studies(folder: Path) -> Iterator[dict[str, Any]]:
    for path in sorted(folder.glob("*/samples.csv")):
        dataset, rng = read_folder(path.parent), np.random.default_rng(0)
        yield {
            "study": path.parent.name,
            "samples": len(dataset.samples),
            "swaps found": sum(finds_swap(dataset, rng) for _ in range(SWAPS)),
            "flags": flags(dataset),
        }


def simulated_studies() -> Iterator[dict[str, Any]]:
    for name, settings in SCENARIOS.items():
        datasets, rng = [invent(seed, **settings) for seed in range(SIMULATIONS)], np.random.default_rng(0)
        yield {
            "scenario": name,
            "samples": sum(len(dataset.samples) for dataset in datasets),
            "flagged": sum(len(flags(dataset)) for dataset in datasets),
            "swaps found": sum(finds_swap(dataset, rng) for dataset in datasets),
        }


def shifts(simulations: int = 200) -> Iterator[dict[str, Any]]:
    """Estimate a known shift between 5 and 5 samples, with and without the correction for the threshold."""
    for depth, log2fc in ((1, 0), (4, 0), (1, -1), (4, -1)):
        rows = []
        for seed in range(simulations):
            sizes = np.repeat([1.0, depth], 5)
            counts = invent(
                seed, changed=0, depths=sizes * np.repeat([1, 2.0**log2fc], 5), depth_sd=0.1
            ).counts
            samples = pd.DataFrame({"condition": list("AAAAABBBBB")}, counts.columns)
            shift = overall_shift(counts, pd.Series(sizes * 3e7, counts.columns), samples, Model())
            plain = np.log2(counts.sum() / sizes).groupby(samples["condition"]).mean().diff()["B"]
            rows.append((plain, shift.log2fc, shift.lower <= log2fc <= shift.upper))
        plain, estimate, coverage = np.mean(rows, axis=0).round(3)
        yield {
            "depth": depth,
            "true": log2fc,
            "plain sums": plain,
            "estimate": estimate,
            "coverage": coverage,
        }


def costs() -> Iterator[dict[str, Any]]:
    for features in (20_000, 200_000):
        dataset = invent(0, (50, 50), features=features)
        started = time.process_time()
        flags(dataset)
        seconds = time.process_time() - started
        tracemalloc.start()
        flags(dataset)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield {
            "features": features,
            "CPU seconds": seconds,
            "peak over matrix": peak / dataset.counts.size / 8,
        }


if __name__ == "__main__":
    for rows in (real_studies(Path(sys.argv[1])), simulated_studies(), shifts(), costs()):
        print(pd.DataFrame(rows).to_string(index=False), end="\n\n", flush=True)
