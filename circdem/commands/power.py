"""``power``: recall and FDR over samples per group and sequencing depth, under the user's design."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from circdem.commands.advice_plan import EFFECTS, MAX_FEATURES
from circdem.commands.advice_wording import percent
from circdem.commands.analyse import assign_methods
from circdem.commands.configuration import MAX_GROUP_SIZE, MAX_SIMULATIONS
from circdem.commands.experiment import Experiment
from circdem.commands.planner import Planner
from circdem.commands.publishing import Manifest
from circdem.commands.session import Session
from circdem.core.declarations import Declared
from circdem.core.design import Hypothesis
from circdem.core.files import write_csv
from circdem.core.names import as_names
from circdem.errors import CircdemError, InputError
from circdem.evaluation import MAIN_ALPHA, is_significant
from circdem.evaluation.evidence import summarise_runs
from circdem.evaluation.recall import lower_edges
from circdem.evaluation.verdicts import TOLERATED_FDR, Verdict, VerdictRule, verdict
from circdem.execution.settings import RunOptions
from circdem.methods.catalogue import Method
from circdem.simulators.scenario import Scenario, SimulatedMatrix
from circdem.store.jobs import Trial
from circdem.store.output_folder import REPORT, OutputFolder
from circdem.store.store import Store

POWER = "power.csv"
POINT = ["samples_per_group", "depth"]
DEFAULT_SIZES = (5, 10, 20)
MAX_DEPTH = 100

_Size = Annotated[int, Field(ge=2, le=MAX_GROUP_SIZE)]
_Depth = Annotated[float, Field(gt=0, le=MAX_DEPTH)]


class PowerOptions(Declared):
    """The grid, and the aim: `target_recall` for circRNAs whose mean count is now at least `mean_count`."""

    sizes: Annotated[tuple[_Size, ...], BeforeValidator(as_names)] = ()
    depths: Annotated[tuple[_Depth, ...], BeforeValidator(as_names), Field(min_length=1)] = (1, 2, 4)
    simulations: int = Field(default=25, ge=2, le=MAX_SIMULATIONS)
    target_recall: float = Field(default=0.8, gt=0, le=1)
    mean_count: float = Field(default=10, ge=0, allow_inf_nan=False)
    seed: int = Field(default=1, ge=0)


@dataclass(frozen=True, eq=False)
class PowerPlan:
    experiment: Experiment
    hypothesis: Hypothesis
    method: Method
    trials: list[Trial]
    options: PowerOptions
    planner: Planner


def plan_power(
    experiment: Experiment, names: Sequence[str], options: PowerOptions, planner: Planner
) -> PowerPlan:
    """Plan the first test. The default sizes include that of a small study with equal groups."""
    design = experiment.design
    hypothesis, methods = next(iter(assign_methods(experiment, names, planner).items()))
    if len(methods) > 1 or len(experiment.options.contrast) + len(experiment.options.test) > 1:
        raise InputError(
            "power plans one test with one method. Give one --method, and one --contrast or --test."
        )
    own = set(experiment.group_sizes)
    sizes = options.sizes or {
        *DEFAULT_SIZES,
        *(own if len(own) == 1 and max(own) < max(DEFAULT_SIZES) else ()),
    }
    pilot, trials = experiment.pilot(hypothesis, MAX_FEATURES, options.seed), []
    for size in sorted(set(sizes)):
        for depth in sorted(set(options.depths)):
            scenario = Scenario(
                hypothesis.name, pilot, "negbin", options.seed, EFFECTS, (size, size), float(depth)
            )
            if problem := scenario.obstacle():
                planner.notes.append(f"Skipped {size} per group at depth {depth:g}: {problem}")
                continue
            matrices = (SimulatedMatrix(scenario, "signal", n + 1) for n in range(options.simulations))
            trials += [planner.trial(methods, matrix, design.uses_library_sizes) for matrix in matrices]
    if not trials:
        raise InputError(f"Nothing can be simulated. {planner.notes[-1]}")
    if lacking := trials[0].jobs[0].lacking:
        raise InputError(f"{methods[0].id} needs {lacking}.")
    return PowerPlan(experiment, hypothesis, methods[0], trials, options, planner)


def _point_of(trial: Trial) -> dict[str, float]:
    scenario = trial.matrix.scenario
    return {"samples_per_group": round(scenario.mean_group_size), "depth": scenario.depth}


def _planted_changes(trial: Trial, store: Store) -> pd.DataFrame:
    """Return a row per changed feature: its effect, its real ``mean_count``, and if it was ``found``."""
    truth = store.read_simulation(trial.matrix.key).truth
    table, changed = store.outcome(trial.jobs[0], truth.index).table, truth[truth["is_de"]]
    mean_counts = trial.matrix.scenario.data.counts.loc[changed["source_feature"]].mean(axis=1).to_numpy()
    return pd.DataFrame(
        {
            **_point_of(trial),
            "log2fc_from": lower_edges(changed["log2fc"].abs().to_numpy(), "log2fc_from"),
            "mean_count_from": lower_edges(mean_counts, "mean_count_from"),
            "mean_count": mean_counts,
            "found": table is not None and is_significant(table.loc[changed.index]).to_numpy(),
        }
    )


@dataclass(frozen=True, eq=False)
class StudyPlan:
    """`runs` has the scores of each simulation, and `changes` every planted change."""

    plan: PowerPlan
    runs: pd.DataFrame
    changes: pd.DataFrame

    @cached_property
    def table(self) -> pd.DataFrame:
        """``power.csv``. A size loses the FDR if that is clearly over alpha, or over 1.5 alpha."""
        table = verdict(summarise_runs(self.runs, POINT), VerdictRule())
        abundant = self.changes[self.changes["mean_count"] >= self.plan.options.mean_count]
        table = table.assign(
            fdr_se=self.runs.groupby(POINT)["fdp"].sem(),
            holds_fdr=~table["verdict"].isin([Verdict.EXCEEDS, Verdict.FAILS])
            & (table["fdr"] <= TOLERATED_FDR),
            recall_abundant=abundant.groupby(POINT)["found"].mean(),
            simulations=table["replicates"],
        )
        columns = [
            "recall",
            "recall_se",
            "fdr",
            "fdr_se",
            "holds_fdr",
            "recall_abundant",
            "calls",
            "simulations",
            "failed",
        ]
        return table[columns].reset_index()

    def recall_by(self, column: str) -> pd.DataFrame:
        found = self.changes.groupby([*POINT, column])["found"]
        return found.agg(changed="size", found="sum", recall="mean").reset_index()

    def samples_or_depth(self) -> str:
        """Return a comparison of two studies with equally many reads: one with more samples, one deeper."""
        rows, own = self.table.set_index(POINT), self.plan.experiment.group_sizes.mean()
        pairs = [
            (deeper, larger)
            for deeper in rows.index
            for larger in rows.index
            if larger[0] > deeper[0] and np.isclose(np.prod(larger), np.prod(deeper))
        ]
        if not pairs:
            return "To weigh samples against depth, give --sizes and --depths that both grow by one factor."
        points = min(pairs, key=lambda pair: (abs(np.log(pair[0][0] / own)), pair[0][1]))
        deeper, larger = (rows.loc[point] for point in points)
        lead, margin = (
            larger["recall"] - deeper["recall"],
            2 * np.hypot(larger["recall_se"], deeper["recall_se"]),
        )
        answer = (
            "More samples" if lead > margin else "Deeper sequencing" if -lead > margin else "Either will do"
        )
        cases = (
            f"{_in_words(*point)} find {percent(row['recall'])}"
            + ("" if row["holds_fdr"] else " (losing the FDR)")
            for point, row in zip(points[::-1], (larger, deeper), strict=True)
        )
        return f"{answer}: for the same reads in all, {', and '.join(cases)} of the changes."

    def size_needed(self) -> str:
        """Return the smallest size that reaches the aim and holds the FDR, nearest to today's depth."""
        options, table = self.plan.options, self.table
        aim = (
            f"{options.target_recall:.0%} of the changes in circRNAs with a mean count of "
            f"{options.mean_count:g} or more"
        )
        if table["recall_abundant"].isna().all():
            return (
                f"No changed circRNA has a mean count of {options.mean_count:g} or more. Lower --mean-count."
            )
        enough = table[table["holds_fdr"] & (table["recall_abundant"] >= options.target_recall)]
        if enough.empty:
            best = table.nlargest(1, "recall_abundant").iloc[0]
            return (
                f"No size that was tried finds {aim} and holds the FDR. The highest recall of these is "
                f"{percent(best['recall_abundant'])}, with {_in_words(*best[POINT])}. Try larger --sizes."
            )
        best = (
            enough.assign(far=np.log(enough["depth"]).abs()).sort_values(["far", "samples_per_group"]).iloc[0]
        )
        return (
            f"Of the sizes tried, {_in_words(*best[POINT])} is the smallest that finds {aim} "
            f"({percent(best['recall_abundant'])})."
        )

    def answer(self) -> list[str]:
        lost = [
            f"{_in_words(*row[POINT])} ({row['fdr']:.3f})"
            for _, row in self.table[~self.table["holds_fdr"]].iterrows()
        ]
        warning = [f"{self.plan.method.id} does not hold its FDR with {'; '.join(lost)}."] if lost else []
        return [self.samples_or_depth(), self.size_needed(), *warning]

    def basis(self) -> list[str]:
        plan, (low, high) = self.plan, EFFECTS.log2fc_range
        return [
            f"Design: {plan.experiment.design.formula}. Test: {plan.hypothesis.name}, with {plan.method.id}.",
            f"Each point has {plan.options.simulations} simulations from a negative binomial fitted to "
            f"{len(plan.trials[0].matrix.scenario.data.counts):,} of your features, with "
            f"{EFFECTS.changed_share:.0%} changed {2**low:g}- to {2**high:g}-fold. Real studies tend to "
            "find less, so take a size as the least that you need.",
            *plan.planner.notes,
        ]

    def summary(self) -> list[str]:
        return [*self.answer(), *self.basis(), *self.plan.experiment.notes]


def _in_words(size: float, depth: float) -> str:
    return f"{size:g} per group at {f'{depth:g} times ' * int(depth != 1)}today's depth"


def power(plan: PowerPlan, folder: OutputFolder, options: RunOptions) -> StudyPlan:
    session = Session(folder, [POWER, REPORT], plan.planner, options)
    runs = session.score("Power", plan.trials)["runs"]
    runs = runs[runs["alpha"] == MAIN_ALPHA].reset_index(drop=True)
    if runs["fdp"].isna().all():
        raise CircdemError(f"{plan.method.id} gave no result on any simulation: {runs['message'].iloc[0]}")
    runs[POINT] = pd.DataFrame(map(_point_of, plan.trials))
    changes = pd.concat([_planted_changes(trial, session.store) for trial in plan.trials], ignore_index=True)
    study = StudyPlan(plan, runs, changes)
    record = {"configuration": plan.experiment.record | plan.options.model_dump(mode="json")}
    session.publish_results(plan.experiment, record, partial(_write, study))
    return study


def _write(study: StudyPlan, staging: Path, _manifest: Manifest) -> None:
    # Matplotlib is slow to import, and only this step draws.
    from circdem.report.page import write_page
    from circdem.report.study_plan import study_plan_sections

    write_csv(study.table, staging / POWER)
    binned = {column: study.recall_by(column) for column in ("log2fc_from", "mean_count_from")}
    sections = study_plan_sections(
        study.answer(), study.basis(), study.table, binned, study.plan.experiment.notes
    )
    write_page(staging, "Planning a study", sections)
