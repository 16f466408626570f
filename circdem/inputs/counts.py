"""The count matrix that every reader ends in, and the checks on it as a whole."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pandas as pd

from circdem.core.errors import InputError
from circdem.inputs.cells import counted, listed

_CELLS_AT_A_TIME = 1_000_000


@dataclass(frozen=True, eq=False)
class CountMatrix:
    """Counts without groups. The attributes are as in `circdem.core.study.Study`."""

    counts: pd.DataFrame
    annotations: pd.DataFrame
    notes: tuple[str, ...]


def count_matrix(
    values: npt.NDArray[np.float64],
    features: Sequence[str],
    samples: Sequence[str],
    annotations: dict[str, list[str]],
    notes: Sequence[str],
    source: str,
) -> CountMatrix:
    """Make a matrix of `values`, which are whole numbers or halves. Their memory is reused for the counts."""
    if not len(features):
        raise InputError(f"{source} has no rows of counts.")
    maxima = values.max(axis=0)
    whole = values.view(np.int64)
    halves = 0
    step = max(1, _CELLS_AT_A_TIME // len(samples))
    for start in range(0, len(values), step):
        block = values[start : start + step]
        rounded = np.rint(block)
        halves += int(np.count_nonzero(rounded != block))
        whole[start : start + step] = rounded
    if halves and maxima.max() <= 1:
        raise InputError(f"{source} holds only values from 0 to 1, which look like ratios. Give raw counts.")
    if empty := [sample for sample, top in zip(samples, np.rint(maxima), strict=True) if not top]:
        raise InputError(
            f"{source} has no reads at all for {listed(empty)}. Check that the detector ran, "
            "or take the sample out of the sheet."
        )
    if halves:
        notes = [*notes, f"Rounded {counted(halves, 'count')} ending in .5 to the even neighbour, as R does."]
    index = pd.Index(features, name="feature_id", dtype=str)
    return CountMatrix(
        pd.DataFrame(whole, index=index, columns=list(samples), copy=False),
        pd.DataFrame(annotations, index=index, dtype=str),
        tuple(notes),
    )
