"""circdem-eb's likelihoods, labellings and calibration, each against an independent answer."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from circdem.core.model import Model
from circdem_eb.analysis import learn
from circdem_eb.calibration import TIE, false_discovery_rates
from circdem_eb.count_model import CountModel
from circdem_eb.design import build_design
from circdem_eb.evidence import weigh_evidence
from circdem_eb.grid import LOG2FC, abundance_grid, ratio_grid
from circdem_eb.hosts import host_exposures
from circdem_eb.observations import detect_threshold, observe
from circdem_eb.sample_scales import SampleScales
from tests.methods.counts import draw, groups, sheet


def design_of(samples, model=None):
    model = model or Model(tuple((name,) for name in samples))
    factors = [labels.to_numpy() for _, labels in samples.select_dtypes(exclude="number").items()]
    return build_design(model.matrix(samples).to_numpy(), model.contrast(samples).to_numpy(), factors)


def log_ratios(model, data, labelling=0):
    """The first feature's log likelihood ratios, as effects by variants."""
    tables = model.likelihoods(data, np.zeros(1))
    return tables.changed(model.weights[:, labelling])[0] - tables.unchanged[0, model.grid.shape]


def log_likelihood(counts, means, dispersion, dropout, threshold=1):
    size = 1 / dispersion
    sampled = stats.nbinom(size, size / (size + means / (1 - dropout)))
    reported = np.where(counts == 0, sampled.cdf(threshold - 1), sampled.pmf(counts))
    return np.log((1 - dropout) * reported + dropout * (counts == 0)).sum()


@pytest.mark.parametrize("threshold", [1, 2, 3])
def test_likelihood_ratios_are_those_of_scipy(threshold):
    grid, in_b = abundance_grid(), np.array([False, True, True, False, True])
    counts, noise = np.array([9.0, 0, 4, 14, 6]), np.array([1, 2, 0.5, 1, 1])
    complexity = np.array([1.3, 0.7, 1, 1, 1.1])
    model = CountModel(grid, SampleScales(np.ones(5), complexity, noise), design_of(sheet(in_b)), np.ones(5))

    ratios = log_ratios(model, observe(counts[None], threshold))

    # A plain shape, then one with dropouts that stay, and the same with dropouts that move.
    for variant in (5, 17, 29):
        shape = grid.shape[variant]
        dispersion, dropout = noise * grid.dispersion[shape], grid.dropout[shape] ** complexity
        null = optimize.minimize_scalar(
            lambda mean, *rest: -log_likelihood(counts, mean, *rest),
            bounds=(1, 30),
            args=(dispersion, dropout, threshold),
        )
        for effect in (1, 8):
            folds = 2 ** (LOG2FC[effect] * in_b)
            folds /= folds.mean()
            moved = dropout**folds if grid.moves_dropout[variant] else dropout
            expected = log_likelihood(counts, null.x * folds, dispersion, moved, threshold) + null.fun
            assert ratios[effect, variant] == pytest.approx(expected, abs=0.01)


def test_a_ratio_has_the_likelihood_of_counts_given_their_linear_counts():
    grid, in_b, ones = ratio_grid(), groups(3, 3), np.ones(6)
    counts, linear = np.array([19.0, 0, 12, 2, 3, 27]), np.array([40.0, 5, 12, 8, 30, 60])
    design = design_of(sheet(in_b))
    model = CountModel(grid, SampleScales(ones, ones, ones), design, ones)

    ratios = log_ratios(model, observe(counts[None], 2, host_exposures(linear[None], design)))

    def given_linear(ratio):
        return log_likelihood(counts, ratio * (linear + 0.5), grid.dispersion[3] + 1 / (linear + 0.5), 0, 2)

    null = optimize.minimize_scalar(lambda ratio: -given_linear(ratio), bounds=(0.01, 3))
    folds = 2 ** (LOG2FC[7] * in_b)
    assert ratios[7, 3] == pytest.approx(given_linear(null.x * folds / folds.mean()) + null.fun, abs=0.01)


def test_interpolated_likelihood_ratios_of_a_slope_are_those_of_scipy():
    grid, ones = abundance_grid(), np.ones(8)
    samples = pd.DataFrame({"covariate_1": stats.zscore([20, 24, 31, 35, 48, 50, 62, 80])})
    design = design_of(samples, Model((("covariate_1",),), "slope", ("covariate_1",), ()))
    counts = np.array([3.0, 0, 6, 4, 11, 7, 15, 22])
    model = CountModel(grid, SampleScales(ones, ones, ones), design, ones)

    for labelling, effect in ((0, 2), (0, 7), (5, 1)):
        ratios = log_ratios(model, observe(counts[None], 1), labelling)

        folds = 2 ** (LOG2FC[effect] * design.labellings[labelling, 0])
        changed, null = (
            log_likelihood(counts, counts.mean() * scale, grid.dispersion[4], 0)
            for scale in (folds / folds.mean(), 1)
        )
        assert ratios[effect, 4] == pytest.approx(changed - null, abs=0.02)


def test_poisson_counts_in_groups_of_unequal_depth_give_the_binomial_ratio():
    scales = SampleScales(np.array([0.5, 0.5, 2, 2]), np.ones(4), np.full(4, 0.05))
    model = CountModel(abundance_grid(), scales, design_of(sheet(groups(2, 2))), scales.depth)

    ratios = log_ratios(model, observe(np.array([[3.0, 2, 4, 3]]), 1))[:, 0]

    share_in_b = special.expit(np.log(4 * 2**LOG2FC))
    expected = stats.binom.logpmf(7, 12, share_in_b) - stats.binom.logpmf(7, 12, 0.8)
    assert ratios == pytest.approx(expected, abs=0.05)


def test_a_permuted_statistic_is_the_observed_one_of_that_labelling():
    rng, in_b = np.random.default_rng(1), groups(3, 4)
    counts = draw(rng, rng.lognormal(2, 1, 30), in_b, rng.normal(0, 1, 30)).astype(float)
    data, design = observe(counts, 1), design_of(sheet(in_b))
    fit = learn(data, design, None)

    first, second = (
        weigh_evidence(
            CountModel(fit.model.grid, fit.scales, replace(design, labellings=labellings), fit.scales.depth),
            fit.prior,
            data,
            np.zeros(30),
            np.log(counts.mean(axis=1)),
        )
        for labellings in (design.labellings, np.roll(design.labellings, -8, axis=0))
    )

    assert first.permuted[:, 7] == pytest.approx(second.observed, abs=TIE)


@pytest.mark.parametrize(("a", "b", "expected"), [(2, 2, 2), (3, 3, 9), (2, 4, 14), (5, 5, 60), (30, 40, 60)])
def test_labellings_are_other_and_distinct_splits(a, b, expected):
    in_b = np.random.default_rng(1).permutation(groups(a, b))

    true, *others = design_of(sheet(in_b)).labellings[:, 0] > 0

    assert (true == in_b).all()
    assert [other.sum() for other in others] == [b] * expected
    assert all(0 < (one != other).sum() < a + b for one, other in combinations([true, *others], 2))


def test_a_contrast_of_paired_groups_swaps_labels_within_subjects_and_leaves_a_third_group_alone():
    samples = pd.DataFrame({"condition": list("AAAABBBBCCCC"), "subject": ["L1", "L2", "L3", "L4"] * 3})

    labellings = design_of(samples).labellings[:, 0].reshape(-1, 3, 4)

    assert len(labellings) == 2**4 / 2
    assert np.abs(labellings[:, 0]) == pytest.approx(0.5)
    assert labellings[:, 0] == pytest.approx(-labellings[:, 1])
    assert labellings[:, 2] == pytest.approx(0)


@pytest.mark.parametrize(
    ("frequencies", "expected"),
    [([90, 60, 30], 1), ([0, 60, 50], 2), ([15, 60, 45], 2), ([0, 0, 0, 0, 9, 8], 5), ([], 1)],
)
def test_the_threshold_is_the_first_count_that_is_common(frequencies, expected):
    counts = np.repeat(np.arange(len(frequencies)) + 1, frequencies or 0)

    assert detect_threshold(np.append(counts, [0, 500])) == expected


def test_rates_are_benjamini_hochberg_on_pooled_permutation_pvalues():
    rng = np.random.default_rng(1)
    permuted = rng.integers(0, 400, (50, 9)).astype(np.float32)
    observed = np.concatenate([rng.integers(0, 370, 30), rng.integers(350, 370, 20)]).astype(float)
    pvalues = (1 + (permuted.ravel() >= observed[:, None]).sum(axis=1)) / (1 + permuted.size)

    rates = false_discovery_rates(observed, permuted, np.ones(50))

    assert rates == pytest.approx(stats.false_discovery_control(pvalues))


def test_the_tail_beyond_two_labellings_keeps_calls_without_signal_at_the_level():
    """Taken as they are, two other labellings would let a third of the runs call their best feature."""
    statistics = np.random.default_rng(1).exponential(1.5, (2000, 200, 3))

    called = sum(
        false_discovery_rates(run[:, 0], run[:, 1:], np.ones(200)).min() <= 0.05 for run in statistics
    )

    assert stats.binomtest(int(called), 2000, 0.05).pvalue > 0.001
