"""Tasks that reduce results to small tables, one matrix at a time."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from circdem.commands.sources import Source
from circdem.core.keys import key_of
from circdem.evaluation import SCORER_VERSION, score_matrix, score_runs
from circdem.qc.fidelity import FIDELITY_VERSION, measure_fidelity
from circdem.qc.source import DESCRIPTION_VERSION, describe_source
from circdem.store.jobs import Trial
from circdem.store.store import Store, Tables
from tasks.step import Step


def _scores_key(trial: Trial, diagnostics: bool, store: Store) -> str:
    outcomes = [(job.key, job.applicable, store.failure(job)) for job in trial.jobs]
    return key_of(SCORER_VERSION, diagnostics and FIDELITY_VERSION, trial.matrix.key, outcomes)


class Score(Step):
    """With `diagnostics`, also all that only the benchmark's report shows."""

    trials: Sequence[Trial]
    diagnostics: bool

    def _is_scored(self, trial: Trial) -> bool:
        store, limits = self.workspace.store, self.workspace.execution.limits
        settled = all(store.is_settled(job, limits) for job in trial.jobs)
        return settled and store.has_tables("scores", _scores_key(trial, self.diagnostics, store))

    def complete(self) -> bool:
        return all(map(self._is_scored, self.trials))

    def work(self) -> None:
        for done, trial in enumerate(self.trials, start=1):
            if not self._is_scored(trial):
                self._score(trial)
            self.show(f"{done} of {len(self.trials)} matrices", done / len(self.trials))

    def _score(self, trial: Trial) -> None:
        store, matrix = self.workspace.store, trial.matrix
        key = _scores_key(trial, self.diagnostics, store)
        simulation = store.read_simulation(matrix.key)
        outcomes = {job.method.id: store.outcome(job, simulation.counts.index) for job in trial.jobs}
        if self.diagnostics:
            tables = score_matrix(simulation, matrix.kind, outcomes)
            tables |= measure_fidelity(matrix.cell.source.study, simulation, matrix.rng("fidelity"))
        else:
            tables = score_runs(simulation, matrix.kind, outcomes)
        # Another run on this folder may have retried a failure meanwhile.
        if key == _scores_key(trial, self.diagnostics, store):
            store.write_tables("scores", key, tables)
        else:
            self._score(trial)


def description_key(source: Source) -> str:
    return key_of(DESCRIPTION_VERSION, source.key)


class Describe(Step):
    source: Source

    def complete(self) -> bool:
        return self.workspace.store.has_tables("descriptions", description_key(self.source))

    def work(self) -> None:
        key = description_key(self.source)
        tables = describe_source(self.source.study, np.random.default_rng(int(key, 16)))
        self.workspace.store.write_tables("descriptions", key, tables)


def gather_scores(trials: Iterable[Trial], diagnostics: bool, store: Store) -> Tables:
    """Each table of scores over all trials, with the matrix's coordinates in front."""
    return _stack(
        (trial.matrix.coordinates, store.read_tables("scores", _scores_key(trial, diagnostics, store)))
        for trial in trials
    )


def gather_descriptions(sources: Iterable[Source], store: Store) -> Tables:
    return _stack(
        ({"source": source.name}, store.read_tables("descriptions", description_key(source)))
        for source in sources
    )


def _stack(parts: Iterable[tuple[Mapping[str, object], Tables]]) -> Tables:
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
