import json

import numpy as np
import pandas as pd
import pytest

import circdem
from circdem.commands import advice_wording as wording
from circdem.commands.advice_findings import Findings
from circdem.commands.advice_plan import MAX_FEATURES, plan_advice
from circdem.commands.advice_record import advice_record
from circdem.commands.configuration import Execution
from circdem.commands.experiment import Design
from circdem.commands.sources import Source
from circdem.report.advice import advice_sections
from circdem.report.page import write_page
from circdem.selection.race import FINAL, run_race
from tests.selection.synthetic import Imaginary, scorer


def plan_for(names=("default",), design=None, features=60, groups="aaaabbbb", **columns):
    samples = pd.DataFrame({"condition": list(groups), **columns}, [f"s{n}" for n in range(len(groups))])
    values = np.random.default_rng(0).poisson(5, (features, len(groups)))
    counts = pd.DataFrame(values, [f"f{n}" for n in range(features)], samples.index)
    source = Source("study", circdem.read_study(counts, samples))
    return plan_advice(source, names, design or Design(), Execution(), seed=1)


def ids(plan):
    return {method.id for method in plan.methods}


def test_baselines_never_race():
    assert "random" not in ids(plan_for(["all"]))
    with pytest.raises(circdem.InputError, match="random is a baseline"):
        plan_for(["random", "edger-dt"])


def test_a_method_that_needs_library_sizes_races_only_with_all_of_them():
    assert "edger-libsize" in ids(plan_for(library_size=[10**6] * 8))
    assert "edger-libsize" not in ids(plan_for(library_size=["1000000"] * 7 + [""]))
    assert "edger-libsize" not in ids(plan_for())
    with pytest.raises(circdem.InputError, match="edger-libsize needs a library_size"):
        plan_for(["edger-libsize"])


def test_pairing_limits_the_field_and_reaches_only_the_real_analysis():
    plan = plan_for(design=Design(paired=True), subject=list("wxyzwxyz"))
    assert "edger-dt" in ids(plan)
    assert all("paired" in method.supports for method in plan.methods)
    assert plan.real_job("edger-dt").columns == ("subject",)
    assert {trial.jobs[0].columns for trial in plan.round_trials(["edger-dt"], FINAL)} == {()}
    assert "two plain groups" in wording.basis(plan)


def test_library_sizes_are_used_in_the_race_as_in_the_real_analysis():
    plan = plan_for(design=Design(library_sizes=True), library_size=[10**6] * 8)
    assert {trial.jobs[0].columns for trial in plan.round_trials(["edger-dt"], FINAL)} == {("library_size",)}


def test_a_large_study_is_simulated_in_part_and_analysed_whole():
    plan = plan_for(features=MAX_FEATURES + 500, groups="aaabbbbb")
    assert {cell.sizes for cell in plan.cells.values()} == {(3, 5)}
    assert len(plan.simulated.study.counts) == MAX_FEATURES
    assert plan.real_matrix.shape == (MAX_FEATURES + 500, 8)
    assert "a random 4,000 of the 4,500 features" in wording.basis(plan)


def test_too_few_features_are_refused_before_anything_runs():
    with pytest.raises(circdem.InputError, match="Simulating needs 10 features"):
        plan_for(features=6)


def test_a_race_that_no_method_survives_is_still_reported(tmp_path):
    plan = plan_for()
    failing = [Imaginary(method.id, (0, 0), (0, 0), fails_every=1) for method in plan.methods]
    score = scorer(failing, np.random.default_rng(0))
    race = run_race(plan.field, lambda *asked: score(*asked).assign(message="no convergence"))
    bins = ["simulator", "replicate", "method", "alpha", "log2fc_from", "mean_count_from", "changed", "found"]
    findings = Findings(plan, race, pd.DataFrame(columns=bins))
    record = json.loads(json.dumps(advice_record(findings), allow_nan=False))
    assert (record["method"], record["conclusion"], record["finalists"]) == (None, "methods_fail", [])
    manifest = {"circdem_version": "0", "configuration": {}, "inputs": {}, "images": {}}
    write_page(tmp_path, "", advice_sections(findings, manifest))
    assert "no convergence" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(("method", "disclosed"), [("circdem-eb", True), ("edger-dt", False)])
def test_advice_for_our_own_method_says_whose_it_is(method, disclosed):
    plan = plan_for([method])
    race = run_race(plan.field, scorer([Imaginary(method, (0, 0), (0.3, 0.3))], np.random.default_rng(0)))
    headline = wording.headline(Findings(plan, race, pd.DataFrame()))
    assert headline.startswith(f"Advice: {method} ")
    assert ("same authors" in headline) == disclosed
