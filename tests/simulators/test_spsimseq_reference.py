"""SPsimSeq against the R package: fitted quantities exactly, simulated ones in distribution."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from circdem.simulators import SimulationSettings
from circdem.simulators.spsimseq import SPsimSeq
from tests.simulators.sources import reference_source, reference_table


class Unfiltered(SPsimSeq):
    """The full reference set was made without the source filter."""

    @staticmethod
    def _min_detections(samples):
        return 0


@pytest.fixture(scope="module", params=["full", "small"])
def case(request):
    small = request.param == "small"
    simulator = (SPsimSeq if small else Unfiltered)(reference_source(small), SimulationSettings())

    def table(name):
        return reference_table(f"spsimseq_{request.param}", name)

    return SimpleNamespace(small=small, simulator=simulator, table=table, features=table("features.csv.gz"))


def test_screen_and_candidates(case):
    screen, expected = case.simulator.screen, case.features
    np.testing.assert_allclose(screen.difference, expected["delta"], atol=1e-6, rtol=0)
    np.testing.assert_allclose(screen.t, expected["t"], atol=1e-6, rtol=0)
    np.testing.assert_array_equal(np.isnan(screen.shape), expected["shape"].isna())
    errors = ((screen.shape - expected["shape"]).abs() / (1 + expected["shape"])).dropna()
    assert (errors <= 0.001).mean() >= 0.95
    np.testing.assert_array_equal(screen.is_candidate, expected["candidate"] == 1)


def test_densities(case):
    simulator, table = case.simulator, case.table("densities.csv.gz").set_index(["group", "feature_id"])
    fitted = [simulator.null_densities, *simulator.group_densities]
    same_degree, errors = [], []
    for group, rows in enumerate([simulator.null_pool, simulator.candidates, simulator.candidates]):
        densities, expected = fitted[group], table.loc[group].loc[case.features["feature_id"][rows]]
        np.testing.assert_allclose(densities.first_edges, expected["first_edge"], atol=1e-8, rtol=0)
        np.testing.assert_allclose(densities.widths, expected["width"], atol=1e-8, rtol=0)
        np.testing.assert_array_equal(np.count_nonzero(densities.probabilities, axis=1), expected["bins"])
        probabilities = expected["probabilities"].str.split(expand=True).astype(float).fillna(0).to_numpy()
        same_degree.extend(densities.degrees == expected["degree"])
        errors.extend(np.abs(densities.probabilities - probabilities).max(axis=1))
    assert len(errors) == len(table)
    assert np.mean(same_degree) >= 0.99
    assert np.mean(np.array(errors) <= 0.001) >= 0.99


def test_correlations(case):
    expected = case.table("correlation_block.csv.gz").set_index("feature_id")
    loadings = case.simulator.loadings[: len(expected)]
    np.testing.assert_allclose(loadings @ loadings.T, expected, atol=0.01, rtol=0)


@pytest.fixture(scope="module", params=[0, 0.1], ids=["no_signal", "signal"])
def drawn(case, request):
    rng = np.random.default_rng(1)
    replicates = [case.simulator.draw_raw((5, 5), request.param, rng) for _ in range(100)]
    return SimpleNamespace(
        replicates=replicates, table=lambda name: case.table(name).query(f"de_fraction == {request.param}")
    )


def test_layout(drawn):
    expected = drawn.table("replicates.csv")
    rows, changed = expected[["rows", "de_rows"]].drop_duplicates().squeeze()
    groups = drawn.table("library_sizes.csv").query("replicate == 1")["group"]
    for replicate in drawn.replicates:
        np.testing.assert_array_equal(replicate.log2fc != 0, np.arange(rows) < changed)
        np.testing.assert_array_equal(replicate.in_b, groups == 2)
    distinct = np.mean([len(set(replicate.source_rows[changed:])) for replicate in drawn.replicates])
    assert 0.98 <= distinct / expected["distinct_null"].mean() <= 1.02


def test_column_sums(case, drawn):
    ours = np.log(
        [r.counts.sum(axis=0) / case.simulator.column_sums[r.source_columns] for r in drawn.replicates]
    )
    theirs = np.log(drawn.table("library_sizes.csv").eval("column_sum / nominal"))
    assert abs(ours.mean() - theirs.mean()) <= 0.08
    assert 0.8 <= ours.std(ddof=1) / theirs.std() <= 1.2


def pooled_moments(replicates, feature_ids):
    """By source feature and group, where group 0 is both groups of an unchanged feature."""
    counts = np.concatenate([r.counts.ravel() for r in replicates])
    rows = np.concatenate([np.repeat(r.source_rows, len(r.in_b)) for r in replicates])
    groups = np.concatenate([np.outer(r.log2fc != 0, 1 + r.in_b).ravel() for r in replicates])
    pooled = pd.DataFrame({"count": counts, "zero": counts == 0}).groupby(3 * rows + groups)
    moments = pooled.agg(mean=("count", "mean"), variance=("count", "var"), zero_fraction=("zero", "mean"))
    return moments.assign(feature_id=feature_ids.to_numpy()[moments.index // 3], group=moments.index % 3)


def test_moments(case, drawn):
    ours = pooled_moments(drawn.replicates, case.features["feature_id"])
    both = drawn.table("moments.csv.gz").merge(ours, on=["feature_id", "group"], suffixes=("_r", ""))
    both = both[both["mean_r"] > 0]
    unchanged, changed = both.query("group == 0 and n_values >= 100"), both.query("group > 0")
    assert len(unchanged) > 1000

    mean_ratios = np.log(unchanged["mean"] / unchanged["mean_r"])
    assert abs(mean_ratios.median()) <= (0.08 if case.small else 0.15)
    assert mean_ratios.abs().median() <= 0.14
    variance_ratios = np.log(unchanged["variance"] / unchanged["variance_r"])
    assert abs(variance_ratios.median()) <= (0.25 if case.small else 0.40)
    zero_differences = unchanged["zero_fraction"] - unchanged["zero_fraction_r"]
    assert abs(zero_differences.mean()) <= 0.03
    assert zero_differences.abs().mean() <= 0.05
    if drawn.table("replicates.csv")["de_rows"].any():
        assert np.log(changed["mean"] / changed["mean_r"]).abs().median() <= 0.25
