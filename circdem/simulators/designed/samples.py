"""The samples of a study that has the pilot's pattern and another number of samples per group."""

from collections import Counter

import numpy as np
import pandas as pd

from circdem.core.design import Pilot
from circdem.core.model import has_full_rank, is_factor, levels_of

ATTEMPTS = 10


def resized(
    pilot: Pilot, samples_per_group: int | None, rng: np.random.Generator
) -> tuple[np.ndarray, pd.DataFrame] | None:
    """Return each new sample's position in the pilot, and their table; None if no choice can be fitted."""
    if samples_per_group is None:
        return np.arange(len(pilot.samples)), pilot.samples.reset_index(drop=True)
    # The fixed stream makes sure that a size which `obstacle` has passed can always be drawn.
    for stream in (rng, np.random.default_rng(0)):
        for _ in range(ATTEMPTS):
            sources, samples = _choose(pilot.samples, samples_per_group, stream)
            if _can_be_fitted(pilot, samples):
                return sources, samples
    return None


def _can_be_fitted(pilot: Pilot, samples: pd.DataFrame) -> bool:
    tested_factors = [name for name in pilot.model.tested if is_factor(samples[name])]
    if any(samples[name].nunique() < pilot.samples[name].nunique() for name in tested_factors):
        return False
    matrix = pilot.model.matrix(samples)
    return len(matrix) > matrix.shape[1] and has_full_rank(matrix)


def _choose(
    samples: pd.DataFrame, per_group: int, rng: np.random.Generator
) -> tuple[np.ndarray, pd.DataFrame]:
    """Take whole subjects (or single samples) in turn until each group is full, repeating them as needed.

    Subjects that agree in all factors form a stratum. Each stratum gives one subject first, and the rest
    are spaced evenly, so that strata keep their shares wherever the taking stops.
    """
    units = pd.factorize(samples["subject"])[0] if "subject" in samples else np.arange(len(samples))
    factors = samples[[name for name in samples if name != "subject" and is_factor(samples[name])]].to_numpy()
    strata: dict[tuple[tuple[str, ...], ...], list[np.ndarray]] = {}
    for unit in rng.permutation(units.max() + 1):
        members = np.flatnonzero(units == unit)
        strata.setdefault(tuple(sorted(map(tuple, factors[members]))), []).append(members)
    copies = -(-per_group // samples["condition"].value_counts().min())
    turns = [
        ((rank + 0.5) / len(stratum) if rank else 0, stratum[rank % len(stratum)])
        for stratum in strata.values()
        for rank in range(copies * len(stratum))
    ]
    conditions, taken, chosen = samples["condition"].to_numpy(), Counter[str](), []
    for subject, (_, members) in enumerate(sorted(turns, key=lambda turn: turn[0])):
        for source in members:
            taken[conditions[source]] += 1
            if taken[conditions[source]] <= per_group:
                chosen.append((subject, source))
    subjects, sources = np.array(chosen).T
    order = np.argsort(pd.Categorical(conditions[sources], levels_of(conditions)).codes, kind="stable")
    table = samples.iloc[sources[order]].reset_index(drop=True)
    if "subject" in table:
        table["subject"] = [f"L{number + 1}" for number in pd.factorize(subjects[order])[0]]
    return sources[order], table
