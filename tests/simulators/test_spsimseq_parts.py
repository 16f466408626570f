"""SPsimSeq's numerical parts against independent libraries and hand calculations."""

import numpy as np
import pytest
import statsmodels.api as sm

from circdem.simulators import SimulationSettings
from circdem.simulators.correlation import lowess
from circdem.simulators.densities import Densities, histograms
from circdem.simulators.poisson_regression import fit_poisson
from circdem.simulators.spsimseq import SPsimSeq
from tests.simulators.sources import made_up_source, study_of
from tests.support.shared import shared_study


def test_poisson_regression_matches_statsmodels_and_ignores_padding():
    rng = np.random.default_rng(1)
    x, offsets = rng.uniform(1, 4, (2, 3, 12))
    counts, design = rng.poisson(np.exp(offsets - x / 3)), np.stack([x**0, x, x**2])
    used = np.arange(12) < np.array([[12], [9], [6]])
    fits = fit_poisson(counts, design, offsets, used)
    for row, kept in enumerate(used):
        model = sm.GLM(counts[row, kept], design[:, row, kept].T, sm.families.Poisson(), offsets[row, kept])
        np.testing.assert_allclose(fits.coefficients[row], model.fit().params, rtol=1e-6)
        np.testing.assert_allclose(fits.wald_ratios()[row], model.fit().tvalues, rtol=1e-3)


def test_a_repeated_column_makes_a_fit_deficient_but_not_failed():
    fits = fit_poisson(np.array([[1, 2, 6]]), np.ones((2, 1, 3)), np.zeros((1, 3)), np.ones((1, 3), bool))
    assert (fits.failed[0], fits.good[0]) == (False, False)
    np.testing.assert_allclose(fits.coefficients, [[np.log(3), 0]])


def test_lowess_matches_statsmodels_despite_outliers():
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 3, 300)
    y = np.sin(x) + rng.normal(0, 0.1, 300) + 5 * (rng.random(300) < 0.05)
    grid, curve = lowess(x, y)
    np.testing.assert_allclose(curve, sm.nonparametric.lowess(y, x, frac=0.5, xvals=grid), atol=1e-3)


def test_bins_are_closed_on_the_right_and_a_constant_gets_one():
    binned = histograms(np.array([[0, 1, 1.5, 2, 4], [0] * 5, [2.5] * 5]))
    np.testing.assert_array_equal(binned.counts, [[2, 2, 0, 1], [5, 0, 0, 0], [5, 0, 0, 0]])
    np.testing.assert_array_equal(binned.used.sum(axis=1), [4, 1, 1])
    np.testing.assert_allclose(binned.midpoints[:, 0], [0.5, -0.5, 2.5], atol=1e-6)


def test_the_first_nearest_bin_is_chosen():
    law = Densities(np.zeros(1), np.ones(1), np.zeros(1), np.array([[0.2, 0, 0.4, 0.4, 0]]))
    values = law.sample(np.array([0]), np.array([[0, 0.39, 0.41, 0.79, 0.81, 1]]), np.random.default_rng(1))
    np.testing.assert_array_equal(np.floor(values), [[0, 0, 2, 2, 3, 3]])


def test_the_source_filter_gives_the_published_number_of_features():
    simulator = SPsimSeq(shared_study("ipf_lung"), SimulationSettings())
    assert (len(simulator.loadings), len(simulator.candidates)) == (2485, 20)


def test_without_candidates_the_changed_rows_are_missing():
    counts = np.tile(made_up_source(features=100, typical_mean=100).counts.to_numpy()[:, :12], 2)
    simulator = SPsimSeq(study_of(counts, (12, 12)), SimulationSettings())
    truth = simulator.draw((5, 5), "signal", np.random.default_rng(1)).truth
    assert (len(truth), truth["is_de"].sum()) == (90, 0)


@pytest.mark.parametrize("rows", [50, 1000])
def test_the_number_of_rows_can_be_set(rows):
    simulator = SPsimSeq(made_up_source(), SimulationSettings(spsimseq_features=rows))
    assert len(simulator.draw_raw((3, 3), 0.1, np.random.default_rng(1)).counts) == rows
