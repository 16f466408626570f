from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from circdem.selection import race as racing
from circdem.selection.decision import Conclusion
from circdem.selection.screening import screen
from tests.selection.synthetic import SETTINGS, Imaginary, draw_runs, scorer

SOUND = Imaginary("sound", (0.02, 0.02), (0.05, 0.12))
TIMID = Imaginary("timid", (0.005, 0.005), (0.02, 0.04), standard=True)
TWINS = [Imaginary(f"twin{n}", (0.11, 0.1), (0.08, 0.16), "twins") for n in range(8)]
WILD = [Imaginary(f"wild{n}", (0.5, 0.4), (0.2, 0.3)) for n in range(20)]
MUTE = [Imaginary(f"mute{n}", (0, 0), (0, 0.0005)) for n in range(9)]


def run_race(candidates, score):
    return racing.run_race(candidates, score, SETTINGS)


def race(methods, seed=0):
    return run_race([method.candidate for method in methods], scorer(methods, np.random.default_rng(seed)))


def test_the_sound_method_is_found_among_many_that_recall_more_at_a_fifth_of_the_runs():
    methods = [*WILD, *TWINS, *MUTE, TIMID, SOUND]
    races = [race(methods, seed) for seed in range(10)]
    advised = Counter(one.decision.advised for one in races)
    assert advised["sound"] >= 9
    assert set(advised) <= {"sound", "timid"}
    for one in races:
        assert len(one.runs) <= len(methods) * one.runs.groupby(["simulator", "replicate"]).ngroups / 5


def test_the_luckiest_of_many_liberal_methods_is_not_advised():
    methods = [Imaginary(f"m{n}", (0.1, 0.1), (0.03, 0.05)) for n in range(30)]
    assert {race(methods, seed).decision.conclusion for seed in range(8)} == {Conclusion.NO_CONTROL}


def test_the_fallback_wins_when_every_bolder_method_breaks_the_fdr():
    bolder = [replace(twin, family="") for twin in TWINS]
    assert {race([*bolder, TIMID], seed).decision.advised for seed in range(5)} == {"timid"}


def test_twins_do_not_take_every_place():
    methods = [*TWINS, SOUND]
    runs = draw_runs(methods, range(1, 8), np.random.default_rng(0)).assign(calls=20, fdp=0.05)
    runs["tpr"] = np.where(runs["method"] == "sound", 0.05, 0.1)
    chosen = screen([method.candidate for method in methods], runs, 2, 1, SETTINGS)
    assert {candidate.family for candidate in chosen} == {"twins", "sound"}


def test_a_slow_method_keeps_a_place_that_it_earns_and_gets_no_spare_one():
    methods = [SOUND, replace(TIMID, id="slow"), TIMID, *MUTE[:2]]
    seconds = {"sound": 50, "slow": 50}
    field = [replace(method.candidate, seconds=seconds.get(method.id, 1)) for method in methods]
    runs = draw_runs(methods, range(1, 61), np.random.default_rng(0))
    runs.loc[runs["method"] == "slow", "fdp"] = 0.04
    assert {one.id for one in screen(field, runs, 4, 1, SETTINGS)} == {"sound", "timid", "mute0", "mute1"}


def test_finding_nothing_is_no_power_and_not_advice():
    decision = race([*WILD, *MUTE]).decision
    assert (decision.conclusion, decision.advised) == (Conclusion.NO_POWER, None)
    assert decision.method.startswith("mute")


def test_a_method_that_fails_now_and_then_is_not_advised():
    # Its first failure comes after the screening.
    assert race([replace(SOUND, fails_every=8), TIMID]).decision.advised == "timid"


def test_when_every_method_fails_that_is_the_conclusion():
    for methods in (TWINS[:2], TWINS):
        outcome = race([replace(method, fails_every=1) for method in methods])
        assert outcome.decision.conclusion == Conclusion.ALL_FAIL
        assert (outcome.standings["failed"] == outcome.standings["matrices"]).all()


def test_the_verdict_ignores_the_replicates_that_chose_the_finalists():
    methods = [*TWINS[:6]]
    honest = scorer(methods, np.random.default_rng(0))

    def flattering(stage, candidates):
        runs = honest(stage, candidates)
        return runs.assign(fdp=0.0) if stage.title.startswith("Round") else runs

    outcome = run_race([method.candidate for method in methods], flattering)
    final = outcome.runs[~outcome.runs["round"].str.startswith("Round")]
    expected = final.groupby(["method", "simulator"])["fdp"].mean().to_dict()
    assert outcome.finalists.set_index(["method", "simulator"])["fdr"].to_dict() == expected


def test_few_calls_get_more_simulations():
    outcome = race([Imaginary("m", (0.01, 0.01), (0.005, 0.3))])
    assert outcome.finalists.set_index("simulator")["replicates"].to_dict() == {
        "thinning": SETTINGS.max_validation,
        "negbin": SETTINGS.min_validation,
    }


@pytest.mark.parametrize(
    ("early_fdp", "late_fdp", "advised", "replicates"),
    [
        (0.058, 0.04, "bold", SETTINGS.max_validation),
        (0.058, 0.08, "timid", SETTINGS.max_validation),
        (0.04, 0.08, "bold", SETTINGS.min_validation),
        (0.062, 0.04, "timid", SETTINGS.min_validation),
    ],
)
def test_only_a_finalist_in_doubt_with_a_fair_chance_gets_a_longer_test(
    early_fdp, late_fdp, advised, replicates
):
    methods = [Imaginary("bold", (0, 0), (0.2, 0.2)), TIMID]
    drawn = scorer(methods, np.random.default_rng(0))

    def score(stage, candidates):
        runs = drawn(stage, candidates)
        fdp = np.where(
            runs["replicate"] < SETTINGS.first_validation + SETTINGS.min_validation, early_fdp, late_fdp
        )
        return runs.assign(calls=50, fdp=np.where(runs["method"] == "bold", fdp, 0))

    outcome = run_race([replace(methods[0].candidate, seconds=0.01), TIMID.candidate], score)
    assert outcome.decision.advised == advised
    assert set(outcome.finalists.query("method == 'bold'")["replicates"]) == {replicates}


def test_a_quick_finalist_spares_a_slow_one_of_like_recall_its_full_test():
    slow = replace(SOUND, id="slow", recall=(0.05, 0.125))
    runs = draw_runs([slow], range(1, 100), np.random.default_rng(0))

    def score(stage, candidates):
        own = [
            runs[(runs["simulator"] == name) & runs["replicate"].isin(part)]
            for name, part in stage.simulations.items()
        ]
        return pd.concat([part.assign(method=one.id) for part in own for one in candidates])

    # The same calls, but the slow one is 2% ahead in recall.
    field = [replace(slow.candidate, seconds=20), replace(SOUND.candidate, seconds=1)]
    outcome = run_race(
        field, lambda *asked: score(*asked).eval("tpr = tpr * (1 + 0.02 * (method == 'slow'))")
    )
    assert set(outcome.runs.query("round == 'Full test'")["method"]) == {"sound"}
