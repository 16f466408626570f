"""Judging the finalists on replicates that played no part in choosing them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from circdem.evaluation import MAIN_ALPHA
from circdem.evaluation.evidence import (
    HIGHEST_ESTIMATE,
    fdr_quantile,
    level_with,
    paired_recalls,
    per_method,
    weigh,
)
from circdem.evaluation.verdicts import HOLDING, TOLERATED_FDR, Verdict
from circdem.selection.screening import Contender

# The chance that any finalist's FDR under a simulator lies above its upper bound.
RISK = 0.1
# With few calls even a sound method cannot be shown to stay under TOLERATED_FDR. If its estimate is
# within the nominal level, its bound may reach this.
HIGHEST_BOUND = 2 * MAIN_ALPHA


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


def judge_finalists(fresh: pd.DataFrame) -> pd.DataFrame:
    """`weigh`, with bounds that hold for all finalists at once, and each method's ``verdict``.

    A method must pass under every simulator, so the number of simulators needs no allowance.
    """
    table = weigh(fresh)
    risk = RISK / fresh["method"].nunique()
    table["fdr_low"] = fdr_quantile(table, risk).clip(upper=table["fdr"])
    table["fdr_high"] = fdr_quantile(table, 1 - risk).clip(lower=table["fdr"])
    passes = pd.DataFrame(
        {
            "not_above": ~(table["fdr_low"] > MAIN_ALPHA),
            "firm": (table["fdr"] <= HIGHEST_ESTIMATE) & (table["fdr_high"] <= TOLERATED_FDR),
            "apparent": (table["fdr"] <= MAIN_ALPHA) & (table["fdr_high"] <= HIGHEST_BOUND),
        }
    )
    passes["apparent"] |= passes["firm"]
    everywhere, methods = passes.groupby("method", sort=False).all(), per_method(table)
    first_that_applies = {
        Verdict.FAILS: methods["unreliable"],
        Verdict.EXCEEDS: ~everywhere["not_above"],
        Verdict.FINDS_TOO_LITTLE: ~methods["finds_enough"],
        Verdict.HOLDS: everywhere["firm"],
        Verdict.APPEARS_TO_HOLD: everywhere["apparent"],
    }
    names = [str(verdict) for verdict in first_that_applies]
    verdicts = np.select(list(first_that_applies.values()), names, str(Verdict.DOUBTFUL))
    return table.join(pd.Series(verdicts, methods.index, name="verdict"))


def decide(finishers: Sequence[Contender], fresh: pd.DataFrame) -> Decision:
    """Choose among the finalists that were tested to the end; `fresh` has all finalists' runs."""
    judged = judge_finalists(fresh)
    verdict, recall = judged["verdict"].groupby("method").first(), per_method(judged)["recall"]

    def preference(contender: Contender) -> tuple[int, bool, float, float]:
        firm = verdict[contender.id] == Verdict.HOLDS
        return contender.oddness, not firm, -recall[contender.id], contender.seconds

    adequate = [contender for contender in finishers if verdict[contender.id] in HOLDING]
    if not adequate:
        if silent := [one for one in finishers if verdict[one.id] == Verdict.FINDS_TOO_LITTLE]:
            return Decision(Conclusion.NO_POWER, min(silent, key=preference).id)
        return Decision(Conclusion.ALL_FAIL if (verdict == Verdict.FAILS).all() else Conclusion.NO_CONTROL)

    recalls = paired_recalls(fresh, [contender.id for contender in adequate])
    leader = str(recalls.mean().idxmax())
    level = level_with(recalls, leader)
    first, *others = sorted((contender for contender in adequate if contender.id in level), key=preference)
    return Decision(Conclusion.ADVISED, first.id, leader, tuple(contender.id for contender in others))
