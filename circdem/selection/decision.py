"""Where each method stands, and the advice that follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import pandas as pd

from circdem.evaluation.verdicts import HOLDING, Verdict, overall_verdict
from circdem.selection.prospects import mean_recall
from circdem.selection.settings import Candidate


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


def judge_methods(candidates: Sequence[Candidate], runs: pd.DataFrame, judged: pd.DataFrame) -> pd.DataFrame:
    """Return a row per candidate: its `mean_recall`, overall ``verdict`` and if that is ``settled``.

    `judged` is the table of `judge_scenarios`. One scenario that is settled against a method settles it.
    """
    table = pd.DataFrame(
        [(one.tie_rank, one.seconds) for one in candidates],
        pd.Index([one.id for one in candidates], name="method"),
        ["tie_rank", "seconds"],
    )
    is_lost = judged["settled"] & ~judged["verdict"].isin([*HOLDING, Verdict.FINDS_TOO_LITTLE])
    return table.join(mean_recall(runs)).assign(
        verdict=judged["verdict"].groupby("method").agg(lambda verdicts: str(overall_verdict(verdicts))),
        settled=judged["settled"].groupby("method").all() | is_lost.groupby("method").any(),
    )


def decide(methods: pd.DataFrame, recall_tolerance: float) -> Decision:
    """Choose from the table of `judge_methods`. A method is adequate once it is settled as holding."""
    ordered = methods.assign(is_firm=methods["verdict"] == Verdict.HOLDS).sort_values(
        ["tie_rank", "is_firm", "recall", "seconds"], ascending=[True, False, False, True]
    )
    recall = ordered.loc[ordered["settled"] & ordered["verdict"].isin(HOLDING), "recall"]
    if not recall.empty:
        first, *others = recall.index[recall >= (1 - recall_tolerance) * recall.max()]
        return Decision(Conclusion.ADVISED, first, str(recall.idxmax()), tuple(others))
    if len(silent := ordered.index[ordered["verdict"] == Verdict.FINDS_TOO_LITTLE]):
        return Decision(Conclusion.NO_POWER, silent[0])
    return Decision(
        Conclusion.ALL_FAIL if (ordered["verdict"] == Verdict.FAILS).all() else Conclusion.NO_CONTROL
    )
