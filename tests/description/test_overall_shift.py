import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

from circdem.core.design import Hypothesis
from circdem.core.model import Model
from circdem.description.overall_shift import Shift, describe, overall_shift
from tests.description.studies import invent, read_folder
from tests.support.shared import shared_path

pytestmark = pytest.mark.filterwarnings("error")
MAIN = (("condition",), ("covariate_1",), ("covariate_2",))
PRODUCT = ("condition", "covariate_2")


def two_groups(counts, sizes):
    samples = pd.DataFrame({"condition": np.repeat(["A", "B"], counts.shape[1] // 2)}, counts.columns)
    return overall_shift(counts, pd.Series(sizes, counts.columns), samples, Model())


@pytest.fixture(scope="module")
def deep():
    """Counts so large that no threshold touches them, with the response that statsmodels is given."""
    rng = np.random.default_rng(0)
    samples = pd.DataFrame(
        {"condition": list("ABC" * 6), "covariate_1": ["L1", "L2"] * 9, "covariate_2": rng.normal(size=18)}
    )
    counts = pd.DataFrame(rng.poisson(500 * rng.lognormal(0, 0.3, 18), (50, 18)))
    sizes = pd.Series(rng.uniform(2e7, 4e7, 18))
    return counts, sizes, samples.assign(y=np.log2(counts.sum() / sizes))


@pytest.mark.parametrize(
    ("model", "difference"),
    [
        (Model(MAIN, levels=("B", "C")), "condition[T.C] - condition[T.B]"),
        (Model(MAIN, "slope", ("covariate_2",), ()), "covariate_2"),
    ],
)
def test_an_estimate_agrees_with_statsmodels(deep, model, difference):
    expected = smf.ols("y ~ condition + covariate_1 + covariate_2", deep[2]).fit().t_test(difference)
    shift = overall_shift(*deep, model)
    assert [shift.log2fc, shift.lower, shift.upper, shift.pvalue] == pytest.approx(
        [expected.effect[0], *expected.conf_int()[0], float(expected.pvalue)]
    )
    assert overall_shift(*deep, model, slope_unit=10).upper == pytest.approx(shift.upper / 10)


@pytest.mark.parametrize(
    ("model", "reduced", "added"),
    [
        (Model(MAIN, "any_difference", levels=()), "covariate_1 + covariate_2", "condition"),
        (
            Model((*MAIN, PRODUCT), "interaction", PRODUCT, ()),
            "condition + covariate_1 + covariate_2",
            ":".join(PRODUCT),
        ),
    ],
)
def test_a_joint_test_agrees_with_statsmodels(deep, model, reduced, added):
    fits = (smf.ols(f"y ~ {terms}", deep[2]).fit() for terms in (reduced, f"{reduced} + {added}"))
    shift = overall_shift(*deep, model)
    assert shift.pvalue == pytest.approx(anova_lm(*fits)["Pr(>F)"][1])
    assert np.isnan([shift.log2fc, shift.lower, shift.upper]).all()
    assert "fold change" not in describe(shift)


def test_a_doubling_of_every_circrna_is_found():
    shift = two_groups(read_folder(shared_path("cases", "defaults", "global-shift")).counts, 3e7)
    assert 0.5 < shift.lower < 1 < shift.upper < 1.5


@pytest.mark.parametrize("threshold", [2, 5])
def test_depth_and_a_detectors_threshold_make_no_shift(threshold):
    depths = np.repeat([1, 4], 5)
    counts = invent(0, features=20_000, changed=0, depths=depths, depth_sd=0, threshold=threshold).counts
    assert np.log2(counts.iloc[:, 5:].sum().mean() / counts.iloc[:, :5].sum().mean() / 4) > 0.06
    assert two_groups(counts, depths * 3e7).log2fc == pytest.approx(0, abs=0.03)


def test_equal_or_empty_samples_give_no_shift_and_two_give_no_test():
    for count in (0, 20):
        assert two_groups(pd.DataFrame(np.full((5, 4), count)), 3e7).pvalue == pytest.approx(1)
    shift = two_groups(pd.DataFrame([[1000, 4000]]), 3e7)
    assert shift.log2fc == pytest.approx(2)
    assert "cannot be tested" in describe(shift)


def test_the_sentence_names_the_groups_and_claims_only_what_is_significant():
    hypothesis = Hypothesis("t", "contrast", ("condition",), ("control", "tumour"))
    assert describe(Shift("contrast", -1, -1.2, -0.8, 0.001), hypothesis) == (
        "Overall, back-spliced reads per mapped read are 0.5 times as many in tumour as in control "
        "(log2 fold change -1, 95% interval -1.2 to -0.8, p = 0.001)."
    )
    assert "do not clearly differ" in describe(Shift("contrast", -1, -3, 1, 0.3))
    slope = describe(Shift("slope", 0.02, 0.01, 0.03, 0.001), Hypothesis("age", "slope", ("age",)))
    assert "change with age (log2 fold change 0.02 per unit," in slope
