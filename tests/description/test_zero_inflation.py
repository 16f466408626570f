import numpy as np
import pytest
from scipy import stats

from circdem.description import zero_inflation
from circdem.description.count_models import Fit
from circdem.description.filters import apply_filter
from circdem.description.tagwise import shrunken_dispersions
from circdem.description.zero_inflation import (
    Comparison,
    Libraries,
    compare_count_models,
    draw_pure_nb,
    published_comparison,
    sound_comparison,
    summarise_comparison,
)
from circdem.stats.tmm import tmm_factors
from tests.support.shared import shared_study

SIZES = np.linspace(0.6, 1.6, 16)


def shares(study, name):
    table = compare_count_models(study, np.random.default_rng(1))
    return table[table["filter"] == name].set_index(["scoring", "counts"])


@pytest.fixture(scope="module")
def pure(nb_counts):
    rng = np.random.default_rng(0)
    return nb_counts(rng, np.outer(rng.lognormal(1, 1, 500), SIZES), 0.4)


def test_on_pure_nb_counts_only_the_published_scoring_favours_zinb(study_of, pure):
    found = shares(study_of(pure, "AB" * 8), "half_samples")
    real, null = found.loc["sound", "real"], found.loc["sound", "pure_nb"]
    # Twice the gain is 0 or chi-squared on 1 degree of freedom with equal odds, in large samples.
    assert real["zinb_share"] < stats.chi2.sf(2, 1) / 2 + 3 * real["zinb_share_se"]
    margin = 3 * np.hypot(real["zinb_share_se"], null["zinb_share_se"])
    assert real["zinb_share"] == pytest.approx(null["zinb_share"], abs=margin)
    assert found.loc[("published", "real"), "zinb_share"] > 0.3


def test_the_calibration_is_not_too_low_on_few_sparse_samples(study_of, nb_counts, monkeypatch):
    monkeypatch.setattr(zero_inflation, "CELLS_FITTED", 10**6)
    monkeypatch.setattr(zero_inflation, "FILTERS", ["three_samples"])
    monkeypatch.setattr(zero_inflation, "SCORINGS", {"sound": sound_comparison})
    rng = np.random.default_rng(0)
    counts = nb_counts(rng, np.outer(rng.lognormal(0.5, 0.8, 10_000), SIZES[3:13]), 0.8)
    found = shares(study_of(counts, "AB" * 5), "three_samples").loc["sound"]
    margin = 3 * np.hypot(*found["zinb_share_se"])
    assert found.loc["pure_nb", "zinb_share"] == pytest.approx(found.loc["real", "zinb_share"], abs=margin)


def test_real_inflation_stands_out_from_the_calibration(study_of, pure):
    dropped = (pure + 5) * (np.random.default_rng(2).random(pure.shape) > 0.3)
    found = shares(study_of(dropped, "AB" * 8), "three_samples")["zinb_share"]
    assert found["sound", "real"] > 0.8
    assert found["sound", "pure_nb"] < 0.2


def test_a_group_without_reads_is_no_evidence_of_inflation():
    counts = np.array([[0.0, 20, 0, 22, 0, 19, 0, 21], [0, 20, 22, 0, 0, 19, 21, 0]])
    libraries = Libraries(np.ones(8), np.ones(8), np.arange(8) % 2)
    assert sound_comparison(counts, libraries).zinb_wins.tolist() == [False, True]


def test_features_without_zeros_go_to_nb_only_under_the_sound_scoring(pure):
    libraries = Libraries(SIZES, np.ones(16), np.arange(16) % 2)
    counts = pure[pure.any(axis=1)]
    no_zero = counts.all(axis=1)
    assert no_zero.sum() > 20
    assert not sound_comparison(counts, libraries).zinb_wins[no_zero].any()
    assert published_comparison(counts, libraries).zinb_wins[no_zero].all()


def test_shrunken_dispersions_find_a_shared_value_and_keep_real_differences(nb_counts):
    rng = np.random.default_rng(0)
    means = np.outer(rng.lognormal(4, 0.5, 600), SIZES)
    assert shrunken_dispersions(nb_counts(rng, means, 0.3), SIZES) == pytest.approx(0.3, rel=0.25)
    mixed = shrunken_dispersions(nb_counts(rng, means, np.tile([[0.05], [1.0]], (300, 1))), SIZES)
    assert 0.05 < np.median(mixed[::2]) < 0.15
    assert 0.7 < np.median(mixed[1::2]) < 1.0


def test_pure_nb_counts_follow_the_fit_given_the_filter():
    ones = np.ones((20_000, 1))
    drawn = draw_pure_nb(2 * ones, 0.5 * ones, lambda counts: counts[:, 0] > 0, np.random.default_rng(0))
    nb = stats.nbinom(2, 0.5)
    assert len(drawn) == 20_000
    assert (drawn == 1).mean() == pytest.approx(nb.pmf(1) / nb.sf(0), abs=0.012)
    assert drawn.mean() == pytest.approx(2 / nb.sf(0), abs=0.05)


def test_summary_by_hand():
    counts = np.array([[0.0, 2], [3, 3]])
    # With a dispersion of 1 the chance of a zero is 1 / (1 + mean).
    nb = Fit(np.array([[1.0, 1], [1, 1]]), np.ones(2), np.zeros(2), np.zeros(2))
    zinb = Fit(np.array([[2.0, 2], [3, 3]]), np.ones(2), np.array([0.5, 0]), np.zeros(2))
    assert summarise_comparison(counts, Comparison(nb, zinb, np.array([True, False]))) == pytest.approx(
        {
            "features_fitted": 2,
            "zinb_share": 0.5,
            "zinb_share_se": np.sqrt(0.25 / 2),
            "nb_mean_rmse": np.log(2) / np.sqrt(2),
            "nb_zero_rmse": 0.5 / np.sqrt(2),
            "zinb_mean_rmse": 0,
            "zinb_zero_rmse": np.sqrt(((2 / 3 - 1 / 2) ** 2 + 0.25**2) / 2),
        }
    )


def test_on_ipf_the_published_scoring_agrees_with_the_authors_procedure_run_in_r():
    counts = apply_filter(shared_study("ipf_lung"), "half_samples").counts.to_numpy(dtype=float)
    libraries = Libraries(counts.sum(axis=0), tmm_factors(counts), np.zeros(15, dtype=int))
    found = summarise_comparison(counts, published_comparison(counts, libraries))
    # The R run fitted an unknown 600 of these 1,948 features, so its figures carry sampling error.
    assert found["zinb_share"] == pytest.approx(0.45, abs=0.06)
    errors = [found[f"{model}_{name}_rmse"] for name in ("mean", "zero") for model in ("nb", "zinb")]
    assert errors == pytest.approx([0.015, 0.014, 0.075, 0.039], rel=0.15)
