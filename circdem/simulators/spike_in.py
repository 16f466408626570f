"""The known effects that `thinning` and `negbin` impose."""

import numpy as np

from circdem.simulators.settings import SimulationSettings


def draw_log2fc(
    features: int, changed_share: float, settings: SimulationSettings, rng: np.random.Generator
) -> np.ndarray:
    """Return a log2 fold change per feature, 0 for the unchanged. A positive share changes at least one."""
    changed = max(1, round(changed_share * features)) if changed_share > 0 else 0
    upward = settings.upward_share
    # Even weights would use the random stream differently from none, and so change stored matrices.
    weights = None if upward == 0.5 else [1 - upward, upward]
    effects = rng.uniform(*settings.log2fc_range, size=changed) * rng.choice([-1, 1], changed, p=weights)
    log2fc = np.zeros(features)
    log2fc[rng.choice(features, changed, replace=False)] = effects
    return log2fc
