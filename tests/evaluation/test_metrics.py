import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_allclose
from sklearn.metrics import f1_score, precision_score, recall_score
from statsmodels.stats.multitest import multipletests

from circdem.core.outcome import Outcome, Status
from circdem.evaluation import ALPHAS, benjamini_hochberg, score_matrix, score_runs
from circdem.evaluation.metrics import auprc
from tests.support.outcomes import FAILED, NOT_APPLICABLE, outcome, simulation
from tests.support.shared import shared_path

METRICS = ["fpr", "fdp", "tpr", "ppv", "f1", "auprc"]
tied_pvalues = st.sampled_from([0, 0.001, 0.01, 0.05, 0.1, 1]) | st.floats(0, 1)


def score(is_de, result, kind="signal", alpha=0.05):
    runs = score_runs(simulation(is_de), kind, {"method": result})["runs"]
    return runs.set_index("alpha").loc[alpha]


def assert_values(row, **expected):
    assert row[list(expected)].to_dict() == pytest.approx(expected, nan_ok=True)


def test_auprc_matches_prroc():
    cases = json.loads(shared_path("reference", "simulators", "auprc_cases.json").read_text())
    assert cases
    for case in cases:
        area = auprc(-np.array(case["scores"], dtype=float), np.array(case["labels"], dtype=bool))
        assert area == pytest.approx(case["auc_davis_goadrich"], rel=0, abs=1e-12), case["name"]


def test_auprc_by_hand():
    # Precision starts at 1, falls to 1/2 after the null feature, and is 2/4 after the tie.
    area = auprc(np.array([0.1, 0.2, 0.3, 0.3]), np.array([True, False, True, False]))
    assert area == pytest.approx((1 + (1 / 2 + 2 / 4) / 2) / 2)


def test_only_the_published_auprc_merges_tiny_pvalues():
    row = score([1, 0], outcome([1e-30, 1e-20]))
    assert_values(row, auprc=1, auprc_published=0.5, auprc_baseline=0.5)


@given(st.lists(tied_pvalues, min_size=1), st.integers(0, 3))
def test_adjustment_matches_statsmodels_and_skips_missing_values(p, missing):
    expected = [nan] * missing + list(multipletests(p, method="fdr_bh")[1])
    assert_allclose(benjamini_hochberg(np.array([nan] * missing + p)), expected, atol=1e-300)


@given(st.lists(st.tuples(st.booleans(), tied_pvalues | st.just(nan))), st.sampled_from(ALPHAS))
def test_calls_match_scikit_learn(features, alpha):
    is_de, q = (np.array(column) for column in zip((True, 0.5), *features, strict=True))
    called = q <= alpha
    assert_values(
        score(is_de, outcome(q), alpha=alpha),
        tpr=recall_score(is_de, called),
        ppv=precision_score(is_de, called, zero_division=nan),
        fdp=1 - precision_score(is_de, called, zero_division=1),
        f1=f1_score(is_de, called),
        calls=called.sum(),
    )


def test_a_missing_pvalue_is_a_false_positive_only_as_published():
    row = score([0] * 5, outcome([0.05, 0.051, nan, nan, 1], [0.25, 0.25, nan, nan, 1]), "no_signal")
    assert_values(row, fpr=1 / 5, fpr_published=3 / 5, missing_share=2 / 5, calls=0, fdp=nan, tpr=nan)


def test_a_run_without_calls():
    row = score([1, 0], outcome([0.2, 0.3]))
    assert_values(row, fdp=0, tpr=0, f1=0, ppv=nan, fdp_published=nan, f1_published=nan, fpr=nan)


def test_a_run_with_only_false_calls():
    row = score([1, 0], outcome([0.2, 0.01]))
    assert_values(row, fdp=1, ppv=0, f1=0, fdp_published=1, f1_published=nan)


def test_the_uniform_adjustment_counts_untested_features():
    # Over five tests the p-values adjust to 0.005, 0.025 and 0.067; over three, all would be called.
    row = score([1, 0, 1, 1, 0], outcome([0.001, 0.01, 0.04, nan, nan], [1] * 5))
    assert_values(row, fdp_bh=1 / 2, tpr_bh=1 / 3, tpr=0)


def test_a_method_without_pvalues_is_ordered_by_its_adjusted_values():
    result = outcome([nan, nan], [0.01, 0.5])
    assert_values(score([1, 0], result), tpr=1, auprc=1, tpr_bh=nan, fdp_bh=nan)
    assert_values(score([0, 0], result, "no_signal"), fpr=nan, calls=1)


def test_results_are_matched_by_name():
    table = outcome([0.01, 0.5, 0.9]).table
    assert_values(score([1, 0, 0], Outcome(Status.OK, table[::-1])), tpr=1, fdp=0, auprc=1)


@pytest.mark.parametrize("result", [FAILED, Outcome(Status.TIMEOUT, message="slow"), outcome([nan] * 4)])
def test_a_failed_run_has_no_scores_except_the_published_auprc(result):
    row = score([1, 0, 0, 0], result)
    assert Status(row["status"]).failed
    assert row["message"]
    assert_values(row, **dict.fromkeys(METRICS, nan), calls=nan, auprc_published=1 / 4)


def test_a_method_that_does_not_apply_has_no_scores():
    row = score([1, 0], NOT_APPLICABLE)
    assert row["status"] == "not_applicable"
    assert_values(row, **dict.fromkeys(METRICS, nan), auprc_published=nan)


def test_a_signal_matrix_that_lost_its_changed_features():
    assert_values(score([0, 0], outcome([0.01, 0.5])), fdp=1, tpr=nan, f1=nan, auprc=nan)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["signal", "no_signal"])
@pytest.mark.parametrize(
    ("is_de", "outcomes"),
    [
        ([], {"a": outcome([]), "b": FAILED}),
        ([1], {"a": outcome([0.01]), "b": outcome([0.5])}),
        ([1, 0], {"a": FAILED, "b": FAILED}),
        ([1, 0], {"a": NOT_APPLICABLE}),
    ],
)
def test_degenerate_matrices_give_the_usual_columns(kind, is_de, outcomes):
    p = [0.01] * 5 + [0.5] * 5
    usual = score_matrix(simulation([1] * 10), "signal", {"a": outcome(p), "b": outcome(p)})
    tables = score_matrix(simulation(is_de), kind, outcomes)
    assert list(usual["runs"].columns[:10]) == ["method", "alpha", "status", "cpu_seconds", *METRICS]
    assert len(tables["runs"]) == len(outcomes) * len(ALPHAS)
    for name, table in usual.items():
        assert table.empty == (name == "recall_by_change")
        pd.testing.assert_series_equal(tables[name].dtypes, table.dtypes)
