from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from circdem.evaluation.evidence import fdr_quantile, summarise_runs
from circdem.evaluation.verdicts import judge
from circdem.selection import decision
from circdem.selection.decision import Conclusion
from circdem.selection.screening import expected_best_recall
from circdem.selection.settings import Candidate, RaceSettings

RISK = RaceSettings().risk
decide = partial(decision.decide, settings=RaceSettings())
judge_finalists = partial(decision.judge_finalists, settings=RaceSettings())


def runs_of(method, true, false, simulators=("thinning", "negbin"), changed=400):
    true, false = np.broadcast_arrays(true, false)
    calls = true + false
    scores = pd.DataFrame({"calls": calls, "fdp": false / np.maximum(calls, 1), "tpr": true / changed})
    scores = scores.assign(method=method, replicate=range(len(calls)), changed=changed, status="ok")
    return pd.concat([scores.assign(simulator=name) for name in simulators], ignore_index=True)


def verdicts(*tables):
    return judge_finalists(pd.concat(tables))["verdict"].groupby("method").first().to_dict()


def test_without_calls_the_bound_is_that_of_no_event_in_as_many_trials():
    evidence = summarise_runs(runs_of("mute", [0] * 12, 0))
    _, expected = proportion_confint(0, 12, alpha=0.1, method="jeffreys")
    assert fdr_quantile(evidence, 0.95).to_list() == pytest.approx([expected] * 2)


def test_fdps_of_zero_prove_more_the_more_calls_they_rest_on():
    found = verdicts(runs_of("few", [2] * 8, 0), runs_of("many", [40] * 8, 0))
    assert found == {"few": "doubtful", "many": "holds"}


def test_false_calls_in_one_burst_weigh_less_than_the_same_fdr_spread_evenly():
    even, burst = runs_of("even", [48] * 25, 2), runs_of("burst", [48] * 24 + [0], [0] * 24 + [50])
    assert even["fdp"].mean() == pytest.approx(burst["fdp"].mean())
    assert verdicts(even, burst) == {"even": "holds", "burst": "doubtful"}


@pytest.mark.parametrize("shift", [2.0, 2.6, 3.5])
def test_the_upper_bound_covers_the_fdr_of_benjamini_hochberg(shift):
    """On independent tests its FDR is exactly the level times the share of nulls."""
    rng, replicates, repeats = np.random.default_rng(0), 25, 300
    is_changed = np.arange(200) < 20
    z = rng.normal(shift * is_changed, size=(repeats * replicates, 200))
    called = stats.false_discovery_control(stats.norm.sf(z), axis=1) <= 0.05
    runs = runs_of("", called[:, is_changed].sum(axis=1), called[:, ~is_changed].sum(axis=1), ["negbin"])
    bounds = fdr_quantile(summarise_runs(runs.assign(method=runs["replicate"] // replicates)), 1 - RISK)
    assert stats.binomtest((bounds < 0.045).sum(), repeats, RISK, alternative="greater").pvalue > 0.01
    assert bounds.median() < 0.15


def test_bounds_widen_with_the_number_of_finalists():
    tables = [runs_of(f"m{number}", [20] * 25, [0, 1, 0, 2, 1] * 5) for number in range(5)]
    alone, among_five = (judge_finalists(pd.concat(part)).loc["m0"] for part in (tables[:1], tables))
    assert (among_five["fdr_high"] > alone["fdr_high"]).all()


def test_the_fdr_must_hold_under_both_simulators():
    parts = runs_of("m", [50] * 25, 1, ["negbin"]), runs_of("m", [50] * 25, 9, ["thinning"])
    assert verdicts(*parts) == {"m": "exceeds"}


@pytest.mark.parametrize(
    ("usual_finds", "advised"),
    [
        ([98] * 26, "usual"),  # always behind, by next to nothing
        ([130, 56] * 13, "usual"),  # 7% behind, which could be chance
        ([90] * 26, "odd"),
    ],
)
def test_a_standard_method_wins_ties_and_only_ties(usual_finds, advised):
    field = [Candidate("odd", "a"), Candidate("usual", "b", standard=True)]
    chosen = decide(field, pd.concat([runs_of("odd", [100] * 26, 1), runs_of("usual", usual_finds, 1)]))
    assert (chosen.advised, chosen.leader) == (advised, "odd")


def test_upstream_code_wins_a_tie_with_a_reimplementation():
    field = [Candidate("ours", "a", upstream=False), Candidate("theirs", "b")]
    fresh = pd.concat([runs_of("ours", [100] * 25, 1), runs_of("theirs", [99] * 25, 1)])
    assert decide(field, fresh).advised == "theirs"


def test_a_finalist_that_was_not_tested_to_the_end_is_not_advised():
    assert decide([], runs_of("m", [100] * 10, 0)).conclusion == Conclusion.NO_CONTROL


def test_a_twin_adds_less_than_an_unrelated_method():
    chance, worth = np.array([0.5, 0.8]), np.array([10.0, 4.0])
    assert expected_best_recall(chance, worth, np.array(["a", "b"])) == pytest.approx(
        0.5 * 10 + 0.5 * 0.8 * 4
    )
    assert expected_best_recall(chance, worth, np.array(["a", "a"])) == pytest.approx(
        0.5 * 10 + (0.8 - 0.5) * 4
    )


@pytest.mark.parametrize(
    ("true", "false", "failures", "expected"),
    [([97] * 30, 3, 3, "fails to run"), ([4] * 5, 0, 0, "appears to hold"), ([97] * 30, 3, 0, "holds")],
)
def test_the_benchmark_and_the_advice_give_one_verdict_on_the_same_runs(true, false, failures, expected):
    runs = runs_of("m", true, false, ["negbin"])
    runs.loc[runs.index < failures, ["status", "calls", "fdp", "tpr"]] = "error", np.nan, np.nan, np.nan
    cell = runs.assign(source="s", samples_per_group="5", kind="signal", alpha=0.05)
    assert judge(cell)["verdict"].item() == verdicts(runs)["m"] == expected
