import numpy as np
import pytest
import statsmodels.api as sm

from circdem.description.profiles import average_log_cpm, biological_cv, pair_correlations
from circdem.stats.negative_binomial import fit_rates

IN_B = np.array([False, False, True, True])


def glm_rate(values, sizes, dispersion):
    family = sm.families.NegativeBinomial(alpha=dispersion)
    return np.exp(sm.GLM(values, np.ones(len(values)), family, exposure=sizes).fit(tol=1e-12).params[0])


@pytest.mark.parametrize("dispersion", [0.001, 1, 100])
def test_rates_match_statsmodels(dispersion):
    counts, sizes = np.array([[0.0, 0, 1, 0], [500, 2, 0, 9]]), np.array([1e3, 4e3, 2e3, 9e3])
    expected = [glm_rate(values, sizes, dispersion) for values in counts]
    assert fit_rates(counts, sizes, dispersion)[:, 0] == pytest.approx(expected, rel=1e-5)


def test_average_log_cpm_scales_the_prior_count_by_library_size():
    rate = glm_rate(np.array([0 + 1, 30 + 3]), np.array([1000 + 2, 3000 + 6]), 0.05)
    assert average_log_cpm(np.array([[0.0, 30]]), np.array([1000.0, 3000])) == pytest.approx(
        np.log2(1e6 * rate)
    )


def test_biological_cv_by_hand():
    # Variances 8 and 50 about means 4 and 10: (8 - 4 + 50 - 10) / (16 + 100).
    counts = np.array([[2.0, 6, 5, 15], [3, 3, 90, 90]])
    assert biological_cv(counts, np.ones(4), IN_B) == pytest.approx([np.sqrt(44 / 116), 0])


def test_biological_cv_ignores_a_group_of_one():
    counts = np.array([[2.0, 6, 99], [0, 0, 5]])
    assert biological_cv(counts, np.ones(3), IN_B[:3]) == pytest.approx([0.5])


def test_biological_cv_recovers_the_truth_under_unequal_depth(nb_counts):
    sizes, in_b = np.linspace(1, 4, 200), np.arange(200) % 2 == 1
    counts = nb_counts(np.random.default_rng(0), np.tile(5 * sizes * (1 + 3 * in_b), (200, 1)), 0.25)
    assert biological_cv(counts, sizes, in_b).mean() == pytest.approx(0.5, abs=0.02)


def test_correlations_by_hand_leave_out_group_differences_and_constant_features():
    # Pearson residuals: (-1, 1, -2, 2), (1, -1, -1, 1) and none.
    counts = np.array([[2.0, 6, 8, 24], [6, 2, 90, 110], [1, 1, 7, 7]])
    found = pair_correlations(counts, np.ones(4), IN_B, np.array([[0, 1], [0, 2]]))
    assert found == pytest.approx([2 / np.sqrt(10 * 4)])
