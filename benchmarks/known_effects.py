"""thinning and negbin against figures measured apart from circdem: python benchmarks/known_effects.py FOLDER

The expected figures were made with prototypes of the two simulators and the original R packages, on 8
simulations of 5 against 5 at level 0.05. It reads the three studies from ../shared/data, and resumes.
"""

import math
import sys
from pathlib import Path

import pandas as pd

from circdem.commands.benchmark_plan import plan_benchmark
from circdem.commands.configuration import parse_configuration
from circdem.commands.session import Session
from circdem.evaluation import MAIN_ALPHA, summarise
from circdem.execution.settings import RunOptions
from circdem.store.output_folder import OutputFolder

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
METHODS = ["deseq2-wat", "edger-dt", "edger-qft", "voom-dt", "samseq", "circmeta-lc"]
EXPECTED = {
    ("ms_leukocyte", "thinning"): ([0.03, 0.11, 0.07, 0.22, 0.03, 0.62], [79, 127, 117, 111, 73, 422]),
    ("ms_leukocyte", "negbin"): ([0.04, 0.18, 0.14, 0.19, 0.05, 0.68], [156, 198, 200, 193, 152, 546]),
    ("ipf_lung", "thinning"): ([0.00, 0.09, 0.05, 0.12, 0.06, 0.19], [11, 22, 15, 51, 21, 22]),
    ("ipf_lung", "negbin"): ([0.00, 0.05, 0.00, 0.11, 0.04, 0.34], [29, 67, 49, 97, 55, 183]),
    ("skin_ulcer", "thinning"): ([0.02, 0.02, 0.02, 0.10, 0.06, 0.58], [6, 10, 8, 35, 26, 179]),
    ("skin_ulcer", "negbin"): ([0.00, 0.01, 0.00, 0.09, 0.07, 0.42], [22, 67, 39, 93, 47, 311]),
}
"""Per method: the FDR, and the recall in thousandths."""
# The expected FDRs come with no errors of their own, only with the remark that these are 0.01 to 0.03.
TYPICAL_FDR_ERROR = 0.02


def measure(folder: Path) -> pd.DataFrame:
    sources = [
        {"name": name, "counts": DATA / name / "counts.csv.gz", "samples": DATA / name / "samples.csv"}
        for name in dict.fromkeys(source for source, _ in EXPECTED)
    ]
    design = {
        "samples_per_group": 5,
        "kinds": "signal",
        "replicates": 8,
        "simulation": {"max_dispersion": 10},
    }
    plan = plan_benchmark(
        parse_configuration({"sources": sources, "methods": METHODS} | design, Path(__file__))
    )
    session = Session(OutputFolder(folder.resolve(), "benchmark"), [], plan.planner, RunOptions())
    summary = summarise(session.score("Known effects", plan.trials)["runs"])
    return summary[summary["alpha"] == MAIN_ALPHA]


def main(folder: Path) -> None:
    rows = []
    for found in measure(folder).to_dict("records"):
        place = {name: found[name] for name in ("source", "simulator", "method")}
        fdr, recall = (
            column[METHODS.index(found["method"])] for column in EXPECTED[found["source"], found["simulator"]]
        )
        # The expected recall rests on as many simulations as ours, so it is given our error.
        for metric, expected, its_error in (
            ("fdr", fdr, TYPICAL_FDR_ERROR),
            ("tpr", recall / 1000, found["tpr_se"]),
        ):
            gap = (found[metric] - expected) / math.hypot(found[f"{metric}_se"], its_error)
            rows.append(
                place | {"metric": metric, "ours": found[metric], "expected": expected, "errors": gap}
            )
    table = pd.DataFrame(rows)
    print(table.round(3).to_string(index=False))
    for limit in (2, 3):
        print(
            f"{(table['errors'].abs() <= limit).sum()} of {len(table)} agree within {limit} standard errors"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
