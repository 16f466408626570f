from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from circdem.core.design import FeatureFilter, Pilot
from circdem.core.model import Model, has_full_rank
from circdem.errors import InputError
from circdem.simulators import DESIGNED_SIMULATORS, SimulationSettings
from circdem.simulators.designed.labels import Labels

CONDITION, SUBJECT, COVARIATE = ("condition",), ("subject",), ("covariate_1",)
BOTH = (*COVARIATE, *CONDITION)
AGES = [-1.4, -0.9, -0.2, 0.3, 0.8, -0.7, -0.1, 0.2, 0.6, 1.4]


def sheet(conditions, **columns):
    labelled = {
        name: [f"L{digit}" for digit in values] if isinstance(values, str) else values
        for name, values in columns.items()
    }
    return pd.DataFrame({"condition": list(conditions), **labelled})


COURSE = sheet("AAAABBBBCCCC", subject="123412341234")
FACTORIAL = sheet("AAAAAABBBBBB", covariate_1="111222111222")
DESIGNS = {
    "2 v 2": (sheet("AABB"), Model()),
    "3 v 3": (sheet("AAABBB"), Model()),
    "5 v 5": (sheet("AAAAABBBBB"), Model()),
    "pairs": (sheet("AAAAABBBBB", subject="1234512345"), Model((SUBJECT, CONDITION))),
    "batch": (sheet("AAAAABBBBB", covariate_1="1111212222"), Model((COVARIATE, CONDITION))),
    "C against B": (COURSE, Model((SUBJECT, CONDITION), levels=("B", "C"))),
    "any difference": (COURSE, Model((SUBJECT, CONDITION), "any_difference", CONDITION, ())),
    "other factor": (FACTORIAL, Model((COVARIATE, CONDITION), "contrast", COVARIATE, ("L1", "L2"))),
    "averaged": (FACTORIAL, Model((COVARIATE, CONDITION, BOTH))),
    "interaction": (FACTORIAL, Model((COVARIATE, CONDITION, BOTH), "interaction", BOTH, ())),
    "slope": (sheet("AAAAABBBBB", covariate_1=AGES), Model((CONDITION, COVARIATE), "slope", COVARIATE, ())),
}

both_simulators = pytest.mark.parametrize("name", DESIGNED_SIMULATORS)


def made_up_pilot(design, typical_mean=2000, depth_of_b=1.0, threshold=1, features=400, noise=0.2):
    """Every coefficient of the design has strong real effects in a fifth of the features."""
    samples, model = DESIGNS[design]
    rng = np.random.default_rng(1)
    matrix = model.matrix(samples).to_numpy()[:, 1:]
    effects = rng.normal(0, 1, (features, matrix.shape[1])) * (rng.random((features, matrix.shape[1])) < 0.2)
    log_means = rng.normal(np.log(typical_mean), 1, (features, 1)) + effects @ matrix.T
    counts = rng.poisson(
        rng.lognormal(log_means, noise) * np.where(samples["condition"] == "B", depth_of_b, 1)
    )
    counts = pd.DataFrame(np.where(counts < threshold, 0, counts))
    return Pilot(counts[FeatureFilter().keep(counts)], samples, model)


@cache
def fitted(name, design):
    return DESIGNED_SIMULATORS[name](made_up_pilot(design), SimulationSettings())


def draw(name, pilot, kind="signal", *request, **settings):
    simulator = DESIGNED_SIMULATORS[name](pilot, SimulationSettings(**settings))
    return simulator.draw(kind, np.random.default_rng(1), *request)


def least_squares(model, samples, values):
    """Each row's tested log2 effects, and their F test, after centring the samples."""
    values = np.log2(values.to_numpy() + 0.5)
    values = values - np.median(values - values.mean(axis=1, keepdims=True), axis=0)
    matrix, contrast = model.matrix(samples).to_numpy(), model.contrast(samples).to_numpy()
    coefficients, squares, *_ = np.linalg.lstsq(matrix, values.T)
    effects, df = coefficients.T @ contrast, len(matrix) - matrix.shape[1]
    precision = np.linalg.inv(contrast.T @ np.linalg.inv(matrix.T @ matrix) @ contrast)
    explained = np.vecdot(effects @ precision, effects) / contrast.shape[1]
    return effects, explained, squares / df


def group_ratio(samples, sizes):
    means = np.log(sizes).groupby(samples["condition"]).mean()
    return np.exp(means["B"] - means["A"])


@both_simulators
@pytest.mark.parametrize("design", DESIGNS)
def test_without_signal_the_tested_effect_and_the_residuals_hold_only_the_noise(name, design):
    simulator = fitted(name, design)
    pilot = simulator.pilot
    noise = (0.2 / np.log(2)) ** 2
    assert least_squares(pilot.model, pilot.samples, pilot.counts)[1].mean() > 2 * noise

    simulation = simulator.draw("no_signal", np.random.default_rng(1))
    _, explained, residual = least_squares(pilot.model, simulation.samples, simulation.counts)
    assert not simulation.truth["is_de"].any()
    # The mean of 400 squares with one degree of freedom has a relative error of 0.07.
    assert explained.mean() == pytest.approx(noise, rel=0.28)
    assert residual.mean() == pytest.approx(noise, rel=0.28)


@both_simulators
@pytest.mark.parametrize("design", DESIGNS)
def test_the_truth_is_what_the_model_estimates(name, design):
    simulator = fitted(name, design)
    simulation = simulator.draw("signal", np.random.default_rng(1))
    effects = least_squares(simulator.pilot.model, simulation.samples, simulation.counts)[0]
    largest = np.take_along_axis(effects, np.abs(effects).argmax(axis=1, keepdims=True), axis=1)[:, 0]
    assert simulation.truth["is_de"].sum() == 40
    assert stats.linregress(simulation.truth["log2fc"], largest).slope == pytest.approx(1, abs=0.1)
    assert (
        simulation.samples.reset_index(drop=True)
        .select_dtypes(exclude="number")
        .equals(simulator.pilot.samples.select_dtypes(exclude="number"))
    )


@both_simulators
def test_block_effects_stay(name):
    simulator = fitted(name, "batch")
    pilot, simulation = simulator.pilot, simulator.draw("signal", np.random.default_rng(1))
    of_batch = replace(pilot.model, tested=COVARIATE, levels=("L1", "L2"))
    real = least_squares(of_batch, pilot.samples, pilot.counts)[0][simulation.truth["source_feature"], 0]
    simulated = least_squares(of_batch, simulation.samples, simulation.counts)[0][:, 0]
    assert stats.linregress(real, simulated).slope == pytest.approx(1, abs=0.15)


@both_simulators
def test_depths_and_threshold_are_the_pilots(name):
    pilot = made_up_pilot("5 v 5", typical_mean=6, depth_of_b=0.5, threshold=2, features=2000)
    simulation = draw(name, pilot, "no_signal")
    assert not (simulation.counts == 1).any(axis=None)
    for group in (slice(0, 5), slice(5, 10)):
        real, simulated = (matrix.counts.to_numpy()[:, group] for matrix in (pilot, simulation))
        assert np.median(simulated.sum(axis=0)) == pytest.approx(np.median(real.sum(axis=0)), rel=0.15)
        assert (simulated == 0).mean() == pytest.approx((real == 0).mean(), abs=0.04)


@both_simulators
def test_a_great_imbalance_of_depth_stays_and_library_sizes_follow_it(name):
    pilot = made_up_pilot("5 v 5", depth_of_b=5)
    simulation = draw(name, replace(pilot, samples=pilot.samples.assign(library_size=1e7)), "no_signal")
    assert group_ratio(simulation.samples, simulation.counts.sum()) == pytest.approx(5, rel=0.1)
    assert group_ratio(simulation.samples, simulation.samples["library_size"]) == pytest.approx(5, rel=0.1)


def test_one_failed_library_is_not_taken_for_a_shallow_group():
    labels = Labels(Model(), sheet("AAAAABBBBB"))
    assert abs(labels.effect_on(np.log([1] * 9 + [1e-3]))[0]) < 0.2


def test_negbin_does_not_take_the_threshold_for_dispersion():
    pilot = made_up_pilot("5 v 5", typical_mean=1.5, threshold=3, features=2000, noise=0.3)
    deep = draw("negbin", pilot, "no_signal", 20, 1000).counts
    assert np.median(np.log(deep + 0.5).std(axis=1)) == pytest.approx(0.3, abs=0.1)


@both_simulators
def test_depth_multiplies_the_reads(name):
    full, half = (
        fitted(name, "pairs").draw("no_signal", np.random.default_rng(1), None, d) for d in (1, 0.5)
    )
    assert half.counts.sum(axis=None) / full.counts.sum(axis=None) == pytest.approx(0.5, rel=0.05)


@pytest.mark.parametrize(("name", "size"), [("thinning", 3), ("negbin", 3), ("negbin", 11)])
@pytest.mark.parametrize("design", ["pairs", "batch", "any difference", "interaction", "slope"])
def test_other_sizes_can_be_fitted(name, size, design):
    simulator = fitted(name, design)
    samples = simulator.draw("signal", np.random.default_rng(1), size).samples
    assert list(samples) == list(simulator.pilot.samples)
    assert (samples["condition"].value_counts() == size).all()
    assert has_full_rank(simulator.pilot.model.matrix(samples))
    if "subject" in samples:
        assert (pd.crosstab(samples["subject"], samples["condition"]) == 1).all(axis=None)


def test_a_larger_study_keeps_the_share_of_each_batch():
    samples = fitted("negbin", "batch").draw("signal", np.random.default_rng(1), 15).samples
    assert pd.crosstab(samples["condition"], samples["covariate_1"]).to_numpy().tolist() == [[12, 3], [3, 12]]


def test_labels_move_within_pairs_and_as_far_as_they_can():
    labels = Labels(DESIGNS["pairs"][1], DESIGNS["pairs"][0])
    orders = np.array([labels.reassign(np.arange(10), np.random.default_rng(seed)) for seed in range(10)])
    assert (orders % 5 == np.arange(10) % 5).all()
    assert set((orders[:, :5] >= 5).sum(axis=1)) == {2, 3}


def test_labels_move_within_subjects_where_each_sample_has_a_batch_apart_from_its_partner():
    samples = sheet("AAAABBBB", subject="12341234", covariate_1="11222211")
    order = Labels(Model((SUBJECT, COVARIATE, CONDITION)), samples).reassign(
        np.arange(8), np.random.default_rng(1)
    )
    assert (order % 4 == np.arange(8) % 4).all()
    assert (order[:4] >= 4).sum() == 2


@pytest.mark.parametrize(
    ("name", "design", "size", "depth", "words"),
    [
        ("thinning", "pairs", 6, 1, "smallest group has 5"),
        ("thinning", "pairs", None, 2, "cannot add reads"),
        ("negbin", "pairs", 1, 1, "at least 2"),
        ("negbin", "pairs", None, 0, "above 0"),
        ("negbin", "interaction", 2, 1, "cannot be fitted with 2"),
    ],
)
def test_what_is_out_of_reach_is_refused(name, design, size, depth, words):
    simulator = fitted(name, design)
    assert words in simulator.obstacle(simulator.pilot, size, depth)
    with pytest.raises(InputError, match=words):
        simulator.draw("signal", np.random.default_rng(1), size, depth)


@both_simulators
def test_a_draw_depends_on_its_seed_alone_in_any_thread(name):
    def counts(simulator, seed):
        return simulator.draw("signal", np.random.default_rng(seed), 4).counts

    refitted = DESIGNED_SIMULATORS[name](made_up_pilot("pairs"), SimulationSettings())
    with ThreadPoolExecutor(3) as pool:
        drawn = list(pool.map(counts, [refitted] * 3, [1, 2, 1]))
    assert [table.equals(counts(fitted(name, "pairs"), 1)) for table in drawn] == [True, False, True]


@both_simulators
def test_the_filter_and_the_upward_share_apply(name):
    pilot = replace(made_up_pilot("3 v 3", typical_mean=5), feature_filter=FeatureFilter(5, 4))
    simulation = draw(name, pilot, upward_share=0)
    assert pilot.feature_filter.keep(simulation.counts).all()
    assert set(np.sign(simulation.truth["log2fc"])) == {-1, 0}


def test_new_settings_enter_a_key_only_where_they_are_changed():
    names = ["changed_share", "upward_share", "changed_layers"]
    assert SimulationSettings(changed_layers=["both", "linear", "circle"]).keyed(names) == {
        "changed_share": 0.1
    }
    assert SimulationSettings(upward_share=0.9).keyed(names) == {"changed_share": 0.1, "upward_share": 0.9}


def ratio_pilot(typical_mean, threshold=1):
    """Circles follow their hosts closely, and are twice as abundant against them in B."""
    hosts = made_up_pilot("5 v 5", 10 * typical_mean, features=600, noise=0.4)
    rng = np.random.default_rng(2)
    counts = rng.poisson(hosts.counts * rng.lognormal(0, 0.1, hosts.counts.shape) * np.repeat([0.1, 0.2], 5))
    counts = pd.DataFrame(np.where(counts < threshold, 0, counts), hosts.counts.index)
    linear = hosts.counts.where(counts >= threshold if threshold > 1 else counts >= 0).astype(float)
    linear.iloc[:20] = np.nan
    return replace(hosts, counts=counts, measure="ratio", layers={"linear": linear})


@both_simulators
def test_each_kind_of_change_moves_its_layers(name):
    simulation = draw(name, ratio_pilot(2000))
    truth = simulation.truth
    assert truth["change"].value_counts().to_dict() == {"none": 510, "circle": 30, "linear": 30, "both": 30}
    assert truth["is_de"].equals(truth["change"].isin(["circle", "linear"]))
    circle, linear = (
        np.log2(table).iloc[:, 5:].mean(axis=1) - np.log2(table).iloc[:, :5].mean(axis=1)
        for table in (simulation.counts, simulation.linear)
    )
    assert (circle - linear - truth["log2fc"]).abs().groupby(truth["change"]).median().max() < 0.2
    moved = (circle - circle.median()).abs().groupby(truth["change"]).median() > 1
    assert moved.to_dict() == {"both": True, "circle": True, "linear": False, "none": False}


@both_simulators
def test_a_circle_varies_with_its_host(name):
    simulation = draw(name, ratio_pilot(2000), "no_signal")
    assert np.log(simulation.counts / simulation.linear).std(axis=1).median() < 0.2
    assert np.log(simulation.linear).iloc[:, :5].std(axis=1).median() > 0.3


@both_simulators
@pytest.mark.parametrize("threshold", [1, 2])
def test_linear_counts_are_unknown_by_the_pilots_rule(name, threshold):
    simulation = draw(name, ratio_pilot(3, threshold), changed_layers=["linear"])
    never_known = (simulation.truth["source_feature"] < 20).to_numpy()[:, None]
    uncalled = (simulation.counts == 0) & (threshold == 2)
    assert simulation.linear.isna().equals(uncalled | np.broadcast_to(never_known, uncalled.shape))
    assert set(simulation.truth["change"]) == {"none", "linear"}
