import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from circdem.errors import InputError
from circdem.inputs import read_dataset, read_study, with_design
from circdem.inputs.design import DesignOptions, build_design


def built(condition="aaabbb", options=None, **columns):
    names = [f"s{number + 1}" for number in range(len(condition))]
    counts = pd.DataFrame(np.random.default_rng(0).poisson(9, (3, len(names))), ["c1", "c2", "c3"], names)
    sheet = pd.DataFrame({"sample": names, "condition": list(condition), **columns})
    return build_design(read_dataset(counts, sheet), DesignOptions(**options or {}))


def design(*arguments, **columns):
    return built(*arguments, **columns)[1]


def test_subjects_and_batches_are_in_the_default_design_as_factors():
    found = design("aaaabbbb", Patient=[1, 2, 3, 4] * 2, batch=[1, 1, 2, 2, 2, 1, 1, 2], age=range(30, 38))
    assert found.formula == "~ subject + batch + condition"
    assert found.neutral_samples.to_dict("list") == {
        "condition": list("AAAABBBB"),
        "subject": ["L1", "L2", "L3", "L4"] * 2,
        "covariate_1": ["L1", "L1", "L2", "L2", "L2", "L1", "L1", "L2"],
    }


@pytest.mark.parametrize("values", ["xxxxxx", "uvwxyz", [""] * 6])
def test_a_block_with_one_level_or_one_sample_per_level_is_left_out(values):
    assert design(subject=list(values), batch=list(values)).formula == "~ condition"


def test_three_groups_give_each_against_the_reference_and_any_difference():
    found = design(["day7", "day1", "control"] * 2)
    assert [each.name for each in found.hypotheses] == ["day1_vs_control", "day7_vs_control", "condition"]
    weights = [
        found.model(each).contrast(found.neutral_samples).T.to_numpy().tolist() for each in found.hypotheses
    ]
    assert weights == [[[0, 1, 0]], [[0, 0, 1]], [[0, 1, 0], [0, 0, 1]]]


def test_a_named_contrast_is_the_first_group_over_the_second():
    found = design(["day7", "day1", "control"] * 2, {"contrast": "Day7 vs day1"})
    (hypothesis,) = found.hypotheses
    assert found.describe(hypothesis) == "log2fc is day7 (2 samples) over day1 (2 samples)."
    assert found.model(hypothesis).contrast(found.neutral_samples)["c1"].tolist() == [0, -1, 1]


def test_a_contrast_within_an_interaction_is_the_mean_over_the_samples():
    found = design("aaaaabbbbb", {"design": "~ sex * condition"}, sex=list("ffmmm" * 2))
    (hypothesis,) = found.hypotheses
    assert found.model(hypothesis).contrast(found.neutral_samples)["c1"].tolist() == [0, 0, 1, 0.6]
    assert "averaged over the samples' sex" in found.describe(hypothesis)


def test_a_tested_term_joins_the_default_design():
    found = design(
        "aaaabbbb",
        {"test": ["sex:condition", "age"]},
        sex=list("ffmm" * 2),
        age=[31, 45, 52, 38, 60, 33, 47, 41],
    )
    assert found.formula == "~ sex + condition + age + sex:condition"
    assert [(each.name, each.kind) for each in found.hypotheses] == [
        ("sex_by_condition", "interaction"),
        ("age", "slope"),
    ]
    assert found.slope_unit(found.hypotheses[1]) == pytest.approx(
        np.std([31, 45, 52, 38, 60, 33, 47, 41], ddof=1)
    )


def test_a_number_reaches_methods_alike_in_any_unit():
    centred = np.array([-2, 1, 0, 2, -1, 0])
    tables = [
        design(options={"covariates": "x"}, x=values).neutral_samples
        for values in (centred, 2021 + centred, 3e7 + 1e7 * centred)
    ]
    for table in tables[1:]:
        pd.testing.assert_frame_equal(table, tables[0], check_exact=True)


@given(
    st.text(
        st.characters(codec="utf-8", exclude_categories=["C", "Z", "M"], include_characters=" "), max_size=12
    )
)
def test_any_column_name_works_in_a_formula(middle):
    name = f"x{middle}x"
    found = design(options={"design": f"~ {name} + condition"}, **{name: list("fmfmmf")})
    assert found.terms == ((name,), ("condition",))


@pytest.mark.parametrize(
    "code", ["__import__('pathlib').Path('{0}').touch()", "I(open('{0}', 'w'))", "{{open('{0}', 'w')}}"]
)
def test_a_formula_runs_no_code(code, tmp_path):
    text = code.format(tmp_path / "made")
    with pytest.raises(InputError):
        design(options={"design": f"~ condition + {text}"})
    assert design(options={"design": f"~ `{text}` + condition"}, **{text: list("fmfmmf")}).terms[0] == (text,)
    assert not (tmp_path / "made").exists()


@given(
    st.lists(
        st.sampled_from(["sex", "condition", "+", "*", ":", "-", "(", ")", "1", "0", "~", "`", "|"]),
        max_size=7,
    )
)
def test_any_formula_gives_a_design_or_a_message(tokens):
    try:
        found = design("aaaabbbb", {"design": " ".join(tokens)}, sex=list("ffmm" * 2))
    except InputError:
        return
    assert ("condition",) in found.terms


def test_names_of_tests_are_safe_and_distinct_as_folders():
    found = design(["control", "../a b", "../a/b"] * 2)
    assert [each.name for each in found.hypotheses] == ["_a_b_vs_control", "_a_b_vs_control_2", "condition"]


def test_the_default_filter_asks_for_three_samples_or_the_smallest_group():
    assert [design(groups).feature_filter.min_samples for groups in ("aabb", "aabbbb", "aaaabbbb")] == [
        2,
        2,
        3,
    ]


def test_technical_replicates_are_added_up_on_request():
    columns = {"subject": list("wwxxyyzz"), "lane": list("12121212"), "mapped": [1000] * 8}
    plain, _ = built("aaaabbbb", {"design": "~ condition"}, **columns)
    summed, found = built("aaaabbbb", {"sum_replicates": True}, **columns)
    assert list(summed.counts) == ["s1+s2", "s3+s4", "s5+s6", "s7+s8"]
    assert summed.counts["s3+s4"].tolist() == (plain.counts["s3"] + plain.counts["s4"]).tolist()
    assert (found.formula, set(summed.samples["library_size"]), set(summed.samples["lane"])) == (
        "~ condition",
        {"2000"},
        {""},
    )


def test_small_whole_numbers_are_what_the_user_says():
    for option, columns in (("categorical", 4), ("numeric", 3)):
        found = design(options={"covariates": "x", option: "x"}, x=[1, 2, 3, 1, 2, 3])
        assert found.model(found.hypotheses[0]).matrix(found.neutral_samples).shape[1] == columns


def test_a_sample_without_its_partner_is_reported():
    assert "'s3', 's6'" in design(subject=list("xyzxyw")).notes[-1]


def test_subjects_of_one_group_alone_are_refused_with_the_comparisons_that_work():
    with pytest.raises(InputError, match=r"--compare skin,wound, and .* --compare skin,ulcer"):
        design(["skin", "wound", "ulcer"] * 2, subject=list("xxyzzw"))


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {"paired": True}, "needs a column 'subject'"),
        ({"batch": list("xyxyxy")}, {"covariates": ["bacth"]}, "Did you mean 'batch'"),
        ({"age": [1, None, 3, 4, "NA", 6]}, {}, "'age' has no value for 's2', 's5'"),
        ({"age": [1, "?", 3, 4, 5, 6]}, {}, r"holds numbers, but '\?' for 's2'"),
        ({"dose": [1, "1,500", 3, 4, 5, 6]}, {}, "decimals or thousands"),
        ({"dose": [950, "1.200", 3, 4, 5, 6]}, {}, "decimals or thousands"),
        ({"site": [1, 1, 2, 3, 3, 4]}, {}, "--categorical 'site' or --numeric 'site'"),
        ({"site": [1, 2, 3, 4, 2, 3]}, {}, "--categorical"),
        ({"site": list("xxxxxx")}, {}, "'site' has the same value"),
        ({"tube": list("uvwxyz")}, {}, "'tube' has a different label"),
        ({"batch": [1, 1, 2, 3, 3, 4]}, {}, "full rank: the column 'batch' is confounded with the groups"),
        ({"dose": [0, 0, 0, 5, 5, 5]}, {}, "'dose' is confounded"),
        ({"subject": list("xxyzzw")}, {}, "'s1', 's2' have the same subject.*--sum-replicates"),
        ({"subject": list("xyzxyz"), "sex": list("fmffmf")}, {}, "'sex' repeats what 'condition', 'subject'"),
        ({"batch": list("wxywxz"), "age": [3, 1, 4, 1, 5, 90]}, {}, "'age'.* no residual degrees of freedom"),
        ({"sex": list("fffmmf")}, {"test": "sex:condition"}, "interaction 'sex:condition' cannot be fitted"),
        ({"sex": list("fmfmmf")}, {"design": "~ condition + sex:condition"}, "needs the term 'sex'"),
        ({"sex": list("fmfmmf")}, {"design": "~ condition", "test": "sex"}, "needs the term 'sex'"),
        ({"sex": list("fmfmmf")}, {"design": "~ sex"}, "no 'condition'"),
        ({}, {"contrast": "a vs c"}, "does not name two different groups"),
    ],
)
def test_a_design_that_cannot_be_fitted_is_refused_by_name(columns, options, message):
    with pytest.raises(InputError, match=message):
        design(options=options or {"covariates": list(columns)}, **columns)


def test_two_groups_get_only_the_columns_that_are_asked_for():
    dataset, _ = built(Patient=list("xyzzyx"), rin=[7, 8.5, 7, 8.5, 10, 10], Mapped=["1,000,000"] + [2e6] * 5)
    study = read_study(dataset.counts, dataset.samples)
    assert list(with_design(study).samples) == ["condition"]
    samples = with_design(study, paired=True, covariates=["RIN"], library_sizes=True).samples
    assert list(samples) == ["condition", "library_size", "subject", "covariate_1"]
    assert samples["subject"].tolist() == ["L1", "L2", "L3", "L3", "L2", "L1"]
    assert samples["covariate_1"].tolist() == pytest.approx(np.array([-1, 0, -1, 0, 1, 1]) / np.sqrt(0.8))
