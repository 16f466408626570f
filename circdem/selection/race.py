"""The race: one look at every method, then more simulations for whichever may add most recall."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from circdem.evaluation import MAIN_ALPHA
from circdem.selection.decision import Decision, decide, judge_methods
from circdem.selection.prospects import expected_excess, prob_fdr_below
from circdem.selection.settings import Candidate, RaceSettings
from circdem.selection.stopping import judge_scenarios, simulations_to_settle

Simulations = Mapping[str, range]
"""The numbers of some simulations, by scenario."""

FIRST_LOOK = "First look"
LEFT_EARLY = "left early"


@dataclass(frozen=True)
class Round:
    """Some methods' next `simulations`. `ahead` are those that are likely to follow until a verdict."""

    title: str
    methods: Sequence[str]
    simulations: Simulations
    ahead: Simulations = field(default_factory=dict)


Scorer = Callable[[Round], pd.DataFrame]
"""Returns the ``runs`` table of a round."""


@dataclass(frozen=True, eq=False)
class Race:
    """A race so far, of the `candidates` that have entered.

    `runs` holds every run at the main level, with the title of its ``round``.
    """

    candidates: Sequence[Candidate]
    settings: RaceSettings
    runs: pd.DataFrame

    @cached_property
    def judged(self) -> pd.DataFrame:
        return judge_scenarios(self.runs, self.settings)

    @cached_property
    def methods(self) -> pd.DataFrame:
        return judge_methods(self.candidates, self.runs, self.judged)

    @cached_property
    def decision(self) -> Decision:
        return decide(self.methods, self.settings.recall_tolerance)

    @cached_property
    def standings(self) -> pd.DataFrame:
        """A row per method: the advised one, then those with most simulations."""
        methods, judged, described = self.methods, self.judged, self.methods.index == self.decision.method
        scores = {
            f"{metric}_{scenario}": rows[metric].droplevel("simulator")
            for metric in ("fdr", "recall")
            for scenario, rows in judged.groupby("simulator", sort=False)
        }
        table = methods.assign(
            described=described,
            verdict=methods["verdict"].where(methods["settled"] | described, LEFT_EARLY),
            last_round=self.runs.groupby("method")["round"].last(),
            matrices=judged["simulations"].groupby("method").sum(),
            failed=judged["failed"].groupby("method").sum(),
            **scores,
        ).sort_values(["described", "matrices", "recall"], ascending=False, kind="stable")
        return table[["verdict", "last_round", "matrices", "failed", *scores]].reset_index()

    @cached_property
    def finalists(self) -> pd.DataFrame:
        """A row per scenario for the described method and each that got past the first look."""
        standings = self.standings.set_index("method")
        names = standings.index[
            (standings["last_round"] != FIRST_LOOK) | (standings.index == self.decision.method)
        ]
        rows = self.judged.loc[list(names)].drop(columns=["simulations", "settled"]).reset_index()
        return rows.assign(scenario_verdict=rows["verdict"], verdict=rows["method"].map(standings["verdict"]))

    def next_to_test(self) -> str | None:
        """Return the unsettled method with the highest expected gain per second, if any gain is worth it.

        The gain is ``P(its FDR holds) * E[max(its recall - best, 0)]``, and must exceed the tolerance times
        ``best``. That is the advised method's recall, or without one the recall of the fewest true calls
        that count. A method that would lose a tie has its recall lowered by the tolerance.
        """
        table, rule, tolerance = self.methods, self.settings.rule, self.settings.recall_tolerance
        recall = table["recall"] * (1 - tolerance * (table["tie_rank"] > 0))
        if advised := self.decision.advised:
            best = recall[advised]
        else:
            best = rule.min_true_calls / max(self.runs["changed"].mean(), 1)
        gain = prob_fdr_below(self.judged, rule.highest_estimate) * expected_excess(
            recall, table["recall_se"], best
        )
        worth = (gain / table["seconds"].clip(lower=1e-3))[~table["settled"] & (gain > tolerance * best)]
        return None if worth.empty else str(worth.idxmax())

    def next_round(self, method: str, title: str) -> Round:
        """Return the simulations that should settle the method, within 1.25 and 2 times those so far."""
        unsettled = self.judged.loc[[method]].query("not settled").droplevel("method")
        done, needed = unsettled["simulations"], simulations_to_settle(unsettled, self.settings)
        wanted = needed.clip(np.ceil(1.25 * done), 2 * done).clip(upper=self.settings.max_simulations)
        return Round(title, [method], _between(done, wanted), _between(wanted, needed))


def _between(done: pd.Series, wanted: pd.Series) -> Simulations:
    return {name: range(int(done[name]) + 1, int(wanted[name]) + 1) for name in done.index}


def run_race(candidates: Sequence[Candidate], score: Scorer, settings: RaceSettings) -> Race:
    """Return the finished race. It depends on the scores alone, so a repeat asks for the same runs."""
    tables: list[pd.DataFrame] = []
    entered: list[Candidate] = []

    def run(stage: Round) -> Race:
        table = score(stage)
        tables.append(table[table["alpha"] == MAIN_ALPHA].assign(round=stage.title))
        return Race(tuple(entered), settings, pd.concat(tables, ignore_index=True))

    entering = [one for one in candidates if not one.reserve_for]
    while entering:
        entered += entering
        first = dict.fromkeys(settings.scenarios, range(1, 2))
        race = run(Round(FIRST_LOOK, [one.id for one in entering], first))
        while method := race.next_to_test():
            race = run(race.next_round(method, f"Round {len(tables) + 1}"))
        waiting = (one for one in candidates if one not in entered)
        entering = [one for one in waiting if one.reserve_for != race.decision.advised]
    return race
