import numpy as np
import pytest
from scipy import optimize, stats

from circdem.simulators.dispersion import DispersionPrior, dispersion_grid, fit_prior, profile_log_likelihood


def test_the_grid_is_as_dense_whatever_its_limit():
    np.testing.assert_allclose(dispersion_grid(10), np.geomspace(0.003, 10, 25))
    np.testing.assert_allclose(dispersion_grid(100), np.geomspace(0.003, 100, 32))


def adjusted_by_scipy(counts, sizes, dispersion):
    def loss(log_rate):
        return -stats.nbinom.logpmf(
            counts, 1 / dispersion, 1 / (1 + dispersion * np.exp(log_rate) * sizes)
        ).sum()

    best = optimize.minimize_scalar(loss, bounds=(-15, 15), options={"xatol": 1e-8})
    means = np.exp(best.x) * sizes
    return -best.fun - np.log(np.sum(means / (1 + dispersion * means))) / 2


@pytest.mark.parametrize("counts", [[3, 0, 7, 1, 0, 0], [0, 0, 0, 0, 4, 1], [90000, 0, 1, 250, 300, 12]])
@pytest.mark.parametrize("sizes", [[1, 2, 0.7, 1.5, 1, 3], [1, 500, 20, 0.1, 80, 3]])
def test_the_likelihood_matches_a_direct_maximisation(counts, sizes):
    counts, sizes, in_b = np.array(counts), np.array(sizes), np.repeat([False, True], 3)
    grid = dispersion_grid(100)[::6]
    groups = [group for group in (in_b, ~in_b) if counts[group].any()]
    expected = np.array(
        [sum(adjusted_by_scipy(counts[g], sizes[g], point) for g in groups) for point in grid]
    )
    actual = profile_log_likelihood(counts[None], sizes, in_b, grid)[0]
    np.testing.assert_allclose(actual - actual[-1], expected - expected[-1], atol=1e-3)


def test_the_prior_recovers_the_trend_and_spread_behind_the_counts():
    rng = np.random.default_rng(1)
    means = rng.lognormal(3, 1.2, 3000)

    def trend(means):
        return 0.5 - 0.9 * np.log(means) + 0.08 * np.log(means) ** 2

    dispersions = np.exp(rng.normal(trend(means), 0.6))[:, None]
    counts = rng.poisson(means[:, None] * rng.gamma(1 / dispersions, dispersions, (3000, 12)))
    counts = counts[counts.any(axis=1)]
    grid = dispersion_grid(100)
    log_likelihood = profile_log_likelihood(counts, np.ones(12), np.repeat([False, True], 6), grid)
    prior = fit_prior(log_likelihood, counts.mean(axis=1), grid)
    probes = np.array([5, 20, 100])
    np.testing.assert_allclose(prior.trend(probes), trend(probes), atol=0.1)
    assert prior.sd == pytest.approx(0.6, abs=0.06)


def test_the_posterior_is_prior_times_likelihood():
    prior = DispersionPrior(np.exp([-1, 0, 1]), centre=0, coefficients=np.array([0, 1, 0]), sd=1)
    expected = np.array([4 * np.exp(-2), 2 * np.exp(-0.5), 1])
    np.testing.assert_allclose(
        prior.posterior(np.log([[4, 2, 1]]), np.exp([1]))[0], expected / expected.sum()
    )
