"""Which methods are best or level with the best: python benchmarks/shortlist.py FOLDER [STUDY ...]

Every method of the default set races on each study of real_studies.py, and then the shortlist does. It reads
../shared/data, needs Docker, and resumes from FOLDER.
"""

import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
from real_studies import STUDIES

from circdem.evaluation import MAIN_ALPHA
from circdem.selection.race import Race


def with_level_methods_tested(race: Race, name: str, folder: Path) -> Race:
    """Return the race after more rounds for each method, as long as it looks level and within its FDR.

    A race spares a method that cannot be much better than the best, but a tie matters for the shortlist.
    """
    (plan, session), settings = STUDIES[name].plan(["default"], folder), race.settings
    with session.many_rounds():
        while advised := race.decision.advised:
            methods, pooled_fdr = race.methods, race.runs.groupby("method")["fdp"].mean()
            is_level = methods["recall"] >= (1 - settings.recall_tolerance) * methods.at[advised, "recall"]
            waiting = methods[is_level & ~methods["settled"] & (pooled_fdr <= settings.rule.highest_estimate)]
            if waiting.empty:
                break
            stage = race.next_round(waiting.index[0], "Level")
            runs = session.score(stage.title, plan.trials(stage.methods, stage.simulations))["runs"]
            runs = runs[runs["alpha"] == MAIN_ALPHA].assign(round=stage.title)
            race = replace(race, runs=pd.concat([race.runs, runs], ignore_index=True))
    return race


def main(folder: Path, names: list[str]) -> None:
    for name in names or STUDIES:
        race = STUDIES[name].race(["default"], folder / name)
        extended = with_level_methods_tested(race, name, folder / name)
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
