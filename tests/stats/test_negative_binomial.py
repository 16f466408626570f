import numpy as np
import pytest
from scipy import optimize, stats

from circdem.stats.log_linear import LogLinearModel
from circdem.stats.negative_binomial import below_threshold, log_density


def law(means, dispersion):
    return stats.nbinom(1 / dispersion, 1 / (1 + dispersion * means))


def test_the_density_is_scipys():
    counts, means = np.array([[0, 3, 3, 500]]), np.array([[0.1, 2, 9, 80]])
    for distinct in (None, np.unique_inverse(counts)):
        np.testing.assert_allclose(log_density(counts, means, 0.3, distinct), law(means, 0.3).logpmf(counts))


def test_moments_below_a_threshold():
    chances = law(2.5, 0.4).pmf(np.arange(4))
    hidden = stats.rv_discrete(values=(np.arange(4), chances / chances.sum()))
    expected = [np.log(chances.sum()), hidden.mean(), hidden.var()]
    np.testing.assert_allclose(np.ravel(below_threshold(np.array([2.5]), 0.4, 4)), expected)


COLUMNS = np.column_stack([np.ones(6), np.repeat([-0.5, 0.5], 3)])
BLOCKS, DEPTHS = np.tile(np.eye(3), (2, 1)), np.array([1, 2, 0.5, 1, 0.7, 1.5])
MODEL = LogLinearModel(COLUMNS, BLOCKS, DEPTHS, 2, np.array([100.0, 9.0]), block_variance=0.5, dispersion=0.2)
PRIOR_VARIANCES = np.array([100, 9, 0.5, 0.5, 0.5])


@pytest.mark.parametrize("counts", [[5, 40, 3, 19, 70, 22], [0, 3, 0, 4, 2, 9], [0, 0, np.nan, 30, 25, 41]])
def test_the_regression_finds_the_posterior_mode(counts):
    counts = np.array(counts, float)

    def loss(coefficients):
        cells = law(np.exp(MODEL.all_columns @ coefficients) * DEPTHS, 0.2)
        log_likelihood = np.nansum(np.where(counts == 0, cells.logcdf(1), cells.logpmf(counts)))
        return (coefficients**2 / PRIOR_VARIANCES).sum() / 2 - log_likelihood

    fit = MODEL.fit(counts[None])
    found = np.append(fit.coefficients, fit.block_effects)
    np.testing.assert_allclose(found, optimize.minimize(loss, np.zeros(5)).x, atol=0.03)


def test_eliminating_the_blocks_gives_the_variances_and_leverages_of_the_whole_model():
    fit, matrix = MODEL.fit(np.array([[5, 40, 3, 19, 70, 22]])), MODEL.all_columns
    weights = fit.means[0] / (1 + 0.2 * fit.means[0])
    covariance = np.linalg.inv(matrix.T * weights @ matrix + np.diag(1 / PRIOR_VARIANCES))
    np.testing.assert_allclose(np.append(fit.variances, fit.block_variances), np.diag(covariance))
    np.testing.assert_allclose(fit.leverages[0], weights * np.diag(matrix @ covariance @ matrix.T))


def test_the_priors_are_recovered():
    rng = np.random.default_rng(1)
    means = rng.lognormal(3, 1, (600, 1)) * np.exp(rng.normal(0, 0.8, (600, 3)) @ BLOCKS.T) * DEPTHS
    model = MODEL.with_fitted_priors(law(means, 0.08).rvs(random_state=rng), shrunk=np.zeros(2, bool))
    assert model.block_variance == pytest.approx(0.64, rel=0.15)
    assert model.dispersion == pytest.approx(0.08, rel=0.15)
