"""Drawing simulations and reducing their results to small tables, each stored under its key."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from circdem.core.keys import key_of
from circdem.core.study import Study
from circdem.description.fidelity import FIDELITY_VERSION, measure_fidelity
from circdem.evaluation import SCORER_VERSION, score_matrix, score_runs
from circdem.execution.running import Workspace
from circdem.simulators.scenario import Draw, Scenario, SimulatedMatrix
from circdem.store.jobs import Trial
from circdem.store.store import Store, Tables


def missing_matrices(matrices: Iterable[SimulatedMatrix], store: Store) -> list[SimulatedMatrix]:
    return [matrix for matrix in matrices if not store.has_tables("matrices", matrix.key)]


def simulate(
    matrices: Sequence[SimulatedMatrix], store: Store, fit: Callable[[Scenario], Draw] = Scenario.fit
) -> Iterator[int]:
    """Draw and store the missing matrices of one scenario, yielding after each how many are left."""
    if missing := missing_matrices(matrices, store):
        draw = fit(missing[0].scenario)
        for done, matrix in enumerate(missing, start=1):
            tables = vars(draw(matrix.kind, matrix.rng("counts")))
            store.write_tables("matrices", matrix.key, {k: v for k, v in tables.items() if v is not None})
            yield len(missing) - done


def _scores_key(trial: Trial, diagnostics: bool, store: Store) -> str:
    outcomes = [(job.key, not job.lacking, store.failure(job)) for job in trial.jobs]
    return key_of(SCORER_VERSION, diagnostics and FIDELITY_VERSION, trial.matrix.key, outcomes)


def is_scored(trial: Trial, diagnostics: bool, workspace: Workspace) -> bool:
    key = _scores_key(trial, diagnostics, workspace.store)
    return not workspace.pending(trial.jobs) and workspace.store.has_tables("scores", key)


def score(trial: Trial, diagnostics: bool, workspace: Workspace) -> None:
    """Store the scores of a trial whose jobs have ended; with `diagnostics`, all that a benchmark shows."""
    store, matrix = workspace.store, trial.matrix
    while not store.has_tables("scores", key := _scores_key(trial, diagnostics, store)):
        simulation = store.read_simulation(matrix.key)
        outcomes = {job.method.id: store.outcome(job, simulation.counts.index) for job in trial.jobs}
        tables = (score_matrix if diagnostics else score_runs)(simulation, matrix.kind, outcomes)
        if diagnostics and isinstance(matrix.scenario.data, Study):
            tables |= measure_fidelity(matrix.scenario.data, simulation, matrix.rng("fidelity"))
        # Another run on this folder may have retried a failure meanwhile.
        if key == _scores_key(trial, diagnostics, store):
            store.write_tables("scores", key, tables)


def gather_scores(trials: Iterable[Trial], diagnostics: bool, store: Store) -> Tables:
    """Return each table of scores over all trials, with the matrix's coordinates in front."""
    return stack(
        (trial.matrix.coordinates, store.read_tables("scores", _scores_key(trial, diagnostics, store)))
        for trial in trials
    )


def stack(parts: Iterable[tuple[Mapping[str, object], Tables]]) -> Tables:
    """Return the tables of one name joined, each row with the labels of its part in front."""
    pieces: dict[str, list[tuple[Mapping[str, object], pd.DataFrame]]] = {}
    for coordinates, tables in parts:
        for name, table in tables.items():
            pieces.setdefault(name, []).append((coordinates, table))
    stacked = {}
    for name, labelled in pieces.items():
        places, frames = zip(*labelled, strict=True)
        front = pd.DataFrame(places).iloc[np.repeat(np.arange(len(frames)), [len(frame) for frame in frames])]
        stacked[name] = pd.concat(
            [front.reset_index(drop=True), pd.concat(frames, ignore_index=True)], axis=1
        )
    return stacked
