"""circdem-eb, imported on the host. The contract and degenerate-input tests run it in its container."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from circdem_eb import count_model, evidence, method, permutations, priors, sample_scales


def draw(rng, means, in_b, log2fc=0.0, depth=1.0, dispersion=0.15):
    expected = means[:, None] * depth * 2 ** (np.reshape(log2fc, (-1, 1)) * (in_b - 0.5))
    return rng.negative_binomial(1 / dispersion, 1 / (1 + dispersion * expected))


def run(counts, in_b, **columns):
    samples = pd.DataFrame({"condition": np.where(in_b, "B", "A"), **columns})
    return method.run_method(pd.DataFrame(counts), samples, {}, None)


def groups(a, b):
    return np.repeat([False, True], (a, b))


def log_likelihood(counts, means, dispersion, dropout):
    size = 1 / dispersion
    sampled = stats.nbinom.pmf(counts, size, size / (size + means / (1 - dropout)))
    return np.log((1 - dropout) * sampled + dropout * (counts == 0)).sum()


def test_likelihood_ratios_are_those_of_scipy():
    grid, in_b = count_model, np.array([False, True, True, False, True])
    counts, noise = np.array([9.0, 0, 4, 14, 6]), np.array([1, 2, 0.5, 1, 1])
    complexity = np.array([1.3, 0.7, 1, 1, 1.1])
    model = grid.CountModel(sample_scales.SampleScales(np.ones(5), complexity, noise), in_b.mean())
    tables = model.likelihoods(counts[None])
    changed = tables.changed(model.design(in_b[None])[0])[0]

    # A plain shape, then one with dropouts that stay, and the same with dropouts that move.
    for variant in (5, 17, 29):
        shape = grid.SHAPE_OF_VARIANT[variant]
        dispersion, dropout = noise * grid.DISPERSION[shape], grid.DROPOUT[shape] ** complexity
        null = optimize.minimize_scalar(
            lambda mean, *rest: -log_likelihood(counts, mean, *rest),
            bounds=(1, 30),
            args=(dispersion, dropout),
        )
        for effect in (1, 8):
            folds = 2 ** (grid.LOG2FC[effect] * in_b)
            folds /= folds.mean()
            moved = dropout**folds if grid.MOVES_DROPOUT[variant] else dropout
            expected = log_likelihood(counts, null.x * folds, dispersion, moved) + null.fun
            assert changed[effect, variant] - tables.unchanged[0, shape] == pytest.approx(expected, abs=0.01)


def test_poisson_counts_in_groups_of_unequal_depth_give_the_binomial_ratio():
    grid, in_b, depth = count_model, groups(2, 2), np.array([0.5, 0.5, 2, 2])
    model = grid.CountModel(sample_scales.SampleScales(depth, np.ones(4), np.full(4, 0.05)), 0.5)
    tables = model.likelihoods(np.array([[3.0, 2, 4, 3]]))

    ratios = tables.changed(model.design(in_b[None])[0])[0, :, 0] - tables.unchanged[0, 0]

    share_in_b = special.expit(np.log(4 * 2**grid.LOG2FC))
    expected = stats.binom.logpmf(7, 12, share_in_b) - stats.binom.logpmf(7, 12, 0.8)
    assert ratios == pytest.approx(expected, abs=0.05)


def test_a_permuted_statistic_is_the_observed_one_of_that_labelling():
    rng, in_b = np.random.default_rng(1), groups(3, 4)
    counts = draw(rng, rng.lognormal(2, 1, 30), in_b, rng.normal(0, 1, 30)).astype(float)
    scales = sample_scales.estimate_scales(counts, np.ones(30), None)
    model, abundance = count_model.CountModel(scales, in_b.mean()), np.log(counts.mean(axis=1))
    tables = model.likelihoods(counts)
    prior = priors.fit_prior(tables.unchanged, tables.changed(model.design(in_b[None])[0]), abundance)
    others = permutations.other_labellings(in_b)

    first = evidence.weigh_evidence(counts, abundance, model, prior, in_b, others)
    second = evidence.weigh_evidence(counts, abundance, model, prior, others[7], others)

    assert first.permuted[:, 7] == pytest.approx(second.observed, abs=permutations.TIE)


@pytest.mark.parametrize(
    ("a", "b", "expected"), [(2, 2, 2), (3, 3, 9), (2, 4, 14), (5, 5, 100), (30, 40, 100)]
)
def test_labellings_are_other_and_distinct_splits(a, b, expected):
    in_b = np.random.default_rng(1).permutation(groups(a, b))

    others = permutations.other_labellings(in_b)

    assert others.sum(axis=1).tolist() == [b] * expected
    assert all(0 < (one != other).sum() < a + b for one, other in combinations([in_b, *others], 2))


def test_rates_are_benjamini_hochberg_on_pooled_permutation_pvalues():
    rng = np.random.default_rng(1)
    permuted = rng.integers(0, 400, (50, 9)).astype(np.float32)
    observed = np.concatenate([rng.integers(0, 370, 30), rng.integers(350, 370, 20)]).astype(float)
    pvalues = (1 + (permuted.ravel() >= observed[:, None]).sum(axis=1)) / (1 + permuted.size)

    rates = permutations.false_discovery_rates(observed, permuted, np.ones(50))

    assert rates == pytest.approx(stats.false_discovery_control(pvalues))


def test_the_tail_beyond_two_labellings_keeps_calls_without_signal_at_the_level():
    """Taken as they are, two other labellings would let a third of the runs call their best feature."""
    statistics = np.random.default_rng(1).exponential(1.5, (2000, 200, 3))

    called = sum(
        permutations.false_discovery_rates(run[:, 0], run[:, 1:], np.ones(200)).min() <= 0.05
        for run in statistics
    )

    assert stats.binomtest(int(called), 2000, 0.05).pvalue > 0.001


@pytest.mark.parametrize("sizes", [(3, 3), (3, 8)])
def test_pvalues_are_calibrated_at_low_and_high_counts_with_a_threshold_and_a_noisy_sample(sizes):
    rng, in_b = np.random.default_rng(1), groups(*sizes)
    means = np.repeat([1.5, 40], 600)
    noisy = np.exp(np.outer(rng.normal(0, 0.8, 1200), np.arange(len(in_b)) == 0))
    counts = draw(rng, means, in_b, depth=noisy * rng.uniform(0.7, 1.4, len(in_b)))
    counts[counts == 1] = 0

    table = run(counts, in_b)

    for mean in (1.5, 40):
        pvalues = table["pvalue"][(means == mean) & counts.any(axis=1)]
        assert stats.binomtest(int((pvalues <= 0.1).sum()), len(pvalues), 0.1).pvalue > 0.001


def test_sparse_features_do_not_dilute_the_others():
    rng, in_b = np.random.default_rng(1), groups(4, 4)
    log2fc = np.repeat([1.5, -1.5, 0], [20, 20, 260])
    abundant, sparse = draw(rng, np.full(300, 30), in_b, log2fc), draw(rng, np.full(4000, 0.2), in_b)

    alone, diluted = (
        run(counts, in_b)["padj"][:40] <= 0.05 for counts in (abundant, np.vstack([abundant, sparse]))
    )

    in_a_mean, in_b_mean = abundant[:, ~in_b].mean(axis=1), abundant[:, in_b].mean(axis=1)
    wald = np.log(in_b_mean / in_a_mean) / np.sqrt((1 / in_a_mean + 1 / in_b_mean + 2 * 0.15) / 4)
    knowing_the_dispersion = stats.false_discovery_control(2 * stats.norm.sf(np.abs(wald)))[:40] <= 0.05
    assert alone.sum() >= 2 / 3 * knowing_the_dispersion.sum() > 0
    assert diluted.sum() >= 0.9 * alone.sum()


def test_changes_that_all_go_one_way_do_not_shift_the_rest():
    rng, in_b = np.random.default_rng(1), groups(6, 6)
    log2fc = np.repeat([2.5, 0], [120, 280])

    table = run(draw(rng, np.full(400, 50), in_b, log2fc), in_b)

    assert table["log2fc"][:120].mean() == pytest.approx(2.5, abs=0.15)
    assert (table["padj"][:120] <= 0.05).all()
    assert (table["padj"][120:] <= 0.05).sum() <= stats.poisson.ppf(0.999, 0.05 / 0.95 * 120)


def test_fold_changes_are_finite_and_nearer_the_truth_than_ratios_of_means():
    rng, in_b = np.random.default_rng(1), groups(4, 4)
    log2fc = rng.normal(0, 2, 500) * (rng.random(500) < 0.3)
    counts = draw(rng, rng.lognormal(1, 1.3, 500), in_b, log2fc)
    counts[0], counts[1], log2fc[:2] = 40 * in_b, 0, (8, 0)

    table = run(counts, in_b)

    ratios = np.log2((counts[:, in_b].sum(axis=1) + 0.5) / (counts[:, ~in_b].sum(axis=1) + 0.5))
    assert np.isfinite(table).all(axis=None)
    assert ((table["log2fc"] - log2fc) ** 2).mean() < 0.7 * ((ratios - log2fc) ** 2).mean()
    assert table.loc[0, "padj"] < 0.01
    assert table.loc[0, "log2fc"] > 4
    assert table.loc[1].tolist() == [1, 1, 0]


def test_precise_fold_changes_of_huge_counts_are_not_held_to_the_grid():
    rng, in_b = np.random.default_rng(1), groups(10, 10)
    log2fc = np.concatenate([[1.0, -1.65, 2.65, -4.2, 9.0], np.zeros(95)])

    table = run(draw(rng, np.full(100, 1e7), in_b, log2fc, dispersion=0.005), in_b)

    assert table["log2fc"].drop(4).to_numpy() == pytest.approx(np.delete(log2fc, 4), abs=0.2)
    # Beyond the grid's end, part of the change passes for noise, and it is shrunk.
    assert count_model.LOG2FC.max() + 1 < table.loc[4, "log2fc"] < 9
    assert (table["padj"][:5] < 0.01).all()


def test_library_sizes_take_the_place_of_estimated_depths():
    rng, in_b = np.random.default_rng(1), groups(5, 5)
    counts = draw(rng, np.full(200, 40), in_b, log2fc=2.0)

    estimated, equal, explaining = (
        run(counts, in_b, **columns)
        for columns in ({}, {"library_size": np.full(10, 2e7)}, {"library_size": np.where(in_b, 8e7, 2e7)})
    )

    assert equal["log2fc"].median() == pytest.approx(2, abs=0.15)
    assert (equal["padj"] <= 0.05).mean() > 0.9
    for table in (estimated, explaining):
        assert table["log2fc"].abs().max() < 0.5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "counts",
    [[[1, 2, 3, 4]], [[5, 5, 5, 5]] * 30, [[0, 0, 3, 9], [0, 0, 1, 0]], [[1, 0, 0, 0], [0, 10**9, 2, 1]]],
    ids=["one feature", "all equal", "empty group", "huge count"],
)
def test_tiny_matrices_give_valid_results(counts):
    table = run(counts, groups(2, 2), library_size=[1e6, 2e6, 1e6, 3e6])

    assert np.isfinite(table).all(axis=None)
    assert table[["pvalue", "padj"]].stack().between(0, 1, inclusive="right").all()


def test_it_says_what_it_cannot_analyse():
    with pytest.raises(ValueError, match="at least 2 samples"):
        run([[1, 2, 3]], groups(1, 2))
    with pytest.raises(ValueError, match="sample has no counts"):
        run([[0, 2, 3, 4]], groups(2, 2))
