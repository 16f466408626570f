"""Running methods on the user's own counts, and the tables that a biologist gets from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from circdem.commands.experiment import Experiment
from circdem.commands.null_check import null_calls, plan_null_check
from circdem.commands.planner import Planner
from circdem.commands.session import Session
from circdem.core.design import Hypothesis
from circdem.core.files import write_csv
from circdem.core.outcome import Outcome
from circdem.errors import InputError
from circdem.evaluation import is_significant
from circdem.methods.catalogue import Method
from circdem.stats.host_change import host_log2fc
from circdem.stats.tmm import tmm_factors
from circdem.store.jobs import Job, RealMatrix

if TYPE_CHECKING:
    from circdem.report.analysis import TestResults

# For each measure: the default method, then the one for tests that it does not support.
DEFAULT_METHODS = {"abundance": ("circdem-eb", "edger4-qlf"), "ratio": ("circdem-eb-ratio", "limma-logratio")}

Assignments = Mapping[Hypothesis, Sequence[Method]]


@dataclass(frozen=True, eq=False)
class Result:
    """One method's test of one hypothesis. `table` is None if it gave none, and `outcome` then says why."""

    hypothesis: Hypothesis
    job: Job
    outcome: Outcome
    table: pd.DataFrame | None
    null_calls: float = np.nan

    @property
    def method(self) -> Method:
        return self.job.method

    @property
    def significant(self) -> int | None:
        return None if self.table is None else int(is_significant(self.table).sum())

    @property
    def may_be_chance(self) -> bool:
        """Whether simulations without any change give at least half as many calls."""
        return bool(self.significant and 2 * self.null_calls >= self.significant)

    @property
    def failure(self) -> str:
        return " ".join(f"{self.outcome.status.replace('_', ' ')}. {self.outcome.message}".split())


def folder_of(experiment: Experiment, hypothesis: Hypothesis) -> str:
    """Return what stands before a table's file name: nothing for a single test, else the test's folder."""
    return f"{hypothesis.name}/" if len(experiment.design.hypotheses) > 1 else ""


def run_tests(
    session: Session, experiment: Experiment, assignments: Assignments, null_check: bool
) -> list[Result]:
    """Return a result for each hypothesis and each of its methods."""
    planner, design = session.planner, experiment.design
    matrices: dict[tuple[str, ...], RealMatrix] = {}

    def job(method: Method, hypothesis: Hypothesis, uses_library_sizes: bool) -> Job:
        matrix = matrices.setdefault(method.layers, experiment.matrix(method.layers))
        return planner.job(method, matrix, design.model(hypothesis), uses_library_sizes)

    tests = {
        job(method, hypothesis, design.uses_library_sizes): hypothesis
        for hypothesis, methods in assignments.items()
        for method in methods
    }
    ratio_tests = {}
    for hypothesis in assignments if design.measure == "abundance" and "linear" in experiment.layers else ():
        if method := _ratio_method(planner, experiment, hypothesis):
            try:
                ratio_tests[hypothesis] = job(method, hypothesis, False)
            except InputError as refusal:
                planner.notes.append(f"The ratio to linear reads was not tested. {refusal}")
    null_trials = {
        hypothesis: plan_null_check(experiment, hypothesis, methods, planner) if null_check else []
        for hypothesis, methods in assignments.items()
    }
    outcomes = session.run(
        "Your counts",
        {job: matrices[job.method.layers] for job in (*tests, *ratio_tests.values())},
        [trial for trials in null_trials.values() for trial in trials],
    )
    ratios = {hypothesis: outcomes[test] for hypothesis, test in ratio_tests.items()}
    beside = {
        hypothesis: _beside_results(experiment, hypothesis, ratios.get(hypothesis), planner)
        for hypothesis in assignments
    }
    results = []
    for test, hypothesis in tests.items():
        result = Result(hypothesis, test, outcomes[test], None)
        if (table := result.outcome.table) is not None:
            chance = null_calls(null_trials[hypothesis], test.method, len(experiment.counts), session.store)
            table = results_table(_per_unit(table, experiment, hypothesis), beside[hypothesis], experiment)
            result = replace(result, table=table, null_calls=chance)
        results.append(result)
    return results


def _ratio_method(planner: Planner, experiment: Experiment, hypothesis: Hypothesis) -> Method | None:
    """Return the default ratio method, if it can stand beside this test of abundance."""
    method = planner.catalogue[DEFAULT_METHODS["ratio"][0]]
    return method if hypothesis.kind in method.tests and not planner.unavailable(method) else None


def _per_unit(table: pd.DataFrame, experiment: Experiment, hypothesis: Hypothesis) -> pd.DataFrame:
    """Return the table with its fold changes per unit of the user's numbers, not per standard deviation."""
    return table.assign(**(table.filter(like="log2fc") / experiment.design.slope_unit(hypothesis)))


def _beside_results(
    experiment: Experiment, hypothesis: Hypothesis, ratio_test: Outcome | None, planner: Planner
) -> pd.DataFrame:
    """Return the columns that all of a test's tables share: each group's counts, and the host's change."""
    design, counts = experiment.design, experiment.counts
    groups = {
        name: counts.loc[:, (design.variables["condition"] == name).to_numpy()] for name in design.groups
    }
    means = {f"mean_count_{name}": own.mean(axis=1) for name, own in groups.items()}
    table = pd.DataFrame(
        means | {f"detected_in_{name}": (own > 0).sum(axis=1) for name, own in groups.items()}
    )
    if "linear" in experiment.layers:
        model, samples = design.model(hypothesis), design.neutral_samples
        if (contrast := model.contrast(samples)).shape[1] == 1:
            sizes = samples["library_size"].to_numpy() if design.uses_library_sizes else None
            linear = experiment.layers["linear"].to_numpy(float)
            change = host_log2fc(linear, model.matrix(samples).to_numpy(), contrast.to_numpy()[:, 0], sizes)
            table["host_log2fc"] = change / design.slope_unit(hypothesis)
    if ratio_test and ratio_test.table is not None:
        ratio = _per_unit(ratio_test.table, experiment, hypothesis)[["log2fc", "pvalue", "padj"]]
        table = table.join(ratio.add_prefix("ratio_"))
    elif ratio_test:
        planner.notes.append(
            f"The ratio to linear reads was not tested for {hypothesis.name}. {ratio_test.message}"
        )
    return table


def results_table(result: pd.DataFrame, beside: pd.DataFrame, experiment: Experiment) -> pd.DataFrame:
    """Return the contract's four columns, `beside`, the method's further ones and the annotations."""
    table = pd.concat([result.iloc[:, :3], beside, result.iloc[:, 3:]], axis=1)
    taken = {"feature_id", *table.columns}
    annotations = experiment.dataset.annotations.reindex(table.index)
    annotations = annotations.rename(columns=lambda name: f"input_{name}" if name in taken else name)
    return pd.concat([table, annotations], axis=1).rename_axis("feature_id").reset_index()


def write_normalised(experiment: Experiment, path: Path) -> pd.DataFrame:
    """Write and return ``count / size * geometric mean of the sizes``, for plots.

    The sizes are the library sizes if the design uses them, and else the totals times their TMM factors.
    """
    counts, design = experiment.counts, experiment.design
    sizes = (
        design.library_sizes if design.uses_library_sizes else counts.sum() * tmm_factors(counts.to_numpy())
    )
    assert sizes is not None
    normalised = (counts / sizes * np.exp(np.log(sizes).mean())).round(4).rename_axis("feature_id")
    write_csv(normalised.reset_index(allow_duplicates=True), path)
    return normalised


def for_report(experiment: Experiment, results: Sequence[Result]) -> list["TestResults"]:
    from circdem.report.analysis import TestResults

    views = []
    for hypothesis in dict.fromkeys(result.hypothesis for result in results):
        own = [result for result in results if result.hypothesis == hypothesis]
        views.append(
            TestResults(
                hypothesis.name,
                experiment.design.describe(hypothesis),
                {result.method.id: result.table for result in own if result.table is not None},
                {result.method.id: result.failure for result in own if result.table is None},
                folder_of(experiment, hypothesis),
            )
        )
    return views
