"""Judging the finalists on validation runs, which played no part in choosing them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import pandas as pd

from circdem.evaluation.evidence import recall_per_run, summarise_runs
from circdem.evaluation.verdicts import HOLDING, Verdict, not_clearly_behind, overall_verdict, verdict
from circdem.selection.settings import Candidate, RaceSettings


class Conclusion(StrEnum):
    ADVISED = "advised"
    NO_POWER = "no_power"
    NO_CONTROL = "no_fdr_control"
    ALL_FAIL = "methods_fail"


@dataclass(frozen=True)
class Decision:
    """`method` is the advice or, without power, the method that came closest.

    `tied` are the other adequate methods that are level with `leader`, the one with the highest recall.
    """

    conclusion: Conclusion
    method: str | None = None
    leader: str | None = None
    tied: tuple[str, ...] = ()

    @property
    def advised(self) -> str | None:
        return self.method if self.conclusion == Conclusion.ADVISED else None


def paired_recalls(runs: pd.DataFrame, methods: Sequence[str]) -> pd.DataFrame:
    """Return recall, averaged over scenarios: a column per method, a row per simulation that all ran on."""
    own = runs.assign(recall=recall_per_run(runs).fillna(0))[runs["method"].isin(methods)]
    wide = own.pivot(index="replicate", columns=["method", "simulator"], values="recall").dropna()
    return wide.T.groupby("method").mean().T[list(methods)]


def level_with(recalls: pd.DataFrame, leader: str, tolerance: float) -> set[str]:
    """Return the methods of `paired_recalls` that are not both clearly and by over `tolerance` behind."""
    means = recalls.mean()
    return {*means.index[means >= (1 - tolerance) * means[leader]], *not_clearly_behind(recalls, leader)}


def judge_finalists(validation_runs: pd.DataFrame, settings: RaceSettings) -> pd.DataFrame:
    """Return each finalist's evidence per scenario, with ``scenario_verdict`` and its overall ``verdict``.

    The race's risk is divided among the finalists, and is never more than a benchmark's. A method must pass
    in every scenario, so their number needs no such allowance.
    """
    risk = min(settings.rule.risk, settings.risk / validation_runs["method"].nunique())
    rule = replace(settings.rule, risk=risk)
    table = verdict(summarise_runs(validation_runs), rule)
    overall = table["verdict"].groupby("method").transform(lambda verdicts: str(overall_verdict(verdicts)))
    return table.assign(scenario_verdict=table["verdict"], verdict=overall)


def decide(tested: Sequence[Candidate], validation_runs: pd.DataFrame, settings: RaceSettings) -> Decision:
    """Choose among the finalists that had a full test. `validation_runs` are those of all finalists."""
    judged = judge_finalists(validation_runs, settings).groupby("method")
    verdicts, recall = judged["verdict"].first(), judged["recall"].mean().fillna(0)

    def preference(candidate: Candidate) -> tuple[int, bool, float, float]:
        firm = verdicts[candidate.id] == Verdict.HOLDS
        return candidate.tie_rank, not firm, -recall[candidate.id], candidate.seconds

    adequate = [candidate for candidate in tested if verdicts[candidate.id] in HOLDING]
    if not adequate:
        if silent := [one for one in tested if verdicts[one.id] == Verdict.FINDS_TOO_LITTLE]:
            return Decision(Conclusion.NO_POWER, min(silent, key=preference).id)
        return Decision(Conclusion.ALL_FAIL if (verdicts == Verdict.FAILS).all() else Conclusion.NO_CONTROL)

    recalls = paired_recalls(validation_runs, [candidate.id for candidate in adequate])
    leader = str(recalls.mean().idxmax())
    level = level_with(recalls, leader, settings.recall_tolerance)
    first, *others = sorted((candidate for candidate in adequate if candidate.id in level), key=preference)
    return Decision(Conclusion.ADVISED, first.id, leader, tuple(candidate.id for candidate in others))
