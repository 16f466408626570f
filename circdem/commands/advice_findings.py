"""All that one run of ``advise`` found."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from circdem.commands.advice_plan import AdvicePlan
from circdem.commands.experiment import results_table
from circdem.core.outcome import Outcome
from circdem.evaluation import MAIN_ALPHA, pool_recall
from circdem.evaluation.evidence import recall_per_run
from circdem.evaluation.summary import FAILURES
from circdem.methods.catalogue import Method
from circdem.selection.race import Race


@dataclass(frozen=True, eq=False)
class Findings:
    """The race, and what followed it if it led to a method.

    `binned_recall` is the ``recall`` table of the whole race, `power_runs` the ``runs`` table at other
    group sizes, and `outcome` that of the advised method on the real counts.
    """

    plan: AdvicePlan
    race: Race
    binned_recall: pd.DataFrame
    power_runs: pd.DataFrame | None = None
    outcome: Outcome | None = None

    @property
    def advised(self) -> Method | None:
        name = self.race.decision.advised
        return self.plan.maker.catalogue[name] if name else None

    @property
    def failed(self) -> bool:
        return self.outcome is not None and self.outcome.table is None

    @cached_property
    def results(self) -> pd.DataFrame | None:
        if self.outcome is None or self.outcome.table is None:
            return None
        return results_table(self.plan.prepared.study, self.outcome.table)

    @cached_property
    def evidence(self) -> pd.DataFrame:
        """The final's rows for the method that was advised or came closest."""
        return self.race.finalists[self.race.finalists["method"] == self.race.decision.method]

    def recall_by(self, *columns: str) -> pd.DataFrame:
        """That method's recall in the final, per simulator and bin."""
        table = self.binned_recall
        fresh = table["replicate"].isin(self.race.fresh["replicate"]) & (table["alpha"] == MAIN_ALPHA)
        own = table[fresh & (table["method"] == self.race.decision.method)]
        return pool_recall(own, ["simulator", *columns])

    @cached_property
    def power(self) -> pd.DataFrame:
        """That method's recall and FDR under negbin, by group size from the smallest."""
        if self.power_runs is None:
            return pd.DataFrame()
        runs = pd.concat([self.race.fresh, self.power_runs], ignore_index=True)
        own = (runs["method"] == self.race.decision.method) & (runs["simulator"] == "negbin")
        runs = runs[own & (runs["alpha"] == MAIN_ALPHA)]
        runs = runs.assign(recall=recall_per_run(runs), failed=runs["status"].isin(FAILURES))
        table = runs.groupby("samples_per_group", as_index=False).agg(
            replicates=("fdp", "count"),
            failed=("failed", "sum"),
            recall=("recall", "mean"),
            recall_se=("recall", "sem"),
            fdr=("fdp", "mean"),
            fdr_se=("fdp", "sem"),
        )
        return table.sort_values("samples_per_group", key=mean_size, ignore_index=True)


def mean_size(labels: pd.Series) -> pd.Series:
    """7.5 for ``7v8``."""
    return labels.str.split("v", expand=True).astype(float).mean(axis=1)
