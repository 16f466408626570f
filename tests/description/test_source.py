import io

import numpy as np
import pandas as pd
import pytest

from circdem.description.source import cumulative_means, describe_source, filter_effects, overview
from tests.support.shared import shared_study

COUNTS = [[0, 0, 0, 0], [4, 0, 0, 0], [1, 1, 0, 0], [2, 0, 0, 4], [15, 16, 1, 40]]


@pytest.fixture(scope="module")
def small(study_of):
    return describe_source(study_of(COUNTS, "AABB"), np.random.default_rng(0))


def test_overview_by_hand(small):
    row = small["source_overview"].iloc[0]
    assert row["features"] == 4
    assert row["median_reads_per_sample"] == (17 + 22) / 2
    assert row[["zero_share", "cells_below_10", "means_below_10"]].tolist() == [7 / 16, 13 / 16, 3 / 4]
    assert small["source_samples"]["reads"].tolist() == [22, 17, 1, 44]
    assert small["source_samples"]["features_detected"].tolist() == [4, 2, 1, 2]


def test_distributions_by_hand(small):
    cells = small["source_counts"].set_index("count")["share_of_cells"] * 16
    assert cells[cells > 0].to_dict() == {0: 7, 1: 3, 2: 1, 4: 2, 15: 1, 16: 2}
    assert small["source_means"].to_numpy().tolist() == [[0.5, 0.25], [1, 0.5], [1.5, 0.75], [18, 1]]
    boxes = small["source_detection"][["detected_in", "features", "p25", "median"]]
    assert boxes.to_numpy().tolist() == [[1, 1, 1, 1], [2, 2, 0.75, 1], [4, 1, 18, 18]]


def test_filters_by_hand(small):
    table = small["source_filters"].set_index("filter")
    assert table["discarded_share"].tolist() == [0, 0.75, 0.25, 0.25, 0.5]
    assert table["zero_share"].tolist() == [7 / 16, 0, 4 / 12, 4 / 12, 2 / 8]
    pairs = pd.DataFrame(COUNTS[1:]).corr().to_numpy()[[0, 2], [1, 3]]
    found = table.loc["unfiltered", ["lowest_correlation", "highest_correlation"]]
    assert found.tolist() == pytest.approx(sorted(pairs))


def test_a_long_curve_of_means_is_thinned_but_stays_exact():
    curve = cumulative_means(np.arange(1, 5001)[:, None])
    assert len(curve) <= 200
    assert curve["mean_count"].iloc[[0, -1]].tolist() == [1, 5000]
    assert curve["share_of_features"].tolist() == pytest.approx((curve["mean_count"] / 5000).tolist())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "counts", [[[0, 0, 0, 0]], [[0, 3, 0, 0]], [[1, 2, 0, 5], [7, 0, 0, 1]], [[10**9, 0, 1, 3], [2, 2, 2, 2]]]
)
def test_degenerate_sources_give_tables_that_can_be_stored(study_of, small, counts):
    tables = describe_source(study_of(counts, "AABB"), np.random.default_rng(0))
    for name, table in tables.items():
        assert table.columns.tolist() == small[name].columns.tolist()
        pd.testing.assert_frame_equal(pd.read_parquet(io.BytesIO(table.to_parquet())), table)
    assert tables["source_count_models"].notna().all(axis=None)


def test_ipf_has_the_published_sparsity_filters_and_correlations():
    study = shared_study("ipf_lung")
    row, filters = overview(study, study.counts.to_numpy()).iloc[0], filter_effects(study).set_index("filter")
    assert round(row["zero_share"], 3) == 0.682
    assert [round(row[name], 2) for name in ("cells_below_10", "means_below_10")] == [0.99, 0.99]
    assert filters["discarded_share"].round(2).tolist() == [0, 0.36, 0.73, 0.79, 0.94]
    simulated_from = filters.loc["smallest_group", ["features", "lowest_correlation", "highest_correlation"]]
    assert simulated_from.round(2).tolist() == [2485, 0.50, 0.94]
