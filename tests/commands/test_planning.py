"""What is refused, chosen and simulated before any method runs."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import circdem
from circdem.commands import advice_wording as wording
from circdem.commands.advice_findings import Findings
from circdem.commands.advice_plan import MAX_FEATURES, plan_advice
from circdem.commands.advice_record import advice_record
from circdem.commands.analyse import assign_methods
from circdem.commands.experiment import Inputs, load_experiment
from circdem.commands.methods_text import methods_paragraph
from circdem.commands.null_check import MAX_SIMULATIONS, plan_null_check
from circdem.commands.planner import Planner
from circdem.commands.results import Result
from circdem.core.outcome import Outcome, Status
from circdem.errors import InputError, MachineryError
from circdem.execution.settings import Execution
from circdem.inputs.design import DesignOptions
from circdem.selection.race import run_race
from circdem.store.jobs import jobs_of
from tests.selection.synthetic import SETTINGS, Imaginary, scorer
from tests.support.commands import write_config
from tests.support.scoring import plan_of

THREE_GROUPS = "aaabbbccc"


def experiment(options=None, features=60, groups="aaaabbbb", **columns):
    samples = pd.DataFrame({"condition": list(groups), **columns}, [f"s{n}" for n in range(len(groups))])
    values = np.random.default_rng(0).poisson(5, (features, len(groups)))
    counts = pd.DataFrame(values, [f"f{n}" for n in range(features)], samples.index)
    return load_experiment(Inputs(counts, samples), DesignOptions(**options or {}))


def planner():
    return Planner(Execution(), assume_engine=True)


def assigned(names, found, using=None):
    chosen = assign_methods(found, names, using or planner())
    return {hypothesis.name: [method.id for method in methods] for hypothesis, methods in chosen.items()}


def plan_for(names=("default",), **arguments):
    return plan_advice(experiment(**arguments), names, planner(), seed=1)


def ids(plan):
    return {method.id for method in plan.methods}


def first_trials(plan, number):
    simulations = dict.fromkeys(plan.scenarios, range(1, number + 1))
    return plan.trials([method.id for method in plan.methods], simulations)


@pytest.fixture
def no_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    return Planner(Execution())


@pytest.mark.parametrize("name", ["all", "paper", "default"])
def test_a_superseded_pipeline_runs_only_when_named(name):
    assert "mast" not in assigned([name], experiment())["b_vs_a"]
    assert "mast" in assigned([name, "mast"], experiment())["b_vs_a"]


def test_a_set_yields_only_the_methods_that_can_fit_the_design():
    paired = experiment(subject=list("wxyzwxyz"))
    (chosen,) = assigned(["default"], paired).values()
    assert {"deseq2-wat", "edger-dt", "voom-dt", "circdem-eb"} <= set(chosen)
    assert "samseq" not in chosen
    with pytest.raises(InputError, match=r'samseq cannot use --paired.*--design "~ condition".*edger-dt'):
        assigned(["samseq"], paired)


def test_a_two_group_method_gets_the_contrasts_and_is_refused_a_test_that_was_asked_for():
    using = planner()
    assert assigned(["samseq"], experiment(groups=THREE_GROUPS), using) == {
        "b_vs_a": ["samseq"],
        "c_vs_a": ["samseq"],
    }
    assert "The test condition was left out" in using.notes[0]
    with pytest.raises(InputError, match="samseq can only compare two groups"):
        assigned(["samseq"], experiment({"test": "condition"}, groups=THREE_GROUPS))


def test_a_simpler_design_is_suggested_only_where_it_would_help():
    found = experiment({"test": "condition"}, groups=THREE_GROUPS, subject=list("xyzxyzxyz"))
    with pytest.raises(InputError, match="samseq can only compare two groups") as refusal:
        assigned(["samseq"], found)
    assert "--design" not in str(refusal.value)


def test_the_default_gives_way_for_a_test_that_it_does_not_support(no_engine):
    def without_joint_tests(using):
        ours = using.catalogue["circdem-eb"]
        using.catalogue._entries[ours.id] = ours.replace(tests=["contrast"]), using.catalogue.tool_of(ours)
        return using

    using = without_joint_tests(planner())
    assert assigned([], experiment(groups=THREE_GROUPS), using)["condition"] == ["edger4-qlf"]
    assert "edger4-qlf was used instead" in using.notes[0]
    using = without_joint_tests(no_engine)
    assert list(assigned([], experiment(groups=THREE_GROUPS), using)) == ["b_vs_a", "c_vs_a"]
    assert "The test condition was left out" in using.notes[0]
    with pytest.raises(MachineryError, match="edger4-qlf cannot run here"):
        assigned([], experiment({"test": "condition"}, groups=THREE_GROUPS), using)


def test_without_an_engine_a_set_yields_what_can_run_and_a_named_method_is_an_error(no_engine):
    assert assigned(["default"], experiment(), no_engine) == {"b_vs_a": ["circdem-eb"]}
    assert all(words in no_engine.notes[0] for words in ("edger-dt", "DOCKER_HOST", "--runtime host"))
    with pytest.raises(MachineryError, match="edger-dt cannot run here"):
        assigned(["circdem-eb", "edger-dt"], experiment(), no_engine)


@pytest.mark.parametrize(("names", "on_host"), [(["circdem-eb"], True), (["circdem-eb", "voom-dt"], False)])
def test_our_own_method_uses_the_host_unless_another_needs_an_engine(names, on_host):
    assert first_trials(plan_for(names), 1)[0].jobs[0].on_host == on_host


def test_library_sizes_are_checked_wherever_a_method_uses_them():
    found = experiment(library_size=["1000000"] * 7 + [""])
    assert "edger-libsize" not in assigned(["default"], found)["b_vs_a"]
    with pytest.raises(InputError, match=r"edger-libsize needs library sizes.*'s7'"):
        assigned(["edger-libsize"], found)
    with pytest.raises(InputError, match="'s7'"):
        experiment({"library_sizes": True}, library_size=["1000000"] * 7 + [""])


def test_too_few_features_to_normalise_by_need_library_sizes():
    with pytest.raises(InputError, match="too few to normalise by"):
        assigned(["edger-dt"], experiment(features=1))
    assert assigned(["edger-dt"], experiment({"library_sizes": True}, features=1, library_size=[10**6] * 8))


def test_ratio_and_abundance_methods_are_not_mixed():
    with pytest.raises(InputError, match="needs --measure ratio"):
        assigned(["circdem-eb-ratio"], experiment())
    with pytest.raises(InputError, match="needs linear counts"):
        experiment({"measure": "ratio"})


def test_a_method_for_groups_alone_is_refused_pairs_by_name():
    paired = experiment(subject=list("wxyzwxyz"))
    assert "anything but the groups" in planner().obstacle(
        planner().catalogue["circtest"], paired, paired.design.hypotheses[0]
    )


def test_the_null_check_is_shorter_for_a_slow_method():
    found, using = experiment(features=4000), planner()
    quick = using.catalogue["voom-dt"]
    slow = quick.replace(cost={"fixed": 500})
    trials = plan_null_check(found, found.design.hypotheses[0], [quick, slow], using)
    assert [trial.jobs[0].method.cost.fixed for trial in trials] == [quick.cost.fixed] * MAX_SIMULATIONS + [
        500
    ]


@pytest.mark.parametrize(
    ("method", "packages", "absent"),
    [
        ("voom-dt", ["limma 3.", "R 4.2.2."], "2022"),
        ("glmgampoi", ["glmGamPoi 1."], "scuttle"),
        ("deseq2-wat", ["DESeq2 1."], "scuttle"),
    ],
)
def test_the_methods_paragraph_names_the_design_filter_normalisation_and_packages(method, packages, absent):
    found, using = experiment({"min_mean_count": 2}, subject=list("wxyzwxyz")), planner()
    (hypothesis,) = found.design.hypotheses
    job = using.job(using.catalogue[method], found.matrix(), found.design.model(hypothesis), False)
    text = methods_paragraph(found, [Result(hypothesis, job, Outcome(Status.OK), pd.DataFrame())], using)
    assert all(
        words in text
        for words in [
            "~ subject + condition",
            "mean count of at least 2",
            job.method.normalisation,
            *packages,
        ]
    )
    assert absent not in text


def test_a_method_is_a_reserve_only_through_the_shortlist():
    def reserves(*names):
        return {one.id for one in plan_for(names).candidates if one.reserve_for}

    assert reserves("shortlist") == {"glmgampoi", "edger-dt", "wilcoxon-fixed"}
    assert reserves("Shortlist", "edger-dt") == {"glmgampoi", "wilcoxon-fixed"}
    assert reserves("default") == reserves("shortlist", "default") == reserves("edger-dt") == set()


def test_the_usual_cost_is_a_look_at_the_shortlist_and_one_long_test():
    runs = Counter(job.method.id for job in plan_for(["shortlist"]).usual_jobs())
    assert sorted(runs.values()) == [3, 3, 3, 3 * 80 + 5 * 2]


def test_baselines_never_race():
    assert "random" not in ids(plan_for(["all"]))
    with pytest.raises(InputError, match="random is a baseline"):
        plan_for(["random", "edger-dt"])


def test_a_method_that_needs_library_sizes_races_only_with_them():
    assert "edger-libsize" in ids(plan_for(library_size=[10**6] * 8))
    assert "edger-libsize" not in ids(plan_for())
    with pytest.raises(InputError, match="edger-libsize needs a library_size"):
        plan_for(["edger-libsize"])


def test_the_race_fits_the_model_that_is_delivered():
    options = {"library_sizes": True, "min_mean_count": 4}
    plan = plan_for(["edger-dt"], options=options, subject=list("wxyzwxyz"), library_size=[10**6] * 8)
    design, trials = plan.experiment.design, first_trials(plan, 2)
    assert {(job.columns, job.model) for job in jobs_of(trials)} == {
        (("library_size", "subject"), design.model(design.hypotheses[0]))
    }
    assert {trial.matrix.scenario.data.feature_filter for trial in trials} == {design.feature_filter}
    assert {trial.matrix.scenario.settings.upward_share for trial in trials} == {0.5, 0.1}


@pytest.mark.parametrize("groups", [THREE_GROUPS, "aabbccddeeffgg"])
def test_several_tests_all_race_within_twice_the_simulations(groups):
    one, several = (plan_for(["edger-dt"], groups=labels) for labels in ("aaabbb", groups))
    single, many = first_trials(one, 10), first_trials(several, 10)
    assert len(many) <= 2 * len(single)
    for simulator in ("thinning", "negbin"):
        tested = {
            trial.matrix.scenario.source for trial in many if trial.matrix.scenario.simulator == simulator
        }
        assert tested == {hypothesis.name for hypothesis in several.experiment.design.hypotheses}


def test_a_large_study_is_simulated_in_part_and_analysed_whole():
    plan = plan_for(features=MAX_FEATURES + 500, groups="aaabbbbb")
    assert (plan.features_simulated, plan.experiment.matrix().shape) == (
        MAX_FEATURES,
        (MAX_FEATURES + 500, 8),
    )
    assert "a random 4,000 of the 4,500 features" in wording.basis(plan)


def findings_of(methods):
    plan = plan_for([method.id for method in methods])
    race = run_race(plan.candidates, scorer(methods, np.random.default_rng(0)), SETTINGS)
    bins = ["simulator", "replicate", "method", "alpha", "log2fc_from", "mean_count_from", "changed", "found"]
    return Findings(plan, race, pd.DataFrame(columns=bins))


def test_a_race_in_which_every_method_fails_is_still_recorded():
    failing = [Imaginary(method.id, (0, 0), (0, 0), fails_every=1) for method in plan_for().methods]
    record = json.loads(json.dumps(advice_record(findings_of(failing)), allow_nan=False))
    assert (record["method"], record["conclusion"], record["finalists"]) == (None, "methods_fail", [])


def test_without_advice_the_measured_fdr_and_the_next_command_are_given():
    findings = findings_of([Imaginary("edger-dt", (0.3, 0.2), (0.3, 0.3))])
    rate, step = wording.what_to_do(findings)
    assert f"edger-dt {findings.race.runs.groupby('simulator')['fdp'].mean().max():.3f}" in rate
    assert "circdem analyse --method edger-dt" in step


@pytest.mark.parametrize(("method", "disclosed"), [("circdem-eb", True), ("edger-dt", False)])
def test_advice_for_our_own_method_says_whose_it_is(method, disclosed):
    headline = wording.headline(findings_of([Imaginary(method, (0, 0), (0.3, 0.3))]))
    assert headline.startswith(f"Advice: {method} ")
    assert "of the methods that hold the FDR, or appear to" in headline
    assert ("same authors" in headline) == disclosed


def test_a_benchmark_keeps_a_design_only_where_it_is_asked_to(tmp_path):
    config = write_config(
        tmp_path, methods="voom-dt", samples_per_group=[4, "as_given"], replicates=1, kinds="signal"
    )
    sheet = pd.read_csv(tmp_path / "samples.csv")
    sheet.assign(batch=["x", "y"] * 20).to_csv(tmp_path / "samples.csv", index=False)
    assert [job.columns for job in plan_of(config).jobs] == [(), ("covariate_1",)]
    source = {
        "name": "small",
        "counts": "counts.csv",
        "samples": "samples.csv",
        "design": "~ batch + condition",
    }
    plan = plan_of(write_config(tmp_path, sources=[source], methods="default", replicates=1, kinds="signal"))
    assert {job.columns[-1] for job in plan.jobs} == {"covariate_1"}
    assert "samseq" not in {method.id for method in plan.methods}


def test_an_unknown_option_is_a_type_error_with_a_hint():
    with pytest.raises(TypeError, match="Did you mean 'covariates'"):
        circdem.analyse(None, "samples.csv", covariats="age")
