"""The changes that a simulation plants, for any kind of hypothesis."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from circdem.core.design import Pilot
from circdem.core.model import Model, is_factor, levels_of
from circdem.simulators.settings import SimulationSettings
from circdem.simulators.spike_in import draw_log2fc


@dataclass(frozen=True, eq=False)
class Changes:
    """`truth` has a row per feature. `effects` has log2 coefficients of the `tested_columns`, per layer."""

    truth: pd.DataFrame
    effects: list[np.ndarray]


def tested_columns(model: Model, samples: pd.DataFrame) -> np.ndarray:
    """Return a column per column of the model's contrast: log means that move it by 1 and the others by 0."""
    if model.kind == "interaction":
        return model.matrix(samples).to_numpy() @ model.contrast(samples).to_numpy()
    values = samples[model.tested[0]]
    if model.kind == "slope":
        return values.to_numpy(float)[:, None]
    levels = model.levels if model.kind == "contrast" else levels_of(values)
    return np.column_stack([values == level for level in levels[1:]]).astype(float)


def draw_changes(
    pilot: Pilot, settings: SimulationSettings, changed_share: float, columns: int, rng: np.random.Generator
) -> Changes:
    """Draw which features change, and by how much.

    In a joint test one column gets the whole change, and each other a uniform share of it. For a ratio,
    `changed_share` is divided between the kinds that change it, and the kind ``both`` gets as many again
    as one of them.
    """
    features = len(pilot.counts)
    kinds = settings.changed_layers if pilot.measure == "ratio" else ("circle",)
    share = min(1, changed_share * len(kinds) / max(1, len(set(kinds) - {"both"})))
    # Two equal groups lie two standard deviations apart, so a number's change is spread over as many.
    numbers = sum(not is_factor(pilot.samples[name]) for name in pilot.model.tested)
    sizes = draw_log2fc(features, share, settings, rng) / 2**numbers
    changed = rng.permutation(np.flatnonzero(sizes))
    kind = np.full(features, "none", dtype=object)
    kind[changed] = np.resize(kinds, len(changed))
    shares = 1 - rng.random((features, columns))
    effects = sizes[:, None] * shares / shares.max(axis=1, keepdims=True)

    in_circle, in_linear, in_both = (kind == name for name in ("circle", "linear", "both"))
    log2fc = np.where(in_both, 0, sizes)
    truth = pd.DataFrame({"is_de": log2fc != 0, "log2fc": log2fc, "source_feature": pilot.counts.index})
    if pilot.measure != "ratio":
        return Changes(truth, [effects])
    signs = (in_circle | in_both, 1 * in_both - in_linear)
    return Changes(truth.assign(change=kind), [effects * sign[:, None] for sign in signs])
