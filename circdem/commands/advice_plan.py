"""What ``advise`` simulates and which methods take part, worked out before anything runs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from circdem.commands.experiment import Experiment
from circdem.commands.planner import Planner, named_in
from circdem.errors import InputError
from circdem.methods.catalogue import Method
from circdem.selection.race import Simulations
from circdem.selection.settings import Candidate, RaceSettings
from circdem.simulators import SimulationSettings
from circdem.simulators.scenario import Scenario, SimulatedMatrix
from circdem.store.jobs import Job, Trial, jobs_of, runnable

EFFECTS = SimulationSettings()
ONE_SIDED = "one-sided"
ONE_SIDED_EFFECTS = SimulationSettings(changed_share=0.25, upward_share=0.1)
# The cost grows with the features, while FDR and recall change little once there are thousands.
MAX_FEATURES = 4000
# With negbin and the one-sided changes, these make at most twice the scenarios of a single test.
MAX_THINNING_SCENARIOS = 4
POWER_SIZES = (3, 5, 10, 15, 20)
POWER_SIMULATIONS = range(1, 3)


@dataclass(frozen=True, eq=False)
class AdvicePlan:
    """`reserves` are the ids of those `methods` that race only if the one that they stand in for loses."""

    experiment: Experiment
    methods: list[Method]
    planner: Planner
    seed: int
    reserves: Collection[str] = ()

    @cached_property
    def scenarios(self) -> dict[str, list[Scenario]]:
        """What a method must hold in, by label. The simulations of a label take its tests in turn.

        Each test has a ``thinning`` scenario of its own, unless there are too many. All share ``negbin``,
        and ``thinning`` with changes that go mostly one way.
        """
        hypotheses = self.experiment.design.hypotheses
        pilots = {each.name: self.experiment.pilot(each, MAX_FEATURES, self.seed) for each in hypotheses}
        names, parts = list(pilots), min(len(pilots), MAX_THINNING_SCENARIOS)
        shares = [names[start::parts] for start in range(parts)]
        labelled = [
            *(
                ("thinning" + f", {' and '.join(share)}" * (parts > 1), "thinning", EFFECTS, share)
                for share in shares
            ),
            ("negbin", "negbin", EFFECTS, names),
            (ONE_SIDED, "thinning", ONE_SIDED_EFFECTS, names),
        ]
        return {
            label: [
                Scenario(name, pilots[name], simulator, self.seed, effects, label=label) for name in tests
            ]
            for label, simulator, effects, tests in labelled
        }

    @cached_property
    def settings(self) -> RaceSettings:
        return RaceSettings(scenarios=tuple(self.scenarios))

    @property
    def features_simulated(self) -> int:
        return len(self.scenarios["negbin"][0].data.counts)

    @cached_property
    def candidates(self) -> list[Candidate]:
        (trial,) = self._trials([method.id for method in self.methods], self.scenarios["negbin"], range(1, 2))
        return [
            Candidate(
                job.method.id,
                job.method.standard,
                job.method.implementation == "upstream",
                sum(step.declared_seconds for step in runnable([job])),
                job.method.reserve_for if job.method.id in self.reserves else None,
            )
            for job in trial.jobs
        ]

    def _trials(self, ids: Sequence[str], scenarios: Sequence[Scenario], numbers: range) -> list[Trial]:
        methods = [self.planner.catalogue[name] for name in ids]
        matrices = (SimulatedMatrix(scenarios[(n - 1) % len(scenarios)], "signal", n) for n in numbers)
        return [
            self.planner.trial(methods, matrix, self.experiment.design.uses_library_sizes)
            for matrix in matrices
        ]

    def trials(self, ids: Sequence[str], simulations: Simulations) -> list[Trial]:
        parts = (self._trials(ids, self.scenarios[label], numbers) for label, numbers in simulations.items())
        return [trial for part in parts for trial in part]

    @cached_property
    def _other_sizes(self) -> list[Scenario]:
        """The first test at other sizes. The study's own is left out, since the race has it."""
        own = self.scenarios["negbin"][0]
        others = (replace(own, sizes=(n, n)) for n in POWER_SIZES if {n} != set(self.experiment.group_sizes))
        return [other for other in others if not other.obstacle()]

    def power_trials(self, method: str) -> list[Trial]:
        parts = (self._trials([method], [other], POWER_SIMULATIONS) for other in self._other_sizes)
        return [trial for part in parts for trial in part]

    def _longest_test(self, ids: Sequence[str]) -> list[Trial]:
        return self.trials(ids, dict.fromkeys(self.scenarios, range(1, self.settings.max_simulations + 1)))

    def usual_jobs(self) -> list[Job]:
        """Return the jobs of a race in which only the quickest method gets past the first look, and wins."""
        ids = [one.id for one in sorted(self.candidates, key=lambda one: one.seconds) if not one.reserve_for]
        first_look = self.trials(ids[1:], dict.fromkeys(self.scenarios, range(1, 2)))
        return jobs_of([*first_look, *self._longest_test(ids[:1]), *self.power_trials(ids[0])])

    def costliest_jobs(self) -> list[Job]:
        """Return the jobs of a race in which no test ends early."""
        ids = [one.id for one in sorted(self.candidates, key=lambda one: -one.seconds)]
        return jobs_of([*self._longest_test(ids), *self.power_trials(ids[0])])


def plan_advice(experiment: Experiment, names: Sequence[str], planner: Planner, seed: int) -> AdvicePlan:
    """Return the plan. A method takes part only if it can run every test, on simulations too."""
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    design, named = experiment.design, named_in(names)

    def obstacle(method: Method) -> str | None:
        if method.is_baseline:
            return "is a baseline for benchmarks, and is never advised"
        if method.successor and method.id not in named:
            return "is superseded"
        if method.layers and method.measure == "abundance":
            return f"needs {method.layers[0]} counts, which are not simulated"
        found = next(
            filter(None, (planner.obstacle(method, experiment, each) for each in design.hypotheses)), None
        )
        if not found and method.needs_library_sizes and design.library_sizes is None:
            return "needs a library_size for every sample in the sample sheet"
        return found

    methods = planner.admit(planner.select(names, design.measure, obstacle), named)
    racing = {method.id for method in methods}
    wanted = planner.catalogue.select(
        {name.strip().lower() for name in names} - {"shortlist"}, design.measure
    )
    reserves = {method.id for method in methods if method.reserve_for in racing and method not in wanted}
    plan = AdvicePlan(experiment, methods, planner, seed, reserves)
    for scenarios in plan.scenarios.values():
        for problem in filter(None, (scenario.obstacle() for scenario in scenarios)):
            raise InputError(problem)
    return plan
