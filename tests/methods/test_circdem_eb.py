"""circdem-eb, imported on the host. The contract and degenerate-input tests run it in its container."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from circdem.core.model import Model
from circdem_eb.design import UnsupportedDesign
from circdem_eb.method import differential_expression
from tests.methods.counts import draw, groups, sheet
from tests.support.shared import shared_path


def run(counts, in_b, linear=None, **columns):
    linear = None if linear is None else pd.DataFrame(linear)
    return differential_expression(pd.DataFrame(counts), sheet(in_b, **columns), linear=linear)


def run_model(counts, samples, model):
    return differential_expression(
        pd.DataFrame(counts), samples, model.matrix(samples), model.contrast(samples)
    )


def assert_finds(table, log2fc, share):
    """Finds this share of the changes, with no more false calls than an FDR of 0.05 gives by chance."""
    called = table["padj"] <= 0.05
    assert called[log2fc != 0].mean() >= share
    assert called[log2fc == 0].sum() <= stats.poisson.ppf(0.999, 0.05 / 0.95 * called[log2fc != 0].sum())


def counts_with(rng, log2_effects, mean=40, dispersion=0.05):
    return rng.negative_binomial(1 / dispersion, 1 / (1 + dispersion * mean * 2.0**log2_effects))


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
    assert_finds(table, log2fc, 1)


def test_fold_changes_are_finite_and_nearer_the_truth_than_ratios_of_means():
    rng, in_b = np.random.default_rng(1), groups(4, 4)
    log2fc = rng.normal(0, 2, 500) * (rng.random(500) < 0.3)
    counts = draw(rng, rng.lognormal(1, 1.3, 500), in_b, log2fc)
    counts[0], counts[1], log2fc[:2] = 40 * in_b, 0, (8, 0)

    table = run(counts, in_b)

    ratios = np.log2((counts[:, in_b].sum(axis=1) + 0.5) / (counts[:, ~in_b].sum(axis=1) + 0.5))
    assert np.isfinite(table[counts.any(axis=1)]).all(axis=None)
    assert ((table["log2fc"] - log2fc) ** 2).mean() < 0.7 * ((ratios - log2fc) ** 2).mean()
    assert table.loc[0, "padj"] < 0.01
    assert table.loc[0, "log2fc"] > 4
    assert table.loc[1, ["pvalue", "padj", "log2fc"]].tolist() == [1, 1, 0]


def test_precise_fold_changes_of_huge_counts_are_not_held_to_the_grid():
    rng, in_b = np.random.default_rng(1), groups(10, 10)
    log2fc = np.concatenate([[1.0, -1.65, 2.65, -4.2, 9.0], np.zeros(95)])

    table = run(draw(rng, np.full(100, 1e7), in_b, log2fc, dispersion=0.005), in_b)

    assert table["log2fc"].to_numpy() == pytest.approx(log2fc, abs=0.2)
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
    with pytest.raises(UnsupportedDesign, match="at least 2 samples"):
        run([[1, 2, 3]], groups(1, 2))
    with pytest.raises(ValueError, match="sample has no counts"):
        run([[0, 2, 3, 4]], groups(2, 2))


IN_B, SECOND, THIRDS = np.arange(12) % 2, np.arange(12) // 6, np.arange(12) % 3
AGE = stats.zscore(IN_B + np.linspace(0, 2, 12))
BATCH = np.array([0, 1, 0, 1, 0, 1, 0, 1, 0, 0, 1, 1])
PAIRS = np.arange(12) // 2
CONDITION, COVARIATE = ("condition",), ("covariate_1",)
ADDITIVE, BOTH = (CONDITION, COVARIATE), CONDITION + COVARIATE
# The columns beside condition, the model, the tested variable and the nuisance variables.
DESIGNS = {
    "pairs": ({"subject": PAIRS.astype(str)}, Model((("subject",), CONDITION)), IN_B, np.eye(6)[:, PAIRS]),
    "batch": ({"covariate_1": BATCH.astype(str)}, Model(ADDITIVE), IN_B, [BATCH]),
    "numeric covariate": ({"covariate_1": AGE}, Model(ADDITIVE), IN_B, [AGE / 2]),
    "C against B": ({}, Model(levels=("B", "C")), THIRDS == 2, [THIRDS == 0]),
    "any difference": ({}, Model(kind="any_difference", levels=()), THIRDS == 1, []),
    "slope": ({"covariate_1": AGE}, Model(ADDITIVE, "slope", COVARIATE, ()), AGE, [IN_B]),
    "interaction": (
        {"covariate_1": SECOND.astype(str)},
        Model((*ADDITIVE, BOTH), "interaction", BOTH, ()),
        IN_B * SECOND,
        [IN_B, SECOND],
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", DESIGNS)
def test_it_finds_the_tested_effect_and_not_the_others(name):
    rng, (columns, model, tested, nuisances) = np.random.default_rng(1), DESIGNS[name]
    samples = (
        sheet(IN_B, **columns) if columns else pd.DataFrame({"condition": np.array(list("ABC"))[THIRDS]})
    )
    log2fc = np.repeat([1, -1, 0], [20, 20, 210]) * (1.0 if name == "slope" else 3.0)
    effects = np.outer(log2fc, tested - np.mean(tested))
    for nuisance in nuisances:
        effects += np.outer(rng.normal(0, 1.5, 250), nuisance)

    table = run_model(counts_with(rng, effects), samples, model)

    assert_finds(table, log2fc, 0.85)
    if name == "any difference":
        assert table["log2fc"].isna().all()
    else:
        changed = table.assign(planted=log2fc)[:40]
        assert (changed["log2fc"] / changed["planted"]).median() == pytest.approx(1, abs=0.1)
        covered = changed["planted"].between(changed["log2fc_low"], changed["log2fc_high"])
        assert covered.sum() >= stats.binom.ppf(0.001, 40, 0.95)


def test_without_a_design_it_adjusts_for_the_other_columns():
    columns, model, *_ = DESIGNS["pairs"]
    counts = counts_with(np.random.default_rng(1), np.outer(np.linspace(-1, 1, 40), PAIRS + IN_B) / 2)

    pd.testing.assert_frame_equal(
        run(counts, IN_B, **columns), run_model(counts, sheet(IN_B, **columns), model), rtol=1e-3
    )


@pytest.mark.parametrize(
    ("case", "changed", "share"), [("two-v-two-filter", 10, 1), ("subject-column-ignored", 30, 26 / 30)]
)
def test_it_finds_the_planted_changes_of_small_studies(case, changed, share):
    counts, samples = (
        pd.read_csv(shared_path("cases", "defaults", case, name), index_col=0)
        for name in ("counts.csv", "samples.csv")
    )

    table = run(counts, samples.pop("condition") != "control", **samples)

    assert_finds(table, np.arange(len(table)) < changed, share)


def test_a_shallow_group_behind_a_threshold_is_not_taken_for_a_change():
    rng, in_b = np.random.default_rng(1), groups(6, 6)
    counts = draw(rng, rng.lognormal(0.5, 1.2, 1500), in_b, depth=np.where(in_b, 0.5, 2))
    counts[counts == 1] = 0

    pvalues = run(counts[counts.any(axis=1)], in_b)["pvalue"]

    assert (pvalues <= 0.02).sum() <= stats.binom.ppf(0.999, len(pvalues), 0.02)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("has_unknown_cells", [False, True])
def test_a_ratio_changes_with_the_circle_or_the_host_but_not_with_both(has_unknown_cells):
    rng, in_b = np.random.default_rng(1), groups(6, 6)
    of_circle, of_host = np.repeat([[-3, 0], [0, -3], [-3, -3], [0, 0]], [25, 25, 100, 250], axis=0).T
    shared = rng.normal(0, 0.5, (400, 12))
    counts = counts_with(rng, shared + np.outer(of_circle, in_b), mean=12)
    linear = counts_with(rng, shared + np.outer(of_host, in_b), mean=300, dispersion=0.01).astype(float)
    counts[counts == 1] = 0
    if has_unknown_cells:
        linear[counts == 0] = np.nan

    table = run(counts, in_b, linear)

    assert_finds(table, of_circle - of_host, 0.85)
    assert table["log2fc"][:25].median() == pytest.approx(-3, abs=0.4)
    assert table["log2fc"][25:50].median() == pytest.approx(3, abs=0.4)


def test_a_ratio_has_no_result_where_nothing_tells_a_groups_linear_level():
    rng, in_b = np.random.default_rng(1), groups(3, 3)
    counts, linear = (counts_with(rng, np.zeros((50, 6)), mean).astype(float) for mean in (20, 200))
    counts[0, in_b], linear[0, in_b], linear[1], linear[2] = 0, np.nan, np.nan, 0

    table = run(counts, in_b, linear)

    assert table[:3].isna().all(axis=None)
    assert table[3:].notna().all(axis=None)
