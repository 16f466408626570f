import numpy as np
import pytest
from scipy import optimize, special, stats
from statsmodels.discrete.count_model import ZeroInflatedNegativeBinomialP
from statsmodels.discrete.discrete_model import NegativeBinomial

from circdem.description.count_models import fit_nb, fit_zinb

SIZES = np.linspace(0.5, 2, 60)
GROUPS = np.arange(60) % 2
DESIGN = np.eye(2)[GROUPS]


def test_nb_matches_statsmodels(nb_counts):
    counts = nb_counts(np.random.default_rng(0), np.outer([1, 5, 300], SIZES * (1 + GROUPS)), 0.8)
    fit = fit_nb(counts, SIZES, GROUPS)
    for row, values in enumerate(counts):
        model = NegativeBinomial(values, DESIGN, exposure=SIZES)
        expected = model.fit(start_params=[*np.log([values.mean()] * 2), 1], disp=False, maxiter=200)
        assert fit.log_likelihood[row] == pytest.approx(expected.llf, abs=1e-4)
        assert fit.dispersion[row] == pytest.approx(expected.params[-1], rel=1e-3)
        assert fit.means[row] == pytest.approx(expected.predict(), rel=1e-3)


def test_zinb_matches_statsmodels(nb_counts):
    rng = np.random.default_rng(0)
    counts = nb_counts(rng, np.outer([8, 40], SIZES * (1 + GROUPS)), 0.4) * (rng.random((2, 60)) > 0.3)
    fit = fit_zinb(counts, SIZES, GROUPS, fit_nb(counts, SIZES, GROUPS))
    for row, values in enumerate(counts):
        model = ZeroInflatedNegativeBinomialP(values, DESIGN, exposure=SIZES)
        # Its gradient method steps to a negative dispersion, so it gets the simplex.
        start = [-1, 3, 3, 0.5]
        expected = model.fit(start_params=start, method="nm", xtol=1e-6, maxiter=2000, disp=False)
        assert fit.log_likelihood[row] == pytest.approx(expected.llf, abs=1e-4)
        assert fit.inflation[row] == pytest.approx(special.expit(expected.params[0]), abs=1e-3)
        assert fit.expected_mean[row] == pytest.approx(expected.predict().mean(), rel=1e-3)
        zeros = np.exp(
            ZeroInflatedNegativeBinomialP(0 * values, DESIGN, exposure=SIZES).loglikeobs(expected.params)
        )
        assert fit.expected_zero_share[row] == pytest.approx(zeros.mean(), abs=1e-3)


@pytest.mark.parametrize(
    "values",
    [
        [0, 0, 0, 0, 0, 0, 0, 1],
        [0, 0, 0, 0, 0, 0, 0, 900],
        [0, 2, 0, 2, 2, 0, 3, 2],
        [0, 0, 9, 0, 1, 0, 40, 2],
        [5, 0, 6, 0, 4, 0, 7, 0],
    ],
)
def test_a_general_optimiser_finds_no_higher_peak_on_sparse_counts(values):
    counts, sizes, groups = np.array([values], dtype=float), np.linspace(1, 2, 8), GROUPS[:8]

    def loss(parameters):
        shape, means, inflation = np.exp(parameters[2]), np.exp(parameters[groups]) * sizes, parameters[3]
        nb = stats.nbinom.pmf(values, shape, shape / (shape + means))
        return -np.log(inflation * (counts[0] == 0) + (1 - inflation) * nb + 1e-300).sum()

    bounds = [(-20, 10), (-20, 10), (-6, 12), (0, 0.99)]
    level = np.log(max(values))
    starts = [[level, level, -1, 0.05], [level, level, 2, 0.5]]
    best = -min(optimize.minimize(loss, start, bounds=bounds).fun for start in starts)
    fit = fit_zinb(counts, sizes, groups, fit_nb(counts, sizes, groups))
    assert fit.log_likelihood[0] > best - 1e-3
    found = [*np.log(fit.means[0, :2] / sizes[:2]), -np.log(fit.dispersion[0]), fit.inflation[0]]
    assert fit.log_likelihood[0] == pytest.approx(-loss(np.array(found)), abs=1e-6)


def test_constant_counts_reach_the_poisson_limit_without_inflation():
    counts, sizes, groups = np.full((1, 6), 4.0), np.ones(6), GROUPS[:6]
    fit = fit_zinb(counts, sizes, groups, fit_nb(counts, sizes, groups))
    assert fit.log_likelihood[0] == pytest.approx(6 * stats.poisson.logpmf(4, 4), abs=1e-3)
    assert fit.inflation[0] == 0
