"""The fold change of a circRNA's linear host."""

import numpy as np

# Features whose normal equations are held in memory at once, times their size.
CELLS_PER_BLOCK = 2_000_000


def host_log2fc(
    linear: np.ndarray, design: np.ndarray, contrast: np.ndarray, library_sizes: np.ndarray | None = None
) -> np.ndarray:
    """Return each row's least-squares contrast of ``log2(linear + 0.5) - log2(size)``, over its known cells.

    Without library sizes, a sample's size is its median ratio to the rows' geometric means. The result is
    NaN where the known cells cannot estimate the contrast.
    """
    logs = np.ma.masked_invalid(np.log2(linear + 0.5))
    if library_sizes is None:
        logs = logs - np.ma.median(logs - logs.mean(axis=1, keepdims=True), axis=0)
    else:
        logs = logs - np.log2(library_sizes)
    known, values = ~np.ma.getmaskarray(logs), logs.filled(0)
    patterns, pattern_of = np.unique(known, axis=0, return_inverse=True)
    weights = np.empty(patterns.shape)
    step = max(1, CELLS_PER_BLOCK // design.size)
    for start in range(0, len(patterns), step):
        masked = patterns[start : start + step, :, None] * design
        block = contrast @ np.linalg.pinv(masked, rtol=1e-9)
        estimable = np.isclose(np.einsum("fs,fsp->fp", block, masked), contrast, atol=1e-6).all(axis=1)
        weights[start : start + step] = np.where(estimable[:, None], block, np.nan)
    return np.einsum("fs,fs->f", weights[pattern_of.ravel()], values)
