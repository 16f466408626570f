from statistics import mean, stdev

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial import distance

from circdem.evaluation import summarise
from circdem.evaluation.clustering import canberra, complete_linkage, euclidean
from circdem.evaluation.ranks import published_ranks, simulator_agreement, sound_ranks
from circdem.evaluation.verdicts import judge, not_clearly_behind, overall_verdict
from tests.support.outcomes import FAILED, NOT_APPLICABLE, score_grid, with_calls


def runs_of(*outcomes):
    return score_grid([{"a": result} for result in outcomes])["runs"]


def test_summary_by_hand():
    runs = runs_of(with_calls(9, 1), with_calls(0, 0), with_calls(0, 2), FAILED, NOT_APPLICABLE)
    summary = summarise(runs)
    means = [name + end for name in ("fpr", "fdr", "tpr", "f1", "auprc") for end in ("", "_se")]
    keys = ["source", "simulator", "samples_per_group", "method", "alpha"]
    assert list(summary.columns[:17]) == [*keys, "runs", "failed", *means]
    expected = {
        "runs": 8,
        "failed": 2,
        "signal_runs": 3,
        "no_signal_runs": 3,
        "fpr": mean([10 / 60, 0, 2 / 60]),
        "fpr_median": 2 / 60,
        "fdr": mean([0.1, 0, 1]),
        "fdr_se": stdev([0.1, 0, 1]) / 3**0.5,
        "fdr_given_calls": 0.55,
        "fdr_published": 0.55,
        "fdr_no_signal": 2 / 3,
        "share_with_calls": 2 / 3,
        "calls": 4,
        "tpr": 0.15,
        "tpr_published": 0,
        "f1": 0.2,
        "f1_published": 0.6,
        "cpu_seconds": 1,
    }
    assert summary.set_index("alpha").loc[0.05, list(expected)].to_dict() == pytest.approx(expected)


def test_a_method_that_always_fails_keeps_its_row():
    row = summarise(runs_of(FAILED)).iloc[0]
    assert (row["runs"], row["failed"]) == (2, 2)
    assert row[["fpr", "fdr", "tpr", "f1", "auprc"]].isna().all()


def test_the_interval_of_recall_matches_scipy():
    calls = [(10, 0), (10, 10), (12, 4), (5, 5), (16, 4)]
    row = judge(runs_of(*[with_calls(*pair) for pair in calls])).iloc[0]
    expected = stats.ttest_1samp([true / 20 for true, _ in calls], 0).confidence_interval(0.9)
    assert (row["tpr_low"], row["tpr_high"]) == pytest.approx(expected)


def test_fdps_that_are_all_zero_still_get_a_bound():
    row = judge(runs_of(*[with_calls(2, 0)] * 5)).iloc[0]
    assert row["fdr_high"] == pytest.approx(stats.beta.ppf(0.95, 0.5, 5 / (1 / 2 + 1 / 100) + 0.5))


@pytest.mark.parametrize(
    ("outcomes", "verdict"),
    [
        ([with_calls(20, 0)] * 5, "holds"),
        ([with_calls(20, 0)] * 4, "appears to hold"),
        ([with_calls(5, 0)] * 5, "appears to hold"),
        ([with_calls(2, 0)] * 5, "doubtful"),
        ([with_calls(20, 0)], "doubtful"),
        ([with_calls(10, 10)], "exceeds"),
        ([with_calls(20, 0)] * 4 + [with_calls(10, 10)], "doubtful"),
        ([with_calls(10, 10)] * 5, "exceeds"),
        ([with_calls(0, 10)] * 5, "exceeds"),
        ([with_calls(0, 0)] * 5, "finds too little"),
        ([with_calls(0, 0)] * 4 + [with_calls(1, 0)], "finds too little"),
        ([with_calls(20, 0), FAILED, FAILED], "fails to run"),
        ([NOT_APPLICABLE], "not scored"),
    ],
)
def test_verdicts(outcomes, verdict):
    assert judge(runs_of(*outcomes))["verdict"].item() == verdict


@pytest.mark.parametrize(
    ("verdicts", "overall"),
    [
        (["holds", "exceeds"], "exceeds"),
        (["holds", "appears to hold"], "appears to hold"),
        (["holds", "finds too little"], "appears to hold"),
        (["finds too little"] * 2, "finds too little"),
    ],
)
def test_the_worst_simulator_decides(verdicts, overall):
    assert overall_verdict(pd.Series(verdicts)) == overall


def test_a_lead_is_judged_like_scipys_paired_test():
    rng = np.random.default_rng(3)
    best = rng.random(8)
    recalls = pd.DataFrame({f"m{i}": best - 0.01 * i + rng.normal(0, 0.05, 8) for i in range(12)})
    recalls = recalls.assign(best=best, same=best)
    recalls.iloc[0, 5] = nan
    tests = {
        name: stats.ttest_rel(best, recalls[name], nan_policy="omit", alternative="greater").pvalue
        for name in recalls.columns[:12]
    }
    close = [name for name, pvalue in tests.items() if pvalue >= 0.025]
    assert 0 < len(close) < 12
    assert not_clearly_behind(recalls, "best") == [*close, "same"]
    assert len(not_clearly_behind(recalls.head(4), "best")) == 13


@pytest.fixture(scope="module")
def race():
    first = {"exact": with_calls(19, 1), "clean": with_calls(10, 0), "loose": with_calls(19, 19)}
    first |= {"quiet": with_calls(0, 0), "failed": FAILED, "baseline": with_calls(20, 0)}
    return score_grid([first, first | {"clean": with_calls(20, 0)}])["runs"]


def by_metric(ranks, column="rank"):
    return {name: rows.set_index("method")[column].to_dict() for name, rows in ranks.groupby("metric")}


def test_sound_ranks_by_hand(race):
    verdicts = judge(race)
    verdicts.loc[verdicts["method"] == "exact", "verdict"] = "holds"
    table = sound_ranks(race, verdicts, ["exact", "clean", "loose", "quiet", "failed"])
    ranks = by_metric(table)
    assert ranks["fdr"] == {"exact": 2, "clean": 2, "quiet": 2, "loose": 4}
    assert ranks["fpr"] == {"quiet": 1, "clean": 2, "exact": 3, "loose": 4}
    assert ranks["tpr"] == {"exact": 2, "loose": 2, "clean": 2, "quiet": 4}
    assert ranks["tpr_holding"] == {"exact": 1.5, "clean": 1.5}
    assert by_metric(table, "rank_sd")["tpr"]["clean"] == pytest.approx(stdev([3, 1]))


def test_published_ranks_by_hand(race):
    ranks = by_metric(published_ranks(race, ["loose", "clean", "exact", "quiet", "failed"]))
    assert ranks["fdr"] == {"exact": 1, "clean": 2, "loose": 3, "quiet": 5, "failed": 5}
    assert ranks["tpr"] == {"loose": 1.5, "exact": 2.5, "clean": 2, "quiet": 4, "failed": 5}


def test_agreement_matches_scipy():
    ranks = {"negbin": [1, 2.5, 2.5, 4, 5], "thinning": [2, 1, 4, 3], "tied": [3] * 5}
    table = pd.DataFrame(
        [("lung", "5", "f1", name, *rank) for name in ranks for rank in enumerate(ranks[name])],
        columns=["source", "samples_per_group", "metric", "simulator", "method", "rank"],
    )
    agreement = simulator_agreement(table).set_index(["simulator", "other"])
    expected = stats.spearmanr(ranks["negbin"][:4], ranks["thinning"]).statistic
    assert agreement.loc[("negbin", "thinning"), ["methods", "rho"]].tolist() == pytest.approx([4, expected])
    assert np.isnan(agreement.loc[("negbin", "tied"), "rho"])


def test_distances_match_scipy_on_complete_rows():
    rows = np.random.default_rng(4).random((5, 4))
    assert_allclose(euclidean(rows), distance.cdist(rows, rows))
    assert_allclose(canberra(rows), distance.cdist(rows, rows, "canberra"))


def test_distances_rescale_for_dropped_coordinates():
    rows = np.array([[0, 1, nan, 2], [0, 3, 1, 2]])
    assert canberra(rows)[0, 1] == pytest.approx(2 / 4 * 4 / 2)
    assert euclidean(rows)[0, 1] == pytest.approx((4 * 4 / 3) ** 0.5)


def test_complete_linkage_takes_an_undefined_distance_for_the_largest():
    tree = complete_linkage(np.array([[nan, 1, nan], [1, nan, 3], [nan, 3, nan]]))
    assert sorted(tree[0, :2]) == [0, 1]
    assert tree[:, 2].tolist() == [1, 3]
