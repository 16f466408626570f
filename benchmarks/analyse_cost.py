"""``analyse`` on skin_ulcer against a plain R script: python benchmarks/analyse_cost.py

The script, plain_edger.R, runs in the image of edger4-qlf, since it needs edgeR 4. It reads ../shared/data,
and needs Docker's command line.
"""

import shutil
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from measuring import Usage, measure, measure_circdem
from real_studies import STUDIES

from circdem.methods.catalogue import load_catalogue
from circdem.methods.recipes import recipe_of
from containers import find_launcher, shared_temporary_folder

REPEATS = 7
COMMANDS = {"edger4-qlf": ("--method", "edger4-qlf", "--no-null-check"), "default": ()}


def plain_script(inputs: Path, outdir: Path, image: str) -> Usage:
    """R's own time, without that of starting the container, is the last line of the log."""
    outdir.mkdir()
    mounts = "-v", f"{inputs}:/in:ro", "-v", f"{outdir}:/out"
    timed = "TIMEFORMAT=%R; time Rscript /in/plain_edger.R"
    return measure(
        "docker", "run", "--rm", "--network=none", *mounts, "--entrypoint=bash", image, "-c", timed
    )


def main(folder: Path) -> None:
    catalogue = load_catalogue()
    recipe = recipe_of(catalogue.tool_of(catalogue["edger4-qlf"]))
    find_launcher("docker").provide(recipe)
    counts, samples = STUDIES["skin_ulcer"].write(folder / "in")
    shutil.copy(Path(__file__).with_name("plain_edger.R"), folder / "in")
    seconds: dict[str, list[float]] = {name: [] for name in ("script", "R alone", *COMMANDS)}
    for repeat in range(REPEATS):
        usage = plain_script(folder / "in", folder / f"script-{repeat}", recipe.reference)
        seconds["script"].append(usage.elapsed_seconds)
        seconds["R alone"].append(float(usage.log[-1][1]))
        for name, options in COMMANDS.items():
            files = "--counts", counts, "--samples", samples, "--outdir", folder / f"{name}-{repeat}"
            seconds[name].append(measure_circdem("analyse", *files, *options).elapsed_seconds)
    theirs = pd.read_csv(folder / "script-0" / "results.csv", index_col=0)["PValue"]
    ours = pd.read_csv(folder / "edger4-qlf-0" / "edger4-qlf.csv", index_col=0)["pvalue"]
    print(f"Largest relative difference in p: {np.abs(ours / theirs - 1).max(skipna=False):.1e}")
    medians = {name: median(times) for name, times in seconds.items()}
    for name, taken in medians.items():
        ratios = (f"{taken / medians[base]:.1f} times {base}" for base in ("script", "R alone"))
        print(f"{name}: {taken:.2f} s, {', '.join(ratios)}")


if __name__ == "__main__":
    with shared_temporary_folder() as temporary:
        main(temporary)
