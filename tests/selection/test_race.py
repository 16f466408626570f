from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from circdem.selection.decision import Conclusion
from circdem.selection.race import FIRST_LOOK, LEFT_EARLY, run_race
from tests.selection.synthetic import SETTINGS, Imaginary, scorer

SOUND = Imaginary("sound", (0.02, 0.02), (0.05, 0.12))
TIMID = Imaginary("timid", (0.005, 0.005), (0.02, 0.04), standard=True)
TWINS = [Imaginary(f"twin{n}", (0.11, 0.1), (0.08, 0.16), "twins") for n in range(8)]
WILD = [Imaginary(f"wild{n}", (0.5, 0.4), (0.2, 0.3)) for n in range(20)]
MUTE = [Imaginary(f"mute{n}", (0, 0), (0, 0.0005)) for n in range(9)]


def race(methods, seed=0):
    score = scorer(methods, np.random.default_rng(seed))
    return run_race([method.candidate for method in methods], score, SETTINGS)


def steady_race(*methods):
    """Every simulation gives each method exactly its FDR and recall."""

    def score(stage):
        rows = [
            (one.id, name, number, one.fdr[at], one.recall[at], 360 * one.recall[at] / (1 - one.fdr[at]))
            for one in methods
            for at, name in enumerate(SETTINGS.scenarios)
            for number in stage.simulations.get(name, ())
            if one.id in stage.methods
        ]
        runs = pd.DataFrame(rows, columns=["method", "simulator", "replicate", "fdp", "tpr", "calls"])
        return runs.assign(alpha=0.05, changed=360, status="ok")

    return run_race([method.candidate for method in methods], score, SETTINGS)


def simulations(outcome, method):
    return outcome.runs[outcome.runs["method"] == method].groupby("simulator", sort=False).size().tolist()


def test_the_sound_method_is_found_among_many_that_recall_more_at_a_tenth_of_the_runs():
    methods = [*WILD, *TWINS, *MUTE, TIMID, SOUND]
    races = [race(methods, seed) for seed in range(6)]
    advised = Counter(one.decision.advised for one in races)
    assert advised["sound"] >= 5
    assert set(advised) <= {"sound", "timid"}
    assert max(len(one.runs) for one in races) <= len(methods) * 2 * SETTINGS.max_simulations / 10


def test_the_luckiest_of_many_liberal_methods_is_not_advised():
    methods = [Imaginary(f"m{n}", (0.1, 0.1), (0.03, 0.05)) for n in range(15)]
    assert {race(methods, seed).decision.conclusion for seed in range(3)} == {Conclusion.NO_CONTROL}


def test_the_fallback_wins_when_every_bolder_method_breaks_the_fdr():
    bolder = [replace(twin, family="") for twin in TWINS]
    assert {race([*bolder, TIMID], seed).decision.advised for seed in range(4)} == {"timid"}


@pytest.mark.parametrize(("fdr", "advised"), [(0.02, "first"), (0.2, "reserve")])
def test_a_reserve_enters_only_if_its_method_loses(fdr, advised):
    first, reserve = Imaginary("first", (fdr, fdr), (0.3, 0.3)), Imaginary("reserve", (0, 0), (0.2, 0.2))
    field = [first.candidate, TIMID.candidate, replace(reserve.candidate, reserve_for="first")]
    outcome = run_race(field, scorer([first, TIMID, reserve], np.random.default_rng(0)), SETTINGS)
    assert outcome.decision.advised == advised
    assert ("reserve" in set(outcome.runs["method"])) == (advised == "reserve")
    assert set(outcome.standings["method"]) == set(outcome.runs["method"])


def test_finding_nothing_is_no_power_and_not_advice():
    decision = race([*WILD, *MUTE]).decision
    assert (decision.conclusion, decision.advised) == (Conclusion.NO_POWER, None)
    assert decision.method.startswith("mute")


def test_a_method_that_fails_now_and_then_is_not_advised():
    assert race([replace(SOUND, fails_every=4), TIMID]).decision.advised == "timid"


def test_when_every_method_fails_that_is_the_conclusion():
    outcome = race([replace(method, fails_every=1) for method in TWINS])
    assert outcome.decision.conclusion == Conclusion.ALL_FAIL
    assert (outcome.standings["failed"] == outcome.standings["matrices"]).all()


def test_each_scenario_stops_when_its_own_verdict_is_settled():
    """Without false calls, "holds" takes log(10) / -log(1 - 0.075 / 3) = 91 calls, and five simulations."""
    outcome = steady_race(Imaginary("m", (0, 0), (3 / 360, 0.3)))
    few_calls, many_calls = simulations(outcome, "m")
    assert outcome.decision.advised == "m"
    assert (few_calls, many_calls) == (np.ceil(91 * (1 / 3 + 1 / 100)), 5)


def test_a_broken_fdr_in_one_scenario_ends_the_test_in_all():
    outcome = steady_race(Imaginary("m", (0.01, 0.3), (0.01, 0.3)))
    assert (outcome.standings["verdict"].item(), simulations(outcome, "m")) == ("exceeds", [1, 1])


def test_an_fdr_that_cannot_be_settled_ends_in_doubt_after_the_last_simulation():
    outcome = steady_race(Imaginary("m", (0.06, 0), (0.02, 0.3)))
    assert (outcome.standings["verdict"].item(), outcome.decision.advised) == ("doubtful", None)
    assert simulations(outcome, "m") == [SETTINGS.max_simulations, 5]


@pytest.mark.parametrize(("recall", "advised"), [(0.1, "quick"), (0.17, "quick"), (0.26, "slow")])
def test_a_slow_method_is_tested_only_if_it_may_find_more(recall, advised):
    quick = Imaginary("quick", (0.02, 0.02), (0.2, 0.2))
    outcome = steady_race(Imaginary("slow", (0.02, 0.02), (recall, recall), seconds=20), quick)
    slow = outcome.standings.set_index("method").loc["slow"]
    assert outcome.decision.advised == advised
    assert ((slow["verdict"], slow["last_round"]) == (LEFT_EARLY, FIRST_LOOK)) == (advised == "quick")


def test_the_forecast_is_what_a_steady_race_then_runs():
    finished = steady_race(Imaginary("m", (0.02, 0.02), (0.03, 0.1)))
    first = replace(finished, runs=finished.runs[finished.runs["round"] == FIRST_LOOK])
    forecast = [numbers[-1] for numbers in first.next_round("m", "").ahead.values()]
    assert all(f <= n <= np.ceil(1.25 * f) for f, n in zip(forecast, simulations(finished, "m"), strict=True))
