import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from circdem.evaluation.evidence import jeffreys_bounds, sequential_bounds, summarise_runs
from circdem.evaluation.verdicts import judge
from circdem.selection.decision import Conclusion
from circdem.selection.race import Race
from circdem.selection.settings import Candidate, RaceSettings

SETTINGS = RaceSettings()
RISK = SETTINGS.rule.risk


def runs_of(method, true, false, simulators=("thinning", "negbin"), changed=400):
    true, false = np.broadcast_arrays(true, false)
    calls = true + false
    scores = pd.DataFrame({"calls": calls, "fdp": false / np.maximum(calls, 1), "tpr": true / changed})
    scores = scores.assign(method=method, replicate=range(len(calls)), changed=changed, status="ok")
    return pd.concat([scores.assign(simulator=name) for name in simulators], ignore_index=True)


def verdicts(*tables):
    runs = pd.concat(tables)
    return Race(list(map(Candidate, runs["method"].unique())), SETTINGS, runs).methods["verdict"].to_dict()


def decide(field, runs):
    return Race(field, SETTINGS, runs).decision


def test_without_calls_the_bound_is_that_of_no_event_in_as_many_trials():
    evidence = summarise_runs(runs_of("mute", [0] * 12, 0))
    _, expected = proportion_confint(0, 12, alpha=0.1, method="jeffreys")
    assert jeffreys_bounds(evidence, 0.05)[1].to_list() == pytest.approx([expected] * 2)


def test_fdps_of_zero_prove_more_the_more_calls_they_rest_on():
    found = verdicts(runs_of("few", [2] * 8, 0), runs_of("many", [40] * 8, 0))
    assert found == {"few": "doubtful", "many": "holds"}


def test_false_calls_in_one_burst_weigh_less_than_the_same_fdr_spread_evenly():
    even, burst = runs_of("even", [48] * 25, 2), runs_of("burst", [48] * 24 + [0], [0] * 24 + [50])
    assert even["fdp"].mean() == pytest.approx(burst["fdp"].mean())
    assert verdicts(even, burst) == {"even": "holds", "burst": "doubtful"}


def runs_of_benjamini_hochberg(shift, replicates, repeats):
    """A "method" per repeat. On independent tests the FDR is exactly 0.05 times the share of nulls, 0.045."""
    is_changed = np.arange(200) < 20
    z = np.random.default_rng(0).normal(shift * is_changed, size=(repeats * replicates, 200))
    called = stats.false_discovery_control(stats.norm.sf(z), axis=1) <= 0.05
    runs = runs_of("", called[:, is_changed].sum(axis=1), called[:, ~is_changed].sum(axis=1), ["negbin"])
    return runs.assign(method=runs["replicate"] // replicates, replicate=runs["replicate"] % replicates)


def is_rare(wrong):
    return stats.binomtest(wrong.sum(), len(wrong), RISK, alternative="greater").pvalue > 0.01


@pytest.mark.parametrize("shift", [2.0, 2.6, 3.5])
def test_the_upper_bound_covers_the_fdr_of_benjamini_hochberg(shift):
    _, bounds = jeffreys_bounds(summarise_runs(runs_of_benjamini_hochberg(shift, 25, 300)), RISK)
    assert is_rare(bounds < 0.045)
    assert bounds.median() < 0.15


@pytest.mark.parametrize("shift", [2.0, 2.6, 3.5])
def test_only_the_sequential_bounds_cover_it_at_every_look(shift):
    runs = runs_of_benjamini_hochberg(shift, SETTINGS.max_simulations, 300)
    looks = pd.concat([summarise_runs(runs[runs["replicate"] < n]) for n in range(1, 81)])

    def ever_wrong(bounds):
        low, high = bounds(looks, RISK)
        return [wrong.groupby("method").any() for wrong in (low > 0.045, high < 0.045)]

    assert all(map(is_rare, ever_wrong(sequential_bounds)))
    assert not all(map(is_rare, ever_wrong(jeffreys_bounds)))


def test_at_a_sequential_bound_the_likelihood_ratio_is_one_over_the_risk():
    bounds = sequential_bounds(pd.DataFrame({"fdr": [0.08], "effective_calls": [500]}), RISK)
    for (bound,), odds in zip(bounds, (3 / 2, 2 / 3), strict=True):
        other = odds * bound / (1 - bound + odds * bound)
        assert stats.binom.pmf(40, 500, other) / stats.binom.pmf(40, 500, bound) == pytest.approx(1 / RISK)


def test_the_fdr_must_hold_under_both_simulators():
    parts = runs_of("m", [50] * 25, 1, ["negbin"]), runs_of("m", [50] * 25, 9, ["thinning"])
    assert verdicts(*parts) == {"m": "exceeds"}


@pytest.mark.parametrize(
    ("usual_finds", "advised"),
    [
        ([98] * 26, "usual"),  # always behind, by next to nothing
        ([90] * 26, "odd"),
    ],
)
def test_a_standard_method_wins_ties_and_only_ties(usual_finds, advised):
    field = [Candidate("odd"), Candidate("usual", standard=True)]
    chosen = decide(field, pd.concat([runs_of("odd", [100] * 26, 1), runs_of("usual", usual_finds, 1)]))
    assert (chosen.advised, chosen.leader) == (advised, "odd")


def test_upstream_code_wins_a_tie_with_a_reimplementation():
    field = [Candidate("ours", upstream=False), Candidate("theirs")]
    fresh = pd.concat([runs_of("ours", [100] * 25, 1), runs_of("theirs", [99] * 25, 1)])
    assert decide(field, fresh).advised == "theirs"


def test_a_method_that_was_not_tested_to_the_end_is_not_advised():
    assert decide([Candidate("m")], runs_of("m", [100] * 4, 0)).conclusion == Conclusion.NO_CONTROL


@pytest.mark.parametrize(
    ("true", "false", "failures", "expected"),
    [([97] * 30, 3, 3, "fails to run"), ([30] * 4, 0, 0, "appears to hold"), ([97] * 30, 3, 0, "holds")],
)
def test_the_benchmark_and_the_advice_give_one_verdict_on_the_same_runs(true, false, failures, expected):
    runs = runs_of("m", true, false, ["negbin"])
    runs.loc[runs.index < failures, ["status", "calls", "fdp", "tpr"]] = "error", np.nan, np.nan, np.nan
    cell = runs.assign(source="s", samples_per_group="5", kind="signal", alpha=0.05)
    assert judge(cell)["verdict"].item() == verdicts(runs)["m"] == expected
