"""The studies of ../shared/data that the benchmarks of ``advise`` race on, each with its design."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from circdem.commands.advice_plan import AdvicePlan, plan_advice
from circdem.commands.advise import race_methods
from circdem.commands.experiment import Inputs, load_experiment
from circdem.commands.planner import Planner
from circdem.commands.session import Session
from circdem.core.design import Measure
from circdem.execution.settings import Execution, RunOptions
from circdem.inputs.design import DesignOptions
from circdem.selection.race import Race
from circdem.store.output_folder import OutputFolder

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@dataclass(frozen=True)
class RealStudy:
    """The first `per_group` samples of `groups` in the folder `source`, and the sheet's `columns` to fit."""

    source: str
    groups: Sequence[str]
    columns: Sequence[str] = ()
    per_group: int = 1000
    measure: Measure = "abundance"

    def _table(self, name: str, samples: Iterable[str]) -> pd.DataFrame:
        return pd.read_csv(DATA / self.source / f"{name}.csv.gz", index_col=0)[list(samples)]

    def write(self, folder: Path) -> tuple[Path, Path]:
        """Write the counts and the sheet of these samples alone, and return their paths."""
        sheet = pd.read_csv(DATA / self.source / "samples.csv", index_col=0)
        parts = (sheet[sheet["condition"] == group].head(self.per_group) for group in self.groups)
        sheet = pd.concat(parts)[["condition", *self.columns]]
        folder.mkdir(parents=True, exist_ok=True)
        self._table("counts", sheet.index).to_csv(folder / "counts.csv")
        sheet.to_csv(folder / "samples.csv")
        return folder / "counts.csv", folder / "samples.csv"

    def plan(self, methods: Sequence[str], folder: Path, seed: int = 1) -> tuple[AdvicePlan, Session]:
        """Return the plan of ``advise``, and a session that stores its runs in `folder`/races."""
        options = DesignOptions(design=f"~ {' + '.join([*self.columns, 'condition'])}", measure=self.measure)
        counts, samples = self.write(folder)
        linear = self._table("linear", pd.read_csv(samples)["sample_id"]) if self.measure == "ratio" else None
        experiment = load_experiment(Inputs(counts, samples, linear), options)
        # In containers whatever the methods are, so that races share their runs.
        plan = plan_advice(experiment, methods, Planner(Execution(runtime="docker")), seed)
        return plan, Session(OutputFolder(folder / "races", "advise"), [], plan.planner, RunOptions())

    def race(self, methods: Sequence[str], folder: Path, seed: int = 1) -> Race:
        plan, session = self.plan(methods, folder, seed)
        with session.many_rounds():
            return race_methods(plan, session)[0]


STUDIES = {
    "skin_ulcer": RealStudy("skin_ulcer", ["skin", "venous_ulcer"]),
    "wound_course": RealStudy("wound_course", ["skin", "wound_day7"], ["subject"]),
    "ms_5v5": RealStudy("ms_leukocyte", ["control", "MS"], per_group=5),
    "ipf_lung": RealStudy("ipf_lung", ["normal", "IPF"]),
    "ms_leukocyte": RealStudy("ms_leukocyte", ["control", "MS"], ["sex"]),
    "exosome_hcc": RealStudy("exosome_hcc", ["normal", "HCC"]),
    "covid_blood": RealStudy("covid_blood", ["non_critical", "critical"]),
    "ms_ciri2": RealStudy("ms_ciri2", ["control", "MS"], measure="ratio"),
    "wound_host": RealStudy("wound_host", ["skin", "wound_day7"], ["subject"], measure="ratio"),
}
