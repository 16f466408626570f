"""The race: a few replicates for every method, and more for those still in contention."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from circdem.advice.decision import Conclusion, Decision, decide, judge_finalists
from circdem.advice.evidence import per_method, weigh
from circdem.advice.selection import Contender, prospects, select
from circdem.evaluation import MAIN_ALPHA


@dataclass(frozen=True)
class Round:
    """Each of `replicates` is drawn once per simulator. At most `places` methods go on."""

    title: str
    replicates: range
    places: int


HEATS = (
    Round("Round 1", range(1, 2), places=14),
    Round("Round 2", range(2, 4), places=8),
    Round("Round 3", range(4, 8), places=5),
)
FINAL_START = Round("Final, first part", range(8, 18), places=3)
FINAL_END = Round("Final, second part", range(18, 48), places=1)
ROUNDS = (*HEATS, FINAL_START, FINAL_END)

Scorer = Callable[[Round, Sequence[Contender]], pd.DataFrame]
"""Gives the ``runs`` table of these methods on the round's replicates."""


@dataclass(frozen=True, eq=False)
class Race:
    """`runs` holds every run at the main level, with the title of its ``round``."""

    field: Sequence[Contender]
    runs: pd.DataFrame
    decision: Decision

    @cached_property
    def fresh(self) -> pd.DataFrame:
        return _fresh(self.runs)

    @cached_property
    def finalists(self) -> pd.DataFrame:
        """A row per finalist and simulator, in the order of `standings`; empty if none reached the final."""
        if self.fresh.empty:
            return pd.DataFrame(columns=["method", "simulator"])
        judged = judge_finalists(self.fresh)
        return judged.loc[[name for name in self.standings["method"] if name in judged.index]].reset_index()

    @cached_property
    def standings(self) -> pd.DataFrame:
        """A row per method over all its replicates: the advised one, then those that got furthest."""
        table, evidence = prospects(self.field, self.runs), weigh(self.runs)
        by_method = self.runs.groupby("method")
        table = table.assign(
            advised=table.index == self.decision.advised,
            furthest=by_method["replicate"].max(),
            last_round=by_method["round"].last(),
            matrices=by_method.size(),
            failed=evidence["failed"].groupby("method").sum(),
        )
        scores = {
            f"{metric}_{simulator}": rows[metric].droplevel("simulator")
            for metric in ("fdr", "recall")
            for simulator, rows in evidence.groupby("simulator", sort=False)
        }
        table = table.assign(**scores).sort_values(["advised", "furthest"], ascending=False, kind="stable")
        return table[["last_round", "matrices", "failed", *scores]].rename_axis("method").reset_index()


def _fresh(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[runs["replicate"] >= FINAL_START.replicates.start]


def heats_for(methods: int) -> list[Round]:
    """A heat that would have a place for every method is not run."""
    return [heat for heat in HEATS if heat.places < methods]


def run_race(field: Sequence[Contender], score: Scorer) -> Race:
    """Depends on the scores alone, so that repeating it asks for the same runs."""
    tables: list[pd.DataFrame] = []

    def run(stage: Round, contenders: Sequence[Contender]) -> pd.DataFrame:
        table = score(stage, contenders)
        tables.append(table[table["alpha"] == MAIN_ALPHA].assign(round=stage.title))
        return pd.concat(tables, ignore_index=True)

    left = list(field)
    for heat in heats_for(len(field)):
        runs = run(heat, left)
        if not (left := select(left, runs, heat.places)):
            all_fail = per_method(weigh(runs))["unreliable"].all()
            return Race(field, runs, Decision(Conclusion.ALL_FAIL if all_fail else Conclusion.NO_CONTROL))

    runs = run(FINAL_START, left)
    finishers: list[Contender] = []
    decision = decide(finishers, _fresh(runs))
    # Finalists that were set aside get their turn if none of the favourites is adequate.
    while left and not decision.advised:
        if not (favourites := select(left, runs, FINAL_START.places, fill=False)):
            break
        runs = run(FINAL_END, favourites)
        finishers += favourites
        left = [contender for contender in left if contender not in favourites]
        decision = decide(finishers, _fresh(runs))
    return Race(field, runs, decision)
