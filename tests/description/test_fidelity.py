import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from circdem.core.study import Simulation, detected
from circdem.description.fidelity import CHARACTERISTICS, distances, measure_fidelity, truth_summary

TIED_VALUES = st.lists(st.integers(-5, 5).map(lambda value: value / 3), min_size=1, max_size=30)


def as_simulation(study, changed=0, origins=None):
    counts = study.counts[detected(study.counts)]
    truth = pd.DataFrame(
        {"is_de": np.arange(len(counts)) < changed, "source_feature": origins or counts.index}, counts.index
    )
    return Simulation(counts, study.samples, truth)


@pytest.fixture(scope="module")
def draw(study_of, nb_counts):
    rates = np.random.default_rng(0).lognormal(1, 1.2, (1500, 1))

    def study(per_group, seed, dispersion=0.3, alter=lambda means: means):
        counts = nb_counts(np.random.default_rng(seed), alter(np.tile(rates, 2 * per_group)), dispersion)
        return study_of(counts, "AB" * per_group)

    return study


def measure(source, study):
    return measure_fidelity(source, as_simulation(study), np.random.default_rng(0))["fidelity"].iloc[0]


@given(TIED_VALUES, TIED_VALUES)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_distances_match_scipy(first, second):
    expected = stats.ks_2samp(first, second).statistic, stats.wasserstein_distance(first, second)
    assert distances(np.sort(first), np.sort(second)) == pytest.approx(expected)


@pytest.mark.parametrize(("real", "simulated"), [(20, 3), (5, 20)])
def test_a_perfect_simulator_is_close_whichever_side_has_more_samples(draw, real, simulated):
    row = measure(draw(real, seed=1), draw(simulated, seed=2))
    assert row["samples_compared"] == 2 * min(real, simulated)
    assert row["simulated_features"] == pytest.approx(row["real_features"], rel=0.05)
    # The 0.1% point of the statistic for two independent samples of 1,000 is 0.087.
    assert all(row[f"{name}_ks"] < 0.087 for name in CHARACTERISTICS)


def shared_factor(means):
    return means * np.exp(np.outer(np.arange(len(means)) % 2 * 2 - 1, np.linspace(-1, 1, means.shape[1])))


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("expression", {"alter": np.sqrt}),
        ("zero_share", {"alter": lambda means: means / 3}),
        ("dispersion", {"dispersion": 0.02}),
        ("correlation", {"alter": shared_factor}),
    ],
)
def test_each_fault_shows_in_its_characteristic(draw, name, fault):
    row = measure(draw(20, seed=1), draw(5, seed=2, **fault))
    assert row[f"{name}_ks"] > 3 * row[f"{name}_yardstick_ks"] > 0
    assert row[f"{name}_area"] > 3 * row[f"{name}_yardstick_area"] > 0


def test_a_source_used_whole_matches_itself_and_has_no_yardstick(study_of):
    source = study_of([[1, 2, 3, 0], [5, 0, 7, 7], [9, 4, 1, 2], [0, 0, 8, 1]], "AABB")
    tables = measure_fidelity(source, as_simulation(source), np.random.default_rng(0))
    row = tables["fidelity"].iloc[0]
    assert row[["real_features", "expression_ks", "zero_share_ks", "dispersion_ks"]].tolist() == [3, 0, 0, 0]
    assert row.filter(like="yardstick").isna().all()
    zeros = tables["fidelity_quantiles"].query("characteristic == 'zero_share'")
    assert zeros["real"].tolist() == pytest.approx(np.minimum(zeros["quantile"] / 2, 0.25).tolist())


def test_copies_of_a_feature_count_once_and_changes_are_measured(study_of):
    counts = [[1, 2, 7, 8], [7, 8, 1, 2], [8, 7, 2, 1], [2, 1, 8, 7]] + [[10, 10, 10, 10]] * 20
    simulation = as_simulation(study_of(counts, "AABB"), changed=4, origins=[*"xxxy", *"ab" * 10])
    assert truth_summary(simulation) == pytest.approx(
        {
            "rows": 24,
            "distinct_features": 4,
            "true_rows": 4,
            "distinct_true_features": 2,
            "observed_log2fc": np.log2((7.5 + 0.5) / (1.5 + 0.5)),
        }
    )


@pytest.mark.filterwarnings("error")
def test_an_empty_simulation_has_no_distance(study_of, draw):
    row = measure(draw(5, seed=1), study_of([], "AABB"))
    assert row[["rows", "simulated_features", "distinct_true_features"]].tolist() == [0, 0, 0]
    assert row[[f"{name}_ks" for name in CHARACTERISTICS]].isna().all()


@pytest.mark.filterwarnings("error")
def test_a_sample_without_reads_counts_only_towards_the_zeros(study_of):
    source = study_of([[1, 2, 3, 4], [5, 6, 9, 7]], "AABB")
    row = measure(source, study_of([[1, 2, 3, 0], [5, 6, 9, 0]], "AABB"))
    assert row["zero_share_area"] == 0.25
    assert np.isfinite(row[[f"{name}_ks" for name in CHARACTERISTICS]].to_numpy(float)).all()
