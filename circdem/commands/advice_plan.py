"""What is simulated and which methods take part, worked out before anything runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from circdem.commands.configuration import Execution
from circdem.commands.experiment import Design, Prepared, choose_methods, prepare
from circdem.commands.sources import Source
from circdem.core.errors import InputError
from circdem.core.study import GroupSizes, Study, detected
from circdem.methods.catalogue import Catalogue, Method
from circdem.selection.race import FINAL, MOST_FRESH, SIMULATORS, Round, full_test, heats_for
from circdem.selection.screening import Contender
from circdem.simulators import SimulationSettings
from circdem.store.jobs import Job, JobMaker, Trial, runnable
from circdem.store.matrices import Cell, RealMatrix, SimulatedMatrix

SETTINGS = SimulationSettings()
# The cost grows with the features, while FDR and recall change little once there are thousands.
MAX_FEATURES = 4000
POWER_SIZES = (3, 5, 10, 15, 20)
POWER_REPLICATES = range(1, 5)


@dataclass(frozen=True, eq=False)
class AdvicePlan:
    """`source` is the study as it was read, and `simulated` the part of it that the simulators see."""

    source: Source
    prepared: Prepared
    simulated: Source
    methods: list[Method]
    execution: Execution
    maker: JobMaker
    seed: int

    def cell(self, simulator: str, sizes: GroupSizes | None = None) -> Cell:
        return Cell(self.simulated, simulator, SETTINGS, sizes or self.simulated.study.sizes, self.seed)

    @cached_property
    def cells(self) -> dict[str, Cell]:
        return {simulator: self.cell(simulator) for simulator in SIMULATORS}

    @cached_property
    def real_matrix(self) -> RealMatrix:
        return RealMatrix(self.prepared.study)

    def real_job(self, method: str) -> Job:
        return self.maker.job(self.maker.catalogue[method], self.real_matrix, self.prepared.columns)

    @cached_property
    def field(self) -> list[Contender]:
        jobs = [self.real_job(method.id) for method in self.methods]
        return [
            Contender(
                job.method.id,
                job.tool.name,
                job.method.standard,
                job.method.implementation == "upstream",
                sum(step.declared_seconds for step in runnable([job])),
            )
            for job in jobs
        ]

    def trials(self, methods: Sequence[str], cell: Cell, replicates: range) -> list[Trial]:
        chosen = self.maker.catalogue.select(methods)
        columns = ["library_size"] if self.prepared.design.library_sizes else []
        return [self.maker.trial(chosen, SimulatedMatrix(cell, "signal", n), columns) for n in replicates]

    def round_trials(self, methods: Sequence[str], stage: Round) -> list[Trial]:
        parts = (self.trials(methods, self.cells[name], part) for name, part in stage.replicates.items())
        return list(chain.from_iterable(parts))

    def power_trials(self, method: str) -> list[Trial]:
        """The study's own sizes are left out, since the final has them."""
        sizes = [(size, size) for size in POWER_SIZES if (size, size) != self.simulated.study.sizes]
        parts = (self.trials([method], self.cell("negbin", pair), POWER_REPLICATES) for pair in sizes)
        return list(chain.from_iterable(parts))

    def costliest_jobs(self) -> list[Job]:
        """The jobs of a race in which the slowest methods take every place, and all finalists finish."""
        left = [contender.id for contender in sorted(self.field, key=lambda contender: -contender.seconds)]
        trials = []
        for heat, places in heats_for(len(left)):
            trials += self.round_trials(left, heat)
            left = left[:places]
        for stage in (FINAL, full_test(dict.fromkeys(SIMULATORS, MOST_FRESH))):
            trials += self.round_trials(left, stage)
        trials += self.power_trials(left[0])
        return [*(job for trial in trials for job in trial.jobs), self.real_job(left[0])]


def _candidates(catalogue: Catalogue, names: Sequence[str], design: Design, study: Study) -> list[Method]:
    named = {name.strip().lower() for name in names}
    methods = []
    for method in choose_methods(catalogue, names, design):
        if method.is_baseline:
            raise InputError(f"{method.id} is a baseline for benchmarks, and is never advised. Leave it out.")
        if not method.needs_library_sizes or "library_size" in study.samples:
            methods.append(method)
        elif method.id in named:
            raise InputError(f"{method.id} needs a library_size for every sample in the sample sheet.")
    return methods


def _plain_groups(study: Study, seed: int) -> Study:
    """Two groups without a design, and at most `MAX_FEATURES` features, drawn blind to the groups."""
    rows = np.flatnonzero(detected(study.counts))
    if len(rows) > MAX_FEATURES:
        rows = np.sort(np.random.default_rng(seed).choice(rows, MAX_FEATURES, replace=False))
    samples = study.samples[["condition"]].join(
        study.samples.filter(["library_size"]).select_dtypes("number")
    )
    return replace(study, counts=study.counts.iloc[rows], samples=samples, annotations=pd.DataFrame())


def plan_advice(
    source: Source, names: Sequence[str], design: Design, execution: Execution, seed: int
) -> AdvicePlan:
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    maker = JobMaker.for_execution(execution)
    prepared = prepare(source.study, design)
    simulated = Source(source.name, _plain_groups(prepared.study, seed))
    methods = _candidates(maker.catalogue, names, design, simulated.study)
    plan = AdvicePlan(source, prepared, simulated, methods, execution, maker, seed)
    for cell in plan.cells.values():
        if obstacle := cell.obstacle():
            raise InputError(obstacle)
    return plan
