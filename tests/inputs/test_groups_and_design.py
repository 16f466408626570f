import pandas as pd
import pytest

from circdem.errors import InputError
from circdem.inputs import read_study, study_from_frames

NAMES = [f"s{number}" for number in range(1, 7)]
COUNTS = pd.DataFrame([range(10, 70, 10), range(1, 7)], index=["c1", "c2"], columns=NAMES)


def study(condition="aaabbb", *, options=None, **columns):
    sheet = pd.DataFrame({"sample": NAMES, "condition": list(condition), **columns})
    return study_from_frames(COUNTS, sheet, **(options or {}))


@pytest.mark.parametrize(
    ("first", "second", "reference"),
    [
        ("tumour", "Normal", "Normal"),
        ("multiple_sclerosis", "healthy_controls", "healthy_controls"),
        ("KO", "wild-type", "wild-type"),
        ("treated", "untreated", "untreated"),
        ("shMYC", "shCtrl", "shCtrl"),
        ("WT_infected", "WT_mock", "WT_mock"),
        ("WT+drug", "WT", "WT"),
        ("non-healthy", "healthy", "healthy"),
        ("case", "abnormal", "case"),
        ("vehicle", "control", "vehicle"),
        ("day20", "day1", "day1"),
    ],
)
def test_the_reference_is_the_usual_control_or_else_the_first(first, second, reference):
    found = study([first] * 3 + [second] * 3)
    assert found.group_names[0] == reference
    assert "".join(found.samples["condition"]) == ("AAABBB" if reference == first else "BBBAAA")


def test_a_named_reference_wins():
    assert study(["control"] * 3 + ["KO"] * 3, options={"reference": "ko"}).group_names == ("KO", "control")


def test_compare_keeps_two_groups_and_lists_the_rest():
    found = study("aabbcc", options={"compare": ["c", "a"]})
    assert found.group_names == ("c", "a")
    assert found.samples["condition"].to_dict() == {"s1": "B", "s2": "B", "s5": "A", "s6": "A"}
    assert found.counts.loc["c2"].tolist() == [1, 2, 5, 6]
    assert "'s3', 's4'" in found.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"compare": ["low", "hihg"]}, "Did you mean 'high'"),
        ({"compare": ["low"]}, "two different groups"),
        ({"compare": ["low", "LOW"]}, "two different groups"),
        ({"compare": ["low", "high"], "reference": "mid"}, "not one of the compared"),
    ],
)
def test_bad_choices_of_groups(options, message):
    with pytest.raises(InputError, match=message):
        study(["low", "mid", "high"] * 2, options=options)


def test_letter_case_does_not_split_a_group_but_keeps_genotypes_apart():
    found = study(["Control", "control", "CONTROL", "case", "case", "case"])
    assert (found.group_names, found.sizes) == (("Control", "case"), (3, 3))
    assert study(["Aa", "aa", "WT"] * 2, options={"compare": ["WT", "aa"]}).sizes == (2, 2)


def test_the_order_of_the_sheet_changes_nothing(matrix, sheet):
    shuffled = pd.read_csv(sheet).iloc[[3, 0, 2, 1]]
    first, second = read_study(matrix, sheet), read_study(matrix, shuffled)
    pd.testing.assert_frame_equal(first.counts, second.counts)
    pd.testing.assert_frame_equal(first.samples, second.samples)
