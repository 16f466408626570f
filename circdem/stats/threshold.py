"""The fewest reads with which a detector reports a circRNA."""

import numpy as np
import pandas as pd

from circdem.stats.chunks import row_chunks

MAX_THRESHOLD = 10


def threshold_of(counts: pd.DataFrame | np.ndarray) -> int:
    """Return the count below which the detector reported 0, or 1 if the matrix shows no such threshold.

    With ``n[k]`` cells that hold ``k`` reads, it is the largest ``t`` up to 10 for which each of ``n[1]``
    to ``n[t - 1]`` is below half of ``n[t] * min(1, n[t] / n[t + 1])``, by two standard errors. The second
    factor keeps frequencies that rise smoothly, as in deep data, from counting as a threshold.
    """
    values = np.asarray(counts)
    cells = np.zeros(MAX_THRESHOLD + 3)
    for chunk in row_chunks(*values.shape):
        capped = values[chunk].clip(max=len(cells) - 1).astype(np.int64)
        cells += np.bincount(capped.ravel(), minlength=len(cells))
    for threshold in range(MAX_THRESHOLD, 1, -1):
        limit = cells[threshold] ** 2 / max(cells[threshold], cells[threshold + 1], 1) / 2
        if cells[1:threshold].max() < limit - 2 * np.sqrt(limit):
            return threshold
    return 1
