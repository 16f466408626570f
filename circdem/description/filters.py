"""The five expression filters of Buratin et al. 2023. A feature is detected where its count is at least 1."""

import math
from dataclasses import replace
from typing import Literal, get_args

import pandas as pd

from circdem.core.study import MIN_DETECTIONS, Study, detected

LabelBlindFilter = Literal["unfiltered", "three_samples", "smallest_group", "half_samples"]
Filter = Literal[LabelBlindFilter, "by_condition"]

FILTERS: tuple[Filter, ...] = get_args(Filter)


def passes_filter(study: Study, name: Filter) -> pd.Series:
    """Return which features the filter keeps."""
    if name == "by_condition":
        in_b = (study.samples["condition"] == "B").to_numpy()
        present = study.counts > 0
        return present.loc[:, ~in_b].all(axis=1) | present.loc[:, in_b].all(axis=1)
    min_samples = {
        "unfiltered": 1,
        "three_samples": MIN_DETECTIONS,
        "smallest_group": min(study.sizes),
        "half_samples": math.ceil(sum(study.sizes) / 2),
    }
    return detected(study.counts, min_samples[name])


def apply_filter(study: Study, name: LabelBlindFilter) -> Study:
    """Return the study without the features that the filter discards.

    ``by_condition`` is not on offer: it looks at the labels, which biases any test that follows.
    """
    kept = passes_filter(study, name).to_numpy()
    annotations = study.annotations.loc[kept] if len(study.annotations) else study.annotations
    return replace(study, counts=study.counts.loc[kept], annotations=annotations)
