"""The two simulators that impose effects of known size."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from circdem.core.study import detected
from circdem.simulators import SIMULATORS, SimulationSettings
from tests.simulators.sources import made_up_source, real_positions, study_of
from tests.support.shared import shared_study

Thinning, NegativeBinomial = SIMULATORS["thinning"], SIMULATORS["negbin"]


def flat_source(sizes, features=1000, count=2000):
    return study_of(np.full((features, sum(sizes)), count), sizes)


def draw(simulator_type, source, sizes, kind="signal", seed=1, **settings):
    return simulator_type(source, SimulationSettings(**settings)).draw(
        sizes, kind, np.random.default_rng(seed)
    )


@pytest.mark.parametrize("simulator_type", [Thinning, NegativeBinomial])
def test_the_truth_holds_the_realised_fold_changes(simulator_type):
    simulation = draw(
        simulator_type, flat_source((20, 20)), (8, 12), changed_share=0.3, log2fc_range=(0.5, 2)
    )
    counts, log2fc = simulation.counts.to_numpy(), simulation.truth["log2fc"]
    np.testing.assert_allclose(
        np.log2(counts[:, 8:].mean(axis=1) / counts[:, :8].mean(axis=1)), log2fc, atol=0.2
    )
    effects = log2fc[simulation.truth["is_de"]]
    assert len(effects) == 300
    assert simulation.truth["source_feature"].is_unique
    assert effects.abs().between(0.5, 2).all()
    np.testing.assert_allclose(effects.abs().quantile([0.1, 0.5, 0.9]), [0.65, 1.25, 1.85], atol=0.15)
    assert 0.4 < (effects > 0).mean() < 0.6


def test_a_small_share_still_changes_one_feature():
    assert draw(Thinning, flat_source((4, 4), 20), (2, 2), changed_share=0.001).truth["is_de"].sum() == 1


def test_thinning_only_removes_reads_from_the_lower_group():
    source = made_up_source(sizes=(7, 12))
    simulation = draw(Thinning, source, (5, 5))
    real = source.counts.loc[simulation.truth["source_feature"]].to_numpy()[:, real_positions(simulation)]
    removed = real - simulation.counts.to_numpy()
    lower = np.outer(simulation.truth["log2fc"], np.repeat([1, -1], 5)) > 0
    assert (removed[~lower] == 0).all()
    assert removed[lower].min() == 0 < removed[lower].max()


@pytest.mark.parametrize(
    ("available", "sizes", "from_real_a", "caveat"),
    [
        ((10, 10), (5, 5), {(5, 5)}, None),
        ((20, 30), (5, 5), {(0, 0)}, None),
        ((7, 8), (5, 5), {(2, 2)}, "balanced split"),
        ((8, 10), (6, 9), {(2, 3)}, "balanced split"),
        ((5, 5), (5, 5), {(2, 3), (3, 2)}, "do not divide evenly"),
    ],
)
def test_how_thinning_deals_the_real_groups(available, sizes, from_real_a, caveat):
    source = flat_source(available, 20)
    deals = set()
    for seed in range(12):
        is_real_a = real_positions(draw(Thinning, source, sizes, seed=seed)) < available[0]
        deals.add((is_real_a[: sizes[0]].sum(), is_real_a[sizes[0] :].sum()))
    assert deals == from_real_a
    said = Thinning.caveat(source, sizes)
    assert caveat in said if caveat else said is None
    assert ("evenly" in (said or "")) == (len(deals) > 1)


@given(st.tuples(st.integers(2, 12), st.integers(2, 12)), st.tuples(st.integers(2, 9), st.integers(2, 9)))
def test_thinning_uses_a_sample_once_and_mixes_the_groups_alike(available, sizes):
    assume(sum(sizes) <= sum(available))
    positions = real_positions(draw(Thinning, flat_source(available, 20), sizes))
    assert len(set(positions)) == sum(sizes)
    is_real_a = positions < available[0]
    assert abs(is_real_a[: sizes[0]].sum() - is_real_a.mean() * sizes[0]) <= 0.5 + 1e-9


def test_negbin_keeps_a_changed_features_overall_mean():
    simulation = draw(NegativeBinomial, flat_source((4, 4)), (10, 30))
    np.testing.assert_allclose(simulation.counts.mean(axis=1), 2000, rtol=0.06)


def test_negbin_recovers_the_dispersion_despite_real_differences():
    source = made_up_source(features=1000, sizes=(5, 5), typical_mean=200, dispersion=0.3)
    simulation = draw(NegativeBinomial, source, (100, 100), "no_signal")
    scaled = simulation.counts / (simulation.counts.T / simulation.counts.mean(axis=1)).median(axis=1)
    assert (scaled.var(axis=1) / scaled.mean(axis=1) ** 2).median() == pytest.approx(0.3, rel=0.1)


@pytest.mark.parametrize("name", ["ipf_lung", "skin_ulcer", "ms_leukocyte"])
def test_negbin_is_as_sparse_as_a_real_source(name):
    """Poisson counts at the same rates miss by 0.05 to 0.16."""
    source = shared_study(name)
    simulator, rng = NegativeBinomial(source, SimulationSettings()), np.random.default_rng(1)
    zero_fraction = np.mean([simulator.draw_raw((5, 5), 0.1, rng).counts == 0 for _ in range(10)])
    assert zero_fraction == pytest.approx(
        (source.counts[detected(source.counts)] == 0).mean(axis=None), abs=0.03
    )
