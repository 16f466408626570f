"""The race: a few simulations for every method, and more for those that may still win."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import pandas as pd

from circdem.evaluation import MAIN_ALPHA
from circdem.evaluation.evidence import summarise_runs
from circdem.evaluation.verdicts import Verdict
from circdem.selection.decision import Conclusion, Decision, decide, judge_finalists
from circdem.selection.screening import next_to_test, rank_candidates, screen
from circdem.selection.settings import Candidate, RaceSettings


@dataclass(frozen=True)
class Round:
    """`simulations` has the numbers of the round's simulations, by scenario."""

    title: str
    simulations: Mapping[str, range]


Scorer = Callable[[Round, Sequence[Candidate]], pd.DataFrame]
"""Returns the ``runs`` table of these methods on the round's simulations."""


@dataclass(frozen=True, eq=False)
class Race:
    """`runs` holds every run at the main level, with the title of its ``round``."""

    candidates: Sequence[Candidate]
    settings: RaceSettings
    runs: pd.DataFrame
    decision: Decision

    @cached_property
    def validation_runs(self) -> pd.DataFrame:
        return _validation(self.runs, self.settings)

    @cached_property
    def finalists(self) -> pd.DataFrame:
        """A row per finalist and scenario, in the order of `standings`; empty if none reached the final."""
        if self.validation_runs.empty:
            return pd.DataFrame(columns=["method", "simulator"])
        judged = judge_finalists(self.validation_runs, self.settings)
        return judged.loc[[name for name in self.standings["method"] if name in judged.index]].reset_index()

    @cached_property
    def standings(self) -> pd.DataFrame:
        """A row per method over all its simulations: the advised one, then those that got furthest."""
        table = rank_candidates(self.candidates, self.runs, self.settings)
        evidence, by_method = summarise_runs(self.runs), self.runs.groupby("method")
        table = table.assign(
            advised=table.index == self.decision.advised,
            furthest=by_method["round"].nunique(),
            last_round=by_method["round"].last(),
            matrices=by_method.size(),
            failed=evidence["failed"].groupby("method").sum(),
        )
        scores = {
            f"{metric}_{scenario}": rows[metric].droplevel("simulator")
            for metric in ("fdr", "recall")
            for scenario, rows in evidence.groupby("simulator", sort=False)
        }
        table = table.assign(**scores).sort_values(["advised", "furthest"], ascending=False, kind="stable")
        return table[["last_round", "matrices", "failed", *scores]].reset_index()


def _validation(runs: pd.DataFrame, settings: RaceSettings) -> pd.DataFrame:
    return runs[runs["replicate"] >= settings.first_validation]


def screening_rounds(n_methods: int, settings: RaceSettings) -> list[tuple[Round, int]]:
    """Return each round with the number of methods that it keeps. One that would keep all is left out."""
    rounds, first = [], 1
    for number, (simulations, n_kept) in enumerate(settings.screening, start=1):
        scenarios = settings.scenarios[: settings.n_first_scenarios if number == 1 else None]
        numbers = dict.fromkeys(scenarios, range(first, first := first + simulations))
        rounds += [(Round(f"Round {number}", numbers), n_kept)] if n_kept < n_methods else []
    return rounds


def validation_round(title: str, done: int, wanted: int, settings: RaceSettings) -> Round:
    first = settings.first_validation
    return Round(title, dict.fromkeys(settings.scenarios, range(first + done, first + wanted)))


def _next_test(finalist: Candidate, runs: pd.DataFrame, settings: RaceSettings) -> Round | None:
    """Return the finalist's full test, or then a longer one if it is doubtful but may yet hold.

    A full test has ``calls_wanted / mean calls`` validation runs per scenario, within the settings' limits,
    and the fewest for a method that finds too little. The estimated FDR is not used for that, because
    stopping when it looks good would bias it.
    """
    own, ranked = runs[runs["method"] == finalist.id], rank_candidates([finalist], runs, settings).iloc[0]
    done = _validation(own, settings).groupby("simulator").size()
    if done.max() == settings.n_final:
        calls = own.groupby("simulator")["calls"].mean().fillna(0).clip(lower=1)
        needed = (settings.calls_wanted / calls).map(math.ceil) * ranked["finds_enough"]
        title, wanted = "Full test", needed.clip(settings.min_validation, settings.max_validation)
    else:
        verdict = judge_finalists(_validation(runs, settings), settings).loc[finalist.id]["verdict"].iloc[0]
        if verdict != Verdict.DOUBTFUL or ranked["prob_fdr_controlled"] < settings.challenger_probability:
            return None
        title, wanted = "Longer test", pd.Series(settings.max_validation, done.index)
    first = settings.first_validation
    numbers = {name: range(first + done[name], first + wanted[name]) for name in settings.scenarios}
    return Round(title, numbers) if any(numbers.values()) else None


def run_race(candidates: Sequence[Candidate], score: Scorer, settings: RaceSettings) -> Race:
    """Return the finished race. It depends on the scores alone, so a repeat asks for the same runs."""
    tables: list[pd.DataFrame] = []

    def run(stage: Round, entrants: Sequence[Candidate]) -> pd.DataFrame:
        table = score(stage, entrants)
        tables.append(table[table["alpha"] == MAIN_ALPHA].assign(round=stage.title))
        return pd.concat(tables, ignore_index=True)

    left, usual_seconds = list(candidates), median(candidate.seconds for candidate in candidates)
    for stage, n_kept in screening_rounds(len(candidates), settings):
        runs = run(stage, left)
        if not (left := screen(left, runs, n_kept, usual_seconds, settings)):
            all_fail = rank_candidates(candidates, runs, settings)["fails_often"].all()
            conclusion = Conclusion.ALL_FAIL if all_fail else Conclusion.NO_CONTROL
            return Race(candidates, settings, runs, Decision(conclusion))

    runs = run(validation_round("Final", 0, settings.n_final, settings), left)
    tested: dict[str | None, Candidate] = {}
    while True:
        decision = decide(list(tested.values()), _validation(runs, settings), settings)
        waiting = {one: test for one in left if (test := _next_test(one, runs, settings))}
        finalist = next_to_test(list(waiting), runs, tested.get(decision.advised), bool(tested), settings)
        if finalist is None:
            return Race(candidates, settings, runs, decision)
        runs = run(waiting[finalist], [finalist])
        tested[finalist.id] = finalist
