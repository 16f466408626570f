"""The race: a few replicates for every method, and more for those still in contention."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import pandas as pd

from circdem.evaluation import MAIN_ALPHA
from circdem.evaluation.evidence import per_method, weigh
from circdem.evaluation.verdicts import Verdict
from circdem.selection.decision import Conclusion, Decision, decide, judge_finalists
from circdem.selection.screening import CHALLENGER_CHANCE, Contender, next_to_test, prospects, select

SIMULATORS = ("thinning", "negbin")


@dataclass(frozen=True)
class Round:
    """`replicates` are by simulator."""

    title: str
    replicates: Mapping[str, range]


def _round(title: str, first: int, last: int) -> Round:
    return Round(title, dict.fromkeys(SIMULATORS, range(first, last + 1)))


# Each with the number of methods that go on from it.
HEATS = ((_round("Round 1", 1, 1), 14), (_round("Round 2", 2, 3), 8), (_round("Round 3", 4, 7), 5))
FIRST_FRESH, FINAL_REPLICATES = 8, 10
FINAL = _round("Final", FIRST_FRESH, FIRST_FRESH + FINAL_REPLICATES - 1)
# An FDR is known as well as its number of calls allows, so a method that calls little gets more replicates.
CALLS_WANTED = 400
FEWEST_FRESH, MOST_FRESH = 25, 80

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
            furthest=by_method["round"].nunique(),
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
    return runs[runs["replicate"] >= FIRST_FRESH]


def heats_for(methods: int) -> list[tuple[Round, int]]:
    """A heat that would have a place for every method is not run."""
    return [(heat, places) for heat, places in HEATS if places < methods]


def full_test(fresh_replicates: Mapping[str, int]) -> Round:
    """What a finalist still needs, to have this many fresh replicates of each simulator."""
    first = FIRST_FRESH + FINAL_REPLICATES
    return Round("Full test", {name: range(first, FIRST_FRESH + n) for name, n in fresh_replicates.items()})


def _replicates_needed(finalist: Contender, runs: pd.DataFrame) -> dict[str, int]:
    """From the number of calls, and not from how many were false, so the test's length is no peek."""
    evidence = weigh(runs[runs["method"] == finalist.id])
    if not per_method(evidence)["finds_enough"].all():
        return dict.fromkeys(SIMULATORS, FEWEST_FRESH)
    calls = evidence["calls"].droplevel("method").fillna(0).clip(lower=1)
    return {
        name: min(max(math.ceil(CALLS_WANTED / calls[name]), FEWEST_FRESH), MOST_FRESH) for name in SIMULATORS
    }


def _longer_test(finalist: Contender, runs: pd.DataFrame) -> Round | None:
    """The rest of `MOST_FRESH` replicates, for a finalist that its full test left in doubt.

    A method whose FDR is just the nominal one often is, and would lose to one that finds half as much.
    """
    fresh = _fresh(runs)
    in_doubt = judge_finalists(fresh)["verdict"].groupby("method").first()[finalist.id] == Verdict.DOUBTFUL
    if not in_doubt or prospects([finalist], runs)["chance"].item() < CHALLENGER_CHANCE:
        return None
    last = fresh[fresh["method"] == finalist.id].groupby("simulator")["replicate"].max()
    rest = {name: range(last[name] + 1, FIRST_FRESH + MOST_FRESH) for name in SIMULATORS}
    return Round("Longer test", rest) if any(rest.values()) else None


def run_race(field: Sequence[Contender], score: Scorer) -> Race:
    """Depends on the scores alone, so that repeating it asks for the same runs."""
    tables: list[pd.DataFrame] = []

    def run(stage: Round, contenders: Sequence[Contender]) -> pd.DataFrame:
        table = score(stage, contenders)
        tables.append(table[table["alpha"] == MAIN_ALPHA].assign(round=stage.title))
        return pd.concat(tables, ignore_index=True)

    left, usual_seconds = list(field), median(contender.seconds for contender in field)
    for heat, places in heats_for(len(field)):
        runs = run(heat, left)
        if not (left := select(left, runs, places, usual_seconds)):
            all_fail = per_method(weigh(runs))["unreliable"].all()
            return Race(field, runs, Decision(Conclusion.ALL_FAIL if all_fail else Conclusion.NO_CONTROL))

    runs = run(FINAL, left)
    finishers: dict[str | None, Contender] = {}
    longer_tests: dict[str, Round] = {}
    decision = decide([], _fresh(runs))
    while finalist := next_to_test(left, runs, finishers.get(decision.advised), bool(finishers)):
        runs = run(longer_tests.get(finalist.id) or full_test(_replicates_needed(finalist, runs)), [finalist])
        if longer := _longer_test(finalist, runs):
            longer_tests[finalist.id] = longer
        else:
            left.remove(finalist)
        finishers[finalist.id] = finalist
        decision = decide(list(finishers.values()), _fresh(runs))
    return Race(field, runs, decision)
