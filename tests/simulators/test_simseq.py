"""SimSeq and its local false discovery rate, against the R packages and in the sound form."""

import json

import numpy as np
import pytest
from scipy import stats

from circdem.errors import InputError
from circdem.simulators import SimulationSettings
from circdem.simulators.local_fdr import local_fdr
from circdem.simulators.simseq import SimSeq, rank_sum_p_values
from tests.simulators.sources import (
    made_up_source,
    real_positions,
    reference_source,
    reference_table,
    study_of,
)
from tests.support.shared import shared_path


@pytest.fixture(scope="module")
def published():
    return SimSeq(reference_source(), SimulationSettings(simseq_form="published"))


@pytest.mark.parametrize("position", range(4))
def test_local_fdr_matches_fdrtool(position):
    case = json.loads(shared_path("reference", "simulators", "simseq", "lfdr_cases.json").read_text())[
        position
    ]
    fit = local_fdr(np.array(case["p"], dtype=float))
    assert (fit.cutoff, fit.null_share) == pytest.approx((case["cutoff"], case["eta0"]), abs=1e-6)
    np.testing.assert_allclose(fit.rates, case["lfdr"], atol=1e-6, rtol=0)


@pytest.mark.filterwarnings("error")
def test_local_fdr_at_the_extremes():
    np.testing.assert_array_equal(local_fdr(np.ones(30)).rates, 1)
    rates = local_fdr(np.concatenate([[1e-320, 2e-320, 1e-200], np.linspace(0.01, 1, 100)])).rates
    assert rates[0] == pytest.approx(0)
    assert rates[-1] == 1


def test_rank_sum_test_matches_scipy_with_ties():
    values, in_b = np.random.default_rng(1).poisson(1, (200, 13)), np.arange(13) % 3 == 0
    expected = stats.mannwhitneyu(values[:, in_b], values[:, ~in_b], axis=1, method="asymptotic").pvalue
    np.testing.assert_allclose(rank_sum_p_values(values, in_b), expected)
    assert rank_sum_p_values(np.zeros((1, 13)), in_b) == 1


def test_weights_match_r(published):
    expected = reference_table("simseq", "features.csv.gz")
    np.testing.assert_allclose(published.p_values, expected["p_value"], rtol=1e-8)
    np.testing.assert_allclose(published.weights, expected["weight"], atol=1e-6, rtol=0)


@pytest.mark.parametrize(("kind", "number"), [("null", 1), ("signal", 1), ("signal", 2)])
def test_matrices_match_r_given_its_samples_and_rows(published, kind, number):
    expected = reference_table("simseq", f"matrix_{kind}_{number}.csv.gz", index_col="source_id")
    runs = reference_table("simseq", "replicates.csv", index_col=["de_fraction", "replicate"])
    run, samples = runs.loc[(0.1 if kind == "signal" else 0, number)], reference_source().samples.index
    hosts, donors = (
        samples.get_indexer(f"{run['a']} {run['b']}".split()),
        samples.get_indexer(run["c"].split()),
    )
    counts = published.transplant(np.flatnonzero(expected["de"]), hosts, np.arange(10) >= 5, donors)
    np.testing.assert_array_equal(counts, expected.drop(columns="de"))


def test_features_change_as_often_as_in_r(published):
    expected, rng = reference_table("simseq", "features.csv.gz"), np.random.default_rng(1)
    changed = np.array([published.draw_raw((5, 5), 0.1, rng).log2fc != 0 for _ in range(2000)])
    assert (changed.sum(axis=1) == 150).all()
    assert not changed[:, expected["weight"] == 0].any()
    ours, theirs = changed.mean(axis=0), expected["times_de"] / 200
    assert np.abs(ours - theirs).mean() <= 0.015
    assert np.abs(ours - theirs).max() <= 0.16
    assert np.corrcoef(ours, theirs)[0, 1] >= 0.98


def test_only_the_published_form_takes_depth_for_expression():
    counts = made_up_source(features=1000, typical_mean=50, fold_change=1).counts.to_numpy(copy=True)
    counts[:, 12:] *= 3
    counts[:50, 12:] *= 4
    counts[50:100, :12] *= 4
    source = study_of(counts, (12, 12))
    for form, flagged, ratio in [("sound", 0.05, 1), ("published", 1, 3)]:
        simulator = SimSeq(source, SimulationSettings(simseq_form=form, changed_share=0.05))
        assert np.mean(simulator.p_values[100:] < 0.05) == pytest.approx(flagged, abs=0.06)
        moved = simulator.transplant(
            np.arange(100, 1000), np.arange(12), np.ones(12, bool), np.arange(12, 24)
        )
        assert moved[100:].sum() / counts[100:, :12].sum() == pytest.approx(ratio, rel=0.15)


@pytest.mark.parametrize(("available", "host_is_a"), [((10, 6), True), ((10, 30), True), ((4, 10), False)])
def test_the_reference_hosts_unless_it_is_too_small(available, host_is_a):
    source = made_up_source(sizes=available, typical_mean=30)
    simulation = SimSeq(source, SimulationSettings()).draw((4, 6), "signal", np.random.default_rng(1))
    positions, unchanged = real_positions(simulation), simulation.truth.query("not is_de")
    assert len(set(positions)) == 10
    assert ((positions < available[0]) == host_is_a).all()
    assert (SimSeq.caveat(source, (4, 6)) is None) == host_is_a
    real = source.counts.loc[unchanged["source_feature"]].iloc[:, positions]
    np.testing.assert_array_equal(simulation.counts.loc[unchanged.index], real)


@pytest.mark.parametrize("available", [(9, 9), (10, 5), (3, 10)])
def test_too_few_samples_are_an_obstacle(available):
    assert f"has {available[0]} and {available[1]}" in SimSeq.obstacle(
        made_up_source(sizes=available), (4, 6)
    )


def test_identical_groups_are_refused():
    counts = np.tile(made_up_source().counts.to_numpy()[:, :12], 2)
    with pytest.raises(InputError, match="only 0 show any sign"):
        SimSeq(study_of(counts, (12, 12)), SimulationSettings())
