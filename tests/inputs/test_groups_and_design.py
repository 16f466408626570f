import pandas as pd
import pytest

from circdem.core.errors import InputError
from circdem.inputs import read_study, study_from_frames, with_design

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


def test_a_design_has_only_what_was_asked_for_under_neutral_names():
    found = study(Patient=list("xyzzyx"), Age=["41,5", 50, 38, 61, 45, 52], Mapped=["1,000,000"] + [2e6] * 5)
    assert list(with_design(found).samples.columns) == ["condition"]
    designed = with_design(found, paired=True, covariates=["age"], library_sizes=True)
    assert designed.samples.to_dict("list") == {
        "condition": list("AAABBB"),
        "library_size": [1e6] + [2e6] * 5,
        "subject": ["L1", "L2", "L3", "L3", "L2", "L1"],
        "covariate_1": [41.5, 50, 38, 61, 45, 52],
    }
    assert designed.notes[-1] == "The covariate 'age' is treated as a number."


def test_factors_and_numbers_that_may_be_codes_are_reported():
    designed = with_design(study(sex=list("fmfmmf"), x=[1, 2, 3, 1, 2, 3]), covariates=["sex", "x"])
    assert designed.samples["covariate_1"].tolist() == ["L1", "L2", "L1", "L2", "L2", "L1"]
    assert "factor with 2 levels" in designed.notes[-2]
    assert "If its values are labels" in designed.notes[-1]


def test_the_unit_of_a_covariate_does_not_affect_the_rank():
    seconds = [1.7e9 + offset for offset in (0, 5, 3, 9, 1, 4)]
    assert with_design(study(time=seconds), covariates=["time"]).samples["covariate_1"].tolist() == seconds


def test_a_sample_without_its_partner_is_reported():
    assert "'s3', 's6'" in with_design(study(subject=list("xyzxyw")), paired=True).notes[-1]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {"paired": True}, "--paired needs a column 'subject'"),
        ({}, {"library_sizes": True}, "needs a column 'library_size'"),
        ({"batch": list("xyxyxy")}, {"covariates": ["bacth"]}, "Did you mean 'batch'"),
        ({"age": [1, None, 3, 4, "NA", 6]}, {}, "'age' has no value for 's2', 's5'"),
        ({"age": [1, "?", 3, 4, 5, 6]}, {}, r"holds numbers, but '\?' for 's2'"),
        ({"dose": [1, "1,500", 3, 4, 5, 6]}, {}, "decimals or thousands"),
        ({"dose": [950, "1.200", 3, 4, 5, 6]}, {}, "decimals or thousands"),
        ({"site": list("xxxxxx")}, {}, "'site' has the same value"),
        ({"tube": list("uvwxyz")}, {}, "'tube' has a different label"),
        ({"batch": list("xxyzzz")}, {}, "full rank: the column 'batch' is confounded with the groups"),
        ({"dose": [0, 0, 0, 5, 5, 5]}, {}, "'dose' is confounded"),
        ({"subject": list("xxyzzw")}, {"paired": True}, "'subject' is confounded"),
        (
            {"subject": list("xyzxyz"), "sex": list("fmffmf")},
            {"paired": True, "covariates": ["sex"]},
            "'sex' repeats what the groups and 'subject'",
        ),
        ({"batch": list("wxywxz"), "age": [3, 1, 4, 1, 5, 9]}, {}, "'age'.* no residual degrees of freedom"),
        ({"mapped": [0, *[1e6] * 5]}, {"library_sizes": True}, "size of 's1' is '0'"),
        ({"mapped": [0.9] * 6}, {"library_sizes": True}, "not millions or size factors"),
    ],
)
def test_designs_that_cannot_be_fitted(columns, options, message):
    found = study(**columns)
    with pytest.raises(InputError, match=message):
        with_design(found, **(options or {"covariates": list(columns)}))
