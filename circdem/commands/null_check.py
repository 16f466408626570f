"""The null check: how many features a method calls on simulations of the user's design without any change."""

from collections.abc import Sequence

import numpy as np

from circdem.commands.experiment import Experiment
from circdem.commands.planner import Planner
from circdem.core.design import Hypothesis
from circdem.evaluation import is_significant
from circdem.methods.catalogue import Method
from circdem.simulators.scenario import Scenario, SimulatedMatrix
from circdem.store.jobs import Trial
from circdem.store.store import Store

MAX_SIMULATIONS = 5
MAX_FEATURES = 10_000
# Declared CPU seconds for one method, over all tests. Each test has one simulation whatever that costs.
BUDGET_SECONDS = 40


def plan_null_check(
    experiment: Experiment, hypothesis: Hypothesis, methods: Sequence[Method], planner: Planner
) -> list[Trial]:
    """Return a trial per method and simulation, from ``thinning`` or else ``negbin``; none if neither can."""
    pilot, design = experiment.pilot(hypothesis, MAX_FEATURES), experiment.design
    scenarios = (Scenario(hypothesis.name, pilot, simulator, seed=1) for simulator in ("thinning", "negbin"))
    if not (scenario := next((scenario for scenario in scenarios if not scenario.obstacle()), None)):
        return []
    matrices = [SimulatedMatrix(scenario, "no_signal", number + 1) for number in range(MAX_SIMULATIONS)]
    trials = []
    for method in methods:
        own = [planner.trial([method], matrix, design.uses_library_sizes) for matrix in matrices]
        seconds = own[0].jobs[0].declared_seconds * len(design.hypotheses)
        trials += own[: max(1, int(BUDGET_SECONDS / max(seconds, 1)))]
    return [trial for trial in trials if not trial.jobs[0].lacking]


def null_calls(trials: Sequence[Trial], method: Method, n_features: int, store: Store) -> float:
    """Return the method's mean number of calls, scaled up if only some of `n_features` were simulated.

    It is NaN if no run gave a result.
    """
    calls = []
    for trial in (trial for trial in trials if trial.jobs[0].method is method):
        features = store.read_simulation(trial.matrix.key).counts.index
        if (table := store.outcome(trial.jobs[0], features).table) is not None:
            calls.append(is_significant(table).sum() * n_features / len(trial.matrix.scenario.data.counts))
    return float(np.mean(calls).round(1)) if calls else np.nan
