"""What every simulator promises."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from circdem.core.declarations import validate
from circdem.core.study import Study
from circdem.errors import InputError
from circdem.simulators import SIMULATORS, SimulationSettings
from circdem.stats import chunks
from tests.simulators.sources import made_up_source, real_positions, study_of

pytestmark = pytest.mark.filterwarnings("error")

SOURCE = made_up_source()
OTHER_SETTINGS = {
    "upward_share": 0.9,
    "changed_layers": ("circle",),
    "changed_share": 0.2,
    "log2fc_range": (4, 5),
    "max_dispersion": 1,
    "simseq_form": "published",
    "spsimseq_features": 50,
}


@pytest.fixture(scope="module", params=list(SIMULATORS))
def simulator_type(request):
    return SIMULATORS[request.param]


@pytest.fixture(scope="module")
def simulator(simulator_type):
    return simulator_type(SOURCE, SimulationSettings())


def draw(simulator, sizes=(5, 5), kind="signal", seed=1):
    return simulator.draw(sizes, kind, np.random.default_rng(seed))


@pytest.mark.parametrize("sizes", [(2, 2), (3, 7), (7, 3)])
def test_shape_of_a_simulation(simulator, sizes):
    simulation = draw(simulator, sizes)
    counts, samples, truth = simulation.counts, simulation.samples, simulation.truth
    assert list(counts.columns) == list(samples.index) == [f"s{n + 1}" for n in range(sum(sizes))]
    assert list(samples["condition"]) == ["A"] * sizes[0] + ["B"] * sizes[1]
    assert samples["library_size"].isin(SOURCE.samples["library_size"]).all()
    assert (counts.dtypes == np.int64).all()
    assert counts.min(axis=None) == 0
    assert (counts > 0).sum(axis=1).min() == 3
    assert counts.index.is_unique
    assert truth.index.equals(counts.index)
    assert truth["source_feature"].isin(SOURCE.counts.index).all()
    assert 0.05 < truth["is_de"].mean() < 0.15
    assert (truth["is_de"] == (truth["log2fc"] != 0)).all()


def test_no_library_size_is_made_up(simulator_type):
    source = Study(SOURCE.counts, SOURCE.samples[["condition"]])
    assert list(draw(simulator_type(source, SimulationSettings())).samples) == ["condition"]


def test_library_size_is_that_of_the_sample_that_gave_the_depth(simulator):
    simulations = [draw(simulator, kind="no_signal", seed=seed) for seed in range(20)]
    simulated = np.concatenate([simulation.counts.sum() for simulation in simulations])
    real = SOURCE.counts.sum().to_numpy()[np.concatenate([real_positions(s) for s in simulations])]
    assert stats.spearmanr(simulated, real).statistic > 0.5


def test_a_draw_depends_on_its_arguments_alone(simulator):
    first, other, again = draw(simulator), draw(simulator, seed=2), draw(simulator)
    for table in ("counts", "samples", "truth"):
        pd.testing.assert_frame_equal(getattr(first, table), getattr(again, table))
    assert not first.counts.equals(other.counts)


def test_the_size_of_chunks_does_not_matter(simulator, simulator_type, monkeypatch):
    expected = draw(simulator)
    monkeypatch.setattr(chunks, "CELLS_PER_CHUNK", 1000)
    assert draw(simulator_type(SOURCE, SimulationSettings())).counts.equals(expected.counts)


@pytest.mark.parametrize("name", list(SimulationSettings.model_fields))
def test_exactly_the_declared_settings_matter(simulator, simulator_type, name):
    other = simulator_type(SOURCE, SimulationSettings(**{name: OTHER_SETTINGS[name]}))
    assert draw(other).counts.equals(draw(simulator).counts) == (name not in simulator_type.settings_used)


def test_row_order_gives_nothing_away(simulator):
    truth = draw(simulator).truth.reset_index(drop=True)
    assert stats.kstest(truth.index[truth["is_de"]] / len(truth), "uniform").pvalue > 0.001
    assert (
        abs(stats.spearmanr(truth.index, SOURCE.counts.index.get_indexer(truth["source_feature"]))[0]) < 0.2
    )


@pytest.mark.parametrize("kind", ["no_signal", "signal"])
def test_unchanged_features_are_exchangeable_between_the_groups(simulator, kind):
    """With ties broken at random, a rank sum of exchangeable values follows its exact null law."""
    rng = np.random.default_rng(1)
    rejected = []
    for _ in range(150):
        simulation = simulator.draw((5, 5), kind, rng)
        assert simulation.truth["is_de"].any() == (kind == "signal")
        values = simulation.counts.to_numpy()[~simulation.truth["is_de"]]
        rank_sums = stats.rankdata(values + rng.random(values.shape), axis=1)[:, :5].sum(axis=1)
        rejected.append([np.mean(rank_sums <= 19), np.mean(rank_sums >= 36)])
    # Of the 252 ways to choose 5 ranks from 10, 12 sum to at most 19.
    assert (np.abs(np.mean(rejected, axis=0) - 12 / 252) < 4 * stats.sem(rejected)).all()


@pytest.mark.parametrize("name", ["spsimseq", "simseq"])
@pytest.mark.parametrize("source_sizes", [(14, 8), (8, 14)])
def test_real_differences_keep_their_direction(name, source_sizes):
    simulator = SIMULATORS[name](made_up_source(sizes=source_sizes), SimulationSettings())
    simulation = draw(simulator, (4, 6))
    changed = simulation.counts[simulation.truth["is_de"]].to_numpy()
    assert changed[:, 4:].mean() > 1.5 * changed[:, :4].mean()
    assert simulation.truth["log2fc"].isna().equals(simulation.truth["is_de"])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (study_of(np.ones((20, 13), int), (12, 1)), "'B' has 1"),
        (study_of(np.eye(24, dtype=int), (12, 12)), "the source has 0"),
        (Study(SOURCE.counts.assign(real3=0), SOURCE.samples), "'real3' has no reads"),
    ],
)
def test_an_unusable_source_is_known_before_fitting(simulator_type, source, message):
    problem = simulator_type.obstacle(source, (2, 1))
    assert message in problem
    with pytest.raises(InputError, match=message):
        simulator_type(source, SimulationSettings())


def test_a_size_is_refused_exactly_when_it_has_an_obstacle(simulator, simulator_type):
    problem = simulator_type.obstacle(SOURCE, (13, 13))
    if simulator_type in (SIMULATORS["negbin"], SIMULATORS["spsimseq"]):
        assert problem is None
        assert draw(simulator, (13, 13)).counts.shape[1] == 26
    else:
        with pytest.raises(InputError, match="needs 26") as error:
            draw(simulator, (13, 13))
        assert str(error.value) == problem


@given(
    sizes=st.tuples(st.integers(2, 6), st.integers(2, 6)),
    values=st.lists(st.sampled_from([0, 1, 2, 7, 10**6]), min_size=1, max_size=4),
    seed=st.integers(0, 100),
)
def test_odd_sources_give_counts_or_a_clear_error(simulator_type, sizes, values, seed):
    counts = np.random.default_rng(seed).choice(values, (20, sum(sizes)))
    counts[0], counts[1], counts[2, : sizes[0]] = 0, 1, 0
    try:
        simulation = draw(simulator_type(study_of(counts, sizes), SimulationSettings()), (2, 2))
    except InputError as error:
        problem = simulator_type.obstacle(study_of(counts, sizes), (2, 2))
        assert problem or "sign of differing" in str(error)
    else:
        assert simulation.counts.to_numpy().min(initial=0) == 0
        assert "circ0" not in set(simulation.truth["source_feature"])


@pytest.mark.parametrize(
    "values",
    [
        {"changed_share": 0},
        {"changed_share": 10},
        {"changed_share": float("nan")},
        {"log2fc_range": [3, 1]},
        {"log2fc_range": [-2, 2]},
        {"log2fc_range": [1, float("inf")]},
        {"max_dispersion": 0},
        {"simseq_form": "paper"},
        {"spsimseq_features": 0},
    ],
)
def test_bad_settings_are_named(values):
    with pytest.raises(InputError, match=next(iter(values))):
        validate(SimulationSettings, values, "config.yaml")
