"""Samples that would spoil a test: failed libraries, and copies of another sample."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from circdem.core.dataset import Dataset
from circdem.errors import InputError
from circdem.inputs.cells import quoted

# Shares of the median sample's reads.
_FAILED, _SHALLOW = 0.01, 0.1
# The sum of fewer features than this is no measure of depth.
_MIN_FEATURES = 5
# With fewer features or fewer distinct counts, two samples can agree by chance.
_MIN_DETECTED, _MIN_DISTINCT = 10, 3


def check_samples(dataset: Dataset, *, keep_shallow: bool = False) -> Dataset:
    """Return `dataset` with a note on shallow samples, or refuse copies and failed libraries by name."""
    totals = pd.Series(dataset.counts.to_numpy().sum(axis=0), index=dataset.counts.columns)
    _refuse_copies(dataset.counts, totals)
    if len(dataset.counts) < _MIN_FEATURES:
        return dataset
    median = totals.median()

    def below(share: float) -> str:
        low = totals[totals < share * median]
        names = ", ".join(f"{quoted(str(sample))} ({reads:,})" for sample, reads in low.items())
        return (
            names and f"Under {share:.0%} of the median sample's {median:,.0f} back-spliced reads: {names}."
        )

    if not keep_shallow and (failed := below(_FAILED)):
        raise InputError(
            f"{failed} Such a library has probably failed, and distorts the tests. "
            "Take it out of the sample sheet, or keep it with --keep-shallow."
        )
    if shallow := below(_SHALLOW):
        return replace(dataset, notes=(*dataset.notes, f"{shallow} Check so shallow a library."))
    return dataset


def _refuse_copies(counts: pd.DataFrame, totals: pd.Series) -> None:
    earlier: dict[int, list[str]] = defaultdict(list)
    for sample in totals.index[totals.duplicated(keep=False)]:
        values = counts[sample].to_numpy()
        if np.count_nonzero(values) < _MIN_DETECTED or len(pd.unique(values)) < _MIN_DISTINCT:
            continue
        alike = earlier[hash(values.tobytes())]
        for other in alike:
            if np.array_equal(values, counts[other]):
                raise InputError(
                    f"The samples {quoted(other)} and {quoted(sample)} have identical counts, so one is a "
                    "copy of the other. Mend the counts, or take one out of the sample sheet."
                )
        alike.append(sample)
