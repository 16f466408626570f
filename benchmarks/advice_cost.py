"""Default ``advise`` against that of release 0.1.0: python benchmarks/advice_cost.py FOLDER [STUDY ...]

For three studies it times both, and then scores the choice on fresh simulations beside that of a race of all
methods. Those races are shared with shortlist.py if it had the same FOLDER. It reads ../shared/data, and
needs Docker and the repository's history.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from measuring import measure_circdem, promised_over_true_time
from real_studies import STUDIES

from circdem.evaluation import MAIN_ALPHA

RELEASE = "7f02bfe"
TIMED = ("skin_ulcer", "ms_5v5", "wound_course")
# No race draws these.
FRESH = range(1001, 1061)


def export_release(folder: Path) -> Path:
    """Return the release's source, with its images and today's built."""
    folder.mkdir(parents=True, exist_ok=True)
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=Path(__file__).parents[1])
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    for source, methods in ((folder, "default"), (None, "shortlist")):
        build = [sys.executable, "-m", "circdem", "images", "build", methods]
        subprocess.run(build, cwd=source, check=True, stdout=subprocess.DEVNULL)
    return folder


def time_both(name: str, folder: Path, release: Path) -> str | None:
    """Print what each costs, and return today's choice.

    Today's code is timed before and after the release, since a machine's speed may drift within minutes.
    """
    counts, samples = STUDIES[name].write(folder)
    inputs = "--counts", counts, "--samples", samples, *["--paired"] * ("subject" in STUDIES[name].columns)
    usages, choices = {}, {}
    for label, source in (("today", None), ("0.1.0", release), ("today, again", None)):
        shutil.rmtree(outdir := folder / label, ignore_errors=True)
        usage = usages[label] = measure_circdem("advise", *inputs, "--outdir", outdir, folder=source)
        choices[label] = json.loads((outdir / "advice.json").read_text())["method"]
        print(
            f"{name}, {label}: {choices[label]}, {usage.cpu_seconds:.0f} CPU s in "
            f"{usage.elapsed_seconds:.0f} s, cores {usage.busy_share:.0%} busy, {usage.memory_mb:.0f} MB"
        )
    ratios = [usages[label].cpu_seconds / usages["0.1.0"].cpu_seconds for label in ("today", "today, again")]
    print(f"  CPU time: {np.mean(ratios):.3f} of the release's, the mean of {np.round(ratios, 3)}")
    print(f"  Time left, as said over as true: {np.round(promised_over_true_time(usages['today']), 1)}")
    return choices["today"]


def score_afresh(name: str, folder: Path, choice: str | None) -> None:
    of_all = STUDIES[name].race(["default"], folder).decision.advised
    print(f"{name}: the shortlist's choice is {choice}, and that of all methods {of_all}")
    if not (ids := list(dict.fromkeys(filter(None, [choice, of_all])))):
        return
    plan, session = STUDIES[name].plan(ids, folder)
    runs = session.score("Fresh simulations", plan.trials(ids, dict.fromkeys(plan.scenarios, FRESH)))["runs"]
    runs = runs[runs["alpha"] == MAIN_ALPHA]
    scores = runs.groupby(["method", "simulator"], sort=False)[["fdp", "tpr"]].agg(["mean", "sem"])
    print(scores.to_string(float_format="{:.3f}".format))
    if choice and of_all:
        recall = runs.groupby("method")["tpr"].mean()
        print(f"  Recall: {recall[choice] / recall[of_all]:.0%} of that of {of_all}")


def main(folder: Path, names: list[str]) -> None:
    release = export_release(folder / "release")
    choices = {name: time_both(name, folder / name, release) for name in names or TIMED}
    for name, choice in choices.items():
        score_afresh(name, folder / name, choice)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
