from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from circdem.description.filters import LabelBlindFilter, apply_filter, passes_filter

COUNTS = [
    [0, 0, 0, 0, 0, 0, 0],
    [9, 0, 0, 0, 0, 0, 0],
    [1, 1, 0, 0, 0, 0, 0],
    [0, 1, 1, 0, 0, 0, 0],
    [1, 0, 1, 1, 0, 0, 0],
    [0, 0, 1, 1, 1, 1, 0],
    [0, 0, 1, 1, 1, 1, 1],
]


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("unfiltered", [1, 2, 3, 4, 5, 6]),
        ("smallest_group", [2, 3, 4, 5, 6]),
        ("three_samples", [4, 5, 6]),
        ("half_samples", [5, 6]),
        ("by_condition", [2, 6]),
    ],
)
def test_each_filter_keeps_the_rows_counted_by_hand(study_of, name, kept):
    assert np.flatnonzero(passes_filter(study_of(COUNTS, "AABBBBB"), name)).tolist() == kept


@given(st.sampled_from(get_args(LabelBlindFilter)), st.permutations("AABBBBB"))
def test_label_blind_filters_ignore_which_sample_has_which_label(study_of, name, labels):
    expected = apply_filter(study_of(COUNTS, "AABBBBB"), name).counts
    pd.testing.assert_frame_equal(apply_filter(study_of(COUNTS, labels), name).counts, expected)


def test_annotations_follow_their_features(study_of):
    study = study_of(COUNTS, "AABBBBB")
    study = replace(study, annotations=pd.DataFrame({"gene": list("abcdefg")}, study.counts.index))
    assert apply_filter(study, "half_samples").annotations["gene"].to_dict() == {"f5": "f", "f6": "g"}
