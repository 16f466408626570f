"""Which methods are best or level with the best: python benchmarks/shortlist.py FOLDER [STUDY ...]

Every method of the default set races on each study of real_studies.py, and then the shortlist does. It reads
../shared/data, needs Docker, and resumes from FOLDER.
"""

import sys
from pathlib import Path

import pandas as pd
from real_studies import STUDIES

from circdem.selection.race import Race


def with_level_methods_tested(name: str, folder: Path) -> tuple[Race, Race]:
    """Return the race of all methods, and that race after each that looks level has run to a verdict.

    A race spares a method that cannot be much better than the best, but a tie matters for the shortlist.
    """
    race = extended = STUDIES[name].race(["default"], folder)
    tested, settings = set(), race.settings
    while advised := extended.decision.advised:
        methods, pooled_fdr = extended.methods, extended.runs.groupby("method")["fdp"].mean()
        is_level = methods["recall"] >= (1 - settings.recall_tolerance) * methods.at[advised, "recall"]
        waiting = set(methods.index[is_level & ~methods["settled"]]) - tested
        if not (
            waiting := sorted(one for one in waiting if pooled_fdr[one] <= settings.rule.highest_estimate)
        ):
            break
        tested.add(waiting[0])
        runs = pd.concat([extended.runs, STUDIES[name].race(waiting[:1], folder).runs])
        runs = runs.drop_duplicates(["method", "simulator", "replicate"], ignore_index=True)
        extended = Race(race.candidates, settings, runs)
    return race, extended


def main(folder: Path, names: list[str]) -> None:
    for name in names or STUDIES:
        race, extended = with_level_methods_tested(name, folder / name)
        short = STUDIES[name].race(["shortlist"], folder / name)
        table = extended.standings.set_index("method")[["verdict", "matrices"]].assign(
            fdr=extended.runs.groupby("method")["fdp"].mean(), recall=extended.methods["recall"]
        )
        decision = extended.decision
        print(f"\n== {name}: {len(table)} methods")
        print(table.sort_values("recall", ascending=False).to_string(float_format="{:.3f}".format))
        print(f"Best or level: {', '.join(filter(None, [decision.advised, *decision.tied])) or 'none'}")
        for label, one in (("all", race), ("the shortlist", short)):
            choice, seconds = one.decision.advised, one.runs["cpu_seconds"].sum()
            print(f"Race of {label}: {choice}, in {len(one.runs)} runs and {seconds:.0f} CPU s", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
