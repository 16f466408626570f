"""All tests of circular against linear reads, on two real studies: python benchmarks/ratio.py FOLDER

It reads ../shared/data, needs a container engine, and resumes from FOLDER.
"""

import argparse
from pathlib import Path

import pandas as pd
import yaml
from experiments import DATA

import circdem
from circdem.evaluation import MAIN_ALPHA

GROUPS = {"covid_blood": ["non_critical", "critical"], "ms_host": ["control", "RRMS"]}
FEATURES = 800


def write_source(name: str, folder: Path) -> dict[str, object]:
    """Write a fixed draw of the features seen in a third of the samples, and return the source's keys."""
    counts, linear = (
        pd.read_csv(DATA / name / f"{stem}.csv.gz", index_col=0) for stem in ("counts", "linear")
    )
    rows = counts[(counts > 0).mean(axis=1) >= 1 / 3].sample(FEATURES, random_state=1).index
    files = {"counts": f"{name}-circular.csv", "linear": f"{name}-host.csv"}
    counts.loc[rows].to_csv(folder / files["counts"])
    linear.loc[rows].astype("Int64").to_csv(folder / files["linear"])
    sheet = str(DATA / name / "samples.csv")
    return {"name": name, **files, "samples": sheet, "compare": GROUPS[name], "measure": "ratio"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--methods", default="all")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    (folder := arguments.folder).mkdir(parents=True, exist_ok=True)
    grid = {"simulators": "thinning", "samples_per_group": 5, "kinds": "signal", "replicates": 30}
    settings = {
        "sources": [write_source(name, folder) for name in GROUPS],
        "methods": arguments.methods.split(","),
    }
    (folder / "ratio.yaml").write_text(yaml.safe_dump(settings | grid))
    summary = circdem.benchmark(folder / "ratio.yaml", folder / "out", workers=arguments.workers)
    shown = ["source", "method", "failed", "calls", "fdr", "fdr_se", "tpr", "tpr_se", "cpu_seconds"]
    print(
        summary.loc[summary["alpha"] == MAIN_ALPHA, shown].to_string(
            index=False, float_format="{:.3f}".format
        )
    )


if __name__ == "__main__":
    main()
