"""Every method's results on one matrix, as arrays aligned with the truth."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from circdem.core.outcome import Outcome, Status
from circdem.core.study import Kind, Simulation

NO_VALUES = "The method returned neither a p-value nor an adjusted p-value for any feature."


@dataclass(frozen=True, eq=False)
class Results:
    """`p` and `q` have a row per outcome and a column per feature. A run without results is all NaN."""

    simulation: Simulation
    kind: Kind
    outcomes: Mapping[str, Outcome]
    is_de: np.ndarray
    p: np.ndarray
    q: np.ndarray

    @classmethod
    def collect(cls, simulation: Simulation, kind: Kind, outcomes: Mapping[str, Outcome]) -> Self:
        features = simulation.counts.index
        p, q = np.full((2, len(outcomes), len(features)), np.nan)
        checked = dict(outcomes)
        for row, (method, outcome) in enumerate(outcomes.items()):
            if outcome.status != Status.OK or outcome.table is None or features.empty:
                continue
            table = outcome.table.reindex(features)
            p[row], q[row] = table["pvalue"], table["padj"]
            if np.isnan(p[row]).all() and np.isnan(q[row]).all():
                checked[method] = replace(outcome, status=Status.ERROR, table=None, message=NO_VALUES)
        is_de = simulation.truth["is_de"].reindex(features).to_numpy(dtype=bool)
        return cls(simulation, kind, checked, is_de, p, q)

    @property
    def methods(self) -> pd.Index:
        return pd.Index(list(self.outcomes), dtype="str", name="method")

    @property
    def failed(self) -> np.ndarray:
        return np.array([outcome.status.failed for outcome in self.outcomes.values()], dtype=bool)

    @property
    def scored(self) -> np.ndarray:
        """Which methods have anything to score. On a matrix without features, none has."""
        ok = np.array([outcome.status == Status.OK for outcome in self.outcomes.values()], dtype=bool)
        return ok & (self.is_de.size > 0)

    @property
    def has_p(self) -> np.ndarray:
        return ~np.isnan(self.p).all(axis=1)

    @property
    def evidence(self) -> np.ndarray:
        """What features are ordered by: the p-value, or the adjusted value if a method gives only that."""
        return np.where(self.has_p[:, None], self.p, self.q)


def ratio(numerator: np.ndarray | float, denominator: np.ndarray | float) -> np.ndarray:
    """The quotient, NaN where the denominator is 0."""
    return np.divide(numerator, np.where(np.equal(denominator, 0), np.nan, denominator))
