from itertools import permutations, product
from statistics import mean, stdev

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_allclose
from scipy.spatial import distance
from scipy.stats import rankdata

from circdem.evaluation import pool_recall, score_matrix
from circdem.evaluation.histograms import BINS, mean_histograms, published_histograms
from circdem.evaluation.recall import bin_label
from circdem.evaluation.signal_to_noise import characteristics, signal_to_noise
from circdem.evaluation.similarity import concordance_area, jaccard
from circdem.stats.tmm import tmm_factors
from tests.support.outcomes import FAILED, NOT_APPLICABLE, outcome, simulation


def test_recall_by_effect_and_count():
    counts = np.repeat([[0.5], [1], [2], [50], [50]], 4, axis=1)
    matrix = simulation([1, 1, 1, 1, 0], counts, log2fc=[-1, 1.2, -2.5, nan, 0])
    outcomes = {"a": outcome([0.05, nan, 0.1, 0.001, 0.001]), "failed": FAILED}
    recall = score_matrix(matrix, "signal", outcomes)["recall"]
    at_level = recall[recall["alpha"] == 0.05]
    assert set(recall["method"]) == {"a"}
    assert pool_recall(at_level, ["log2fc_from"]).to_numpy().tolist() == [[1, 2, 1, 0.5], [2, 1, 0, 0]]
    by_count = pool_recall(at_level, ["mean_count_from"])
    assert by_count.to_numpy().tolist() == [[0, 1, 1, 1], [1, 2, 0, 0], [30, 1, 1, 1]]
    assert pool_recall(recall, ["alpha"])["found"].tolist() == [1, 2, 3]
    assert [bin_label("mean_count_from", edge) for edge in (1, 30)] == ["1 to 3", "30 or more"]


def test_histogram_bins_are_closed_on_the_right_and_missing_values_count_as_one():
    outcomes = {"a": outcome([0, 0.05, 0.0501, 0.15, 0.95, 1, nan, nan]), "failed": FAILED}
    table = score_matrix(simulation([0] * 8), "no_signal", outcomes)["histograms"]
    assert table["method"].tolist() == ["a"]
    assert (8 * table.loc[0, BINS]).tolist() == [2, 1, 1, *[0] * 15, 1, 3]


def test_only_published_histograms_skip_empty_bins_and_keep_failed_runs():
    runs = pd.DataFrame([[1, *[0] * 19], [0.5, *[0] * 18, 0.5]], columns=BINS).assign(method="a")
    ends = [BINS[0], BINS[-1]]
    assert mean_histograms(runs, ["method"]).loc[0, ends].tolist() == [0.75, 0.25]
    failed = pd.DataFrame({"method": ["a"]})
    assert published_histograms(runs, failed, ["method"]).loc[0, ends].tolist() == [0.75, 0.75]


def test_characteristics_by_hand():
    # The columns differ by a factor of 2 in every feature they share, and in total, so both factors are 1.
    counts = np.array([[1, 2], [3, 6], [1, 0], [0, 2]])
    assert_allclose(characteristics(counts)[:, 0], [0, 2e5, 0, 0], atol=1e-6)
    assert_allclose(characteristics(counts)[:, 2], [0.5, 1e5, 2e10, 2**0.5])


@pytest.mark.parametrize("kind", ["signal", "no_signal"])
def test_signal_to_noise_against_the_standard_library(kind):
    counts = np.random.default_rng(1).poisson(3, (14, 6))
    q = [0.01] * 5 + [0.5] * 5 + [nan] * 2 + [0.5] * 2
    is_de = [kind == "signal"] * 12 + [False] * 2
    outcomes = {"a": outcome(q), "no_calls": outcome([1] * 14), "failed": FAILED}
    table = score_matrix(simulation(is_de, counts), kind, outcomes)["signal_to_noise"]
    means = (1e6 * counts / (tmm_factors(counts) * counts.sum(axis=0))).mean(axis=1)

    def statistic(values, uncalled):
        called, others = list(values[:5]), list(values[uncalled])
        sign = -1 if kind == "signal" else 1
        return sign * (mean(called) - mean(others)) / (stdev(called) + stdev(others))

    uncalled = [*range(5, 12 if kind == "signal" else 14)]
    row = table.set_index("characteristic").loc["mean"]
    assert set(table["method"]) == {"a"}
    assert row["value"] == pytest.approx(statistic(np.log(means), uncalled))
    assert row["value_published"] == pytest.approx(
        statistic(means, [i for i in uncalled if i not in (10, 11)])
    )


def test_signal_to_noise_needs_enough_features_and_some_spread():
    position = np.arange(8)
    assert np.isnan(signal_to_noise(position, position < 4, position >= 4))
    assert np.isnan(signal_to_noise(position, position < 7, position >= 7))
    assert np.isnan(signal_to_noise(np.where(position < 5, 0.1, 0.7), position < 5, position >= 5))


@given(st.lists(st.tuples(st.booleans(), st.booleans())))
def test_jaccard_matches_scipy(features):
    called = np.array([(True, False), *features]).T
    assert jaccard(called)[0, 1] == pytest.approx(1 - distance.jaccard(*called))


def area_of_lists(first, second, depth):
    curve = [len({*first[:size]} & {*second[:size]}) / size for size in range(1, depth + 1)]
    return np.trapezoid(curve) / (depth - 1)


@given(st.lists(st.tuples(*[st.sampled_from([0.1, 0.2, 1, nan])] * 2), min_size=2, max_size=4))
def test_concordance_is_the_mean_over_all_ways_to_break_ties(features):
    values = np.array(features).T
    orders = [
        [order for order in permutations(range(len(row))) if (np.diff(row[list(order)]) >= 0).all()]
        for row in np.nan_to_num(values, nan=2)
    ]
    expected = mean(area_of_lists(*lists, len(features)) for lists in product(*orders))
    assert concordance_area(values)[0, 1] == pytest.approx(expected)


def test_concordance_with_ties_across_the_end_of_the_list():
    rng = np.random.default_rng(2)
    values = np.round(rng.random(300) + 0.2 * rng.random((3, 300)), 1)
    ahead, last = rankdata(values, "min", axis=1) - 1, rankdata(values, "max", axis=1)
    chances = [np.clip((size - ahead) / (last - ahead), 0, 1) for size in range(1, 101)]
    curve = [chance[0] @ chance[2] / size for size, chance in enumerate(chances, start=1)]
    assert concordance_area(values)[0, 2] == pytest.approx(np.trapezoid(curve) / 99)


def test_pairs_with_empty_and_failed_runs():
    rising = np.linspace(0.1, 1, 200)
    outcomes = {
        "tied": outcome(np.ones(200)),
        "quiet": outcome(rising),
        "calls": outcome(rising[::-1] - 0.09),
        "failed": FAILED,
        "skipped": NOT_APPLICABLE,
    }
    pairs = score_matrix(simulation([1] * 200), "signal", outcomes)["pairs"].set_index(["method", "other"])
    assert len(pairs) == 6
    # Columns: jaccard, aucat, and the two as published. Against a tie of 200, the top i share i / 200.
    assert_allclose(pairs.loc["quiet", "tied"], [nan, 50.5 / 200, 1, 0.99])
    assert_allclose(pairs.loc["calls", "quiet"], [0, 0, 0, 0])
    assert_allclose(pairs.loc["failed", "quiet"], [nan, nan, 1, 0.99])

    null = score_matrix(simulation([0] * 200), "no_signal", outcomes)["pairs"]
    assert null[["jaccard", "aucat", "jaccard_published"]].isna().all(axis=None)
    assert null["aucat_published"].notna().all()
