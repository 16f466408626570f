"""All that one run of ``advise`` found."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from circdem.commands.advice_plan import POWER_SIZES, AdvicePlan
from circdem.commands.results import Result
from circdem.core.study import sizes_label
from circdem.evaluation import MAIN_ALPHA, pool_recall
from circdem.evaluation.evidence import summarise_runs
from circdem.methods.catalogue import Method
from circdem.selection.race import Race
from circdem.simulators.scenario import AS_GIVEN


@dataclass(frozen=True, eq=False)
class Findings:
    """The race, and what followed it if it led to a method.

    `binned_recall` is the ``recall`` table of the whole race, `power_runs` the ``runs`` table at other
    group sizes, and `results` are those of the advised method on the real counts, one per test.
    """

    plan: AdvicePlan
    race: Race
    binned_recall: pd.DataFrame
    power_runs: pd.DataFrame | None = None
    results: Sequence[Result] = ()

    @property
    def advised(self) -> Method | None:
        name = self.race.decision.advised
        return self.plan.planner.catalogue[name] if name else None

    @property
    def failed(self) -> bool:
        return any(result.table is None for result in self.results)

    @cached_property
    def evidence(self) -> pd.DataFrame:
        """The race's rows for the method that was advised or came closest."""
        return self.race.finalists[self.race.finalists["method"] == self.race.decision.method]

    def recall_by(self, *columns: str) -> pd.DataFrame:
        """Return that method's recall in the race, per scenario and bin."""
        table = self.binned_recall
        own = (table["method"] == self.race.decision.method) & (table["alpha"] == MAIN_ALPHA)
        return pool_recall(table[own], ["simulator", *columns])

    @cached_property
    def power(self) -> pd.DataFrame:
        """That method's recall and FDR for the first test under negbin, from the smallest ``mean_size``."""
        if self.power_runs is None:
            return pd.DataFrame()
        runs, sizes = pd.concat([self.race.runs, self.power_runs]), self.plan.experiment.group_sizes
        own = {"method": self.race.decision.method, "simulator": "negbin", "alpha": MAIN_ALPHA}
        own["source"] = self.plan.experiment.design.hypotheses[0].name
        runs = runs[(runs[list(own)] == pd.Series(own)).all(axis=1)].reset_index(drop=True)
        table = summarise_runs(runs, ["samples_per_group"])[
            ["replicates", "failed", "recall", "recall_se", "fdr"]
        ]
        table["fdr_se"] = runs.groupby("samples_per_group")["fdp"].sem()
        table["mean_size"] = pd.Series({AS_GIVEN: sizes.mean()} | {str(size): size for size in POWER_SIZES})
        return table.rename(index={AS_GIVEN: sizes_label(list(sizes))}).sort_values("mean_size").reset_index()
