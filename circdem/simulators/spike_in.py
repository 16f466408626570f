"""The known effects that `thinning` and `negbin` impose."""

import numpy as np


def draw_log2fc(
    features: int, changed_share: float, log2fc_range: tuple[float, float], rng: np.random.Generator
) -> np.ndarray:
    """Per feature, log2 of B over A; 0 for the unchanged. A positive share changes at least one."""
    changed = max(1, round(changed_share * features)) if changed_share > 0 else 0
    effects = rng.uniform(*log2fc_range, size=changed) * rng.choice([-1, 1], size=changed)
    log2fc = np.zeros(features)
    log2fc[rng.choice(features, changed, replace=False)] = effects
    return log2fc
