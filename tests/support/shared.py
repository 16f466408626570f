"""Other people's data and the reference outputs, which are kept beside the checkout and not in it."""

import os
from pathlib import Path

import pandas as pd
import pytest

from circdem.core.study import Study

REPOSITORY = Path(__file__).resolve().parents[2]
SHARED = REPOSITORY.parent / "shared"


def shared_path(*parts):
    path = SHARED.joinpath(*parts)
    if not path.exists():
        reason = f"needs ../shared/{'/'.join(parts)}"
        if os.environ.get("CI") == "true":
            pytest.fail(reason)
        pytest.skip(reason)
    return path


def read_plain_study(counts_path, samples_path):
    """Read clean files with pandas alone; the first group in the sheet is the reference."""
    samples = pd.read_csv(samples_path, index_col="sample_id")
    counts = pd.read_csv(counts_path, index_col=0, keep_default_na=False).rename_axis("feature_id")
    names = tuple(samples["condition"].unique())
    samples["condition"] = samples["condition"].map(dict(zip(names, "AB", strict=True)))
    return Study(counts[samples.index], samples.rename(columns={"mapped_reads": "library_size"}), names)


def shared_study(name):
    return read_plain_study(
        shared_path("data", name, "counts.csv.gz"), shared_path("data", name, "samples.csv")
    )


def reference_study(name):
    folder = shared_path("reference", "pipelines", name)
    return read_plain_study(folder / "counts.csv", folder / "samples.csv")
