"""The advice in words: for the terminal, the report and a paper's methods section."""

from circdem.commands import methods_text
from circdem.commands.advice_findings import Findings
from circdem.commands.advice_plan import EFFECTS, ONE_SIDED, ONE_SIDED_EFFECTS, POWER_SIZES, AdvicePlan
from circdem.core.names import counted, joined
from circdem.evaluation import MAIN_ALPHA
from circdem.evaluation.verdicts import TOLERATED_FDR, Verdict
from circdem.selection.decision import Conclusion

LOW_RECALL = 0.5
# How many methods' FDRs are given where none is advised.
CLOSEST_SHOWN = 3
CHANGES = (
    f"{EFFECTS.changed_share:.0%} of features changed {2 ** EFFECTS.log2fc_range[0]:g}- to "
    f"{2 ** EFFECTS.log2fc_range[1]:g}-fold ({ONE_SIDED}: {ONE_SIDED_EFFECTS.changed_share:.0%}, of which "
    f"{1 - ONE_SIDED_EFFECTS.upward_share:.0%} go down)"
)


def percent(share: float) -> str:
    return f"{share:.1%}" if share < 0.1 else f"{share:.0%}"


def _methods_tried(findings: Findings) -> str:
    return counted(len(findings.race.candidates), "method")


def headline(findings: Findings) -> str:
    decision, tried = findings.race.decision, _methods_tried(findings)
    if (method := findings.advised) is None:
        reason = {
            Conclusion.NO_POWER: "there is no power, as those that do not break the FDR find next to nothing",
            Conclusion.NO_CONTROL: f"none was shown to hold an FDR of {MAIN_ALPHA} in every scenario",
            Conclusion.ALL_FAIL: "they fail on matrices like yours",
        }[decision.conclusion]
        return f"No method is adequate ({tried} tried): {reason}."
    interest = ", which has the same authors as circdem" if method.implementation == "original" else ""
    text = f"Advice: {method.id} ({method.label}{interest}), of {tried} tried."
    if decision.leader != method.id:
        return f"{text} It is level in recall with {decision.leader}, and the simpler or safer choice."
    return f"{text} It has the highest recall of the methods that hold the FDR, or appear to."


def _closest(findings: Findings) -> dict[str, float]:
    """Return the worst FDR of the finalists, or else of all methods, where that is lowest."""
    race = findings.race
    rows = race.judged if race.finalists.empty else race.finalists
    worst = rows.groupby("method")["fdr"].max()
    return {str(name): fdr for name, fdr in worst.dropna().nsmallest(CLOSEST_SHOWN).items()}


def what_to_do(findings: Findings) -> list[str]:
    """Return the measured FDRs and the next command, for when no method is adequate."""
    decision, closest = findings.race.decision, _closest(findings)
    if decision.conclusion == Conclusion.ALL_FAIL or not closest:
        return ["The report lists their messages. Mend the cause, or race other --methods."]
    rates = ", ".join(f"{name} {fdr:.3f}" for name, fdr in closest.items())
    step = (
        "Add samples: 'circdem power' says how many."
        if decision.conclusion == Conclusion.NO_POWER
        else "Run 'circdem qc' to look for outlying samples or batches, raise --min-mean-count, or race more "
        "--methods."
    )
    return [
        f"Lowest FDRs, each in its worst scenario: {rates}.",
        f"{step} Until then, use 'circdem analyse --method {decision.method or next(iter(closest))}' with "
        "the same options only to rank candidates for validation.",
    ]


def _per_scenario(findings: Findings, template: str) -> str:
    rows = findings.evidence.assign(percent=findings.evidence["recall"].map(percent)).to_dict("records")
    return "; ".join(f"{template.format_map(row)} under {row['simulator']}" for row in rows)


def error_rate(findings: Findings) -> str:
    unproven = findings.evidence["verdict"].iloc[0] == Verdict.APPEARS_TO_HOLD
    doubt = f" That appears to hold, but over {TOLERATED_FDR:g} is not ruled out." if unproven else ""
    return (
        f"FDR at padj <= {MAIN_ALPHA}: "
        f"{_per_scenario(findings, '{fdr:.3f} (at most {fdr_high:.3f})')}.{doubt}"
    )


def recall(findings: Findings) -> str:
    low = findings.evidence["recall"].mean() < LOW_RECALL
    warning = " Most changes are missed, so 'not significant' does not mean unchanged." if low else ""
    return f"Recall: {_per_scenario(findings, '{percent}')}.{warning}"


def power(findings: Findings) -> str:
    steps = [
        f"{percent(row['recall'])} with {row['samples_per_group']}"
        for row in findings.power.to_dict("records")
        if row["replicates"] and row["samples_per_group"] in map(str, POWER_SIZES)
    ]
    listing = ", ".join(steps) or "unknown, as it failed at other sizes"
    return f"Recall of {findings.race.decision.method} by samples per group (negbin): {listing}."


def _subset(plan: AdvicePlan) -> str:
    """Return the words for a subset of the features; none if all are simulated."""
    used, available = plan.features_simulated, len(plan.experiment.counts)
    return f"a random {used:,} of the {available:,} features in " if used < available else ""


def basis(plan: AdvicePlan) -> str:
    return (
        f"This rests on simulations from {_subset(plan)}these {plan.experiment.group_sizes.sum()} samples, "
        f"with your design, depths and filter, and {CHANGES}."
    )


def caveats(plan: AdvicePlan) -> list[str]:
    """Return what the report adds to `basis`."""
    notes = [
        "Smaller or rarer effects are found less often, and other samples may call for another method. "
        "Bounds cover the randomness of the simulation, not how well it imitates your experiment.",
        "No method saw the real comparison before the choice was made.",
        "Only methods that can fit your design and run all its tests took part.",
    ]
    if _subset(plan):
        notes.append(
            "Simulating a subset of the features saves time, and the real analysis uses them all. With more "
            "features the first few calls need smaller p-values, so a low recall may be lower still, and the "
            "FDR may differ."
        )
    return notes


def real_result(findings: Findings) -> str:
    """Return what the advised method found in the real counts."""
    for result in (result for result in findings.results if result.table is None):
        return (
            f"{result.method.id} failed on your counts, and no other method was run instead "
            f"({result.failure})."
        )
    several = len(findings.results) > 1
    found = [
        f"{result.significant:,}{f' ({result.hypothesis.name})' * several}" for result in findings.results
    ]
    return f"On your counts it finds {joined(found)} features with padj <= {MAIN_ALPHA}."


def answer(findings: Findings) -> list[str]:
    """Return the lines that follow the headline."""
    if findings.advised:
        return [error_rate(findings), recall(findings), power(findings), real_result(findings)]
    return [*([power(findings)] if findings.race.decision.method else []), *what_to_do(findings)]


def setup(findings: Findings) -> list[str]:
    experiment = findings.plan.experiment
    normalised = methods_text.normalisations(experiment, [result.method for result in findings.results])
    formula, *rest = experiment.describe()
    return [f"{formula}.", *map(experiment.design.describe, experiment.design.hypotheses), *rest, *normalised]


def summary(findings: Findings) -> list[str]:
    """Return at most nine lines for the terminal."""
    plan = findings.plan
    lines = [
        " ".join(plan.experiment.notes),
        " ".join(setup(findings)),
        headline(findings),
        *answer(findings),
        basis(plan),
        " ".join([*plan.experiment.checks.warnings, *plan.planner.notes]),
    ]
    return [" ".join(line.split()) for line in lines if line]


def methods_paragraph(findings: Findings) -> str:
    """Return the text for a paper, once the advised method has run."""
    plan, evidence = findings.plan, findings.evidence
    fewest, most = evidence["replicates"].min(), evidence["replicates"].max()
    sentences = [
        methods_text.methods_paragraph(plan.experiment, findings.results, plan.planner),
        f"The method was chosen from {_methods_tried(findings)} (seed {plan.seed}), before any was run on "
        "the real comparison, in a benchmark after Buratin, Bortoluzzi and Gaffo (Brief Bioinform 2023; 24: "
        "bbac612).",
        f"Counts with the same design, depths and filter were simulated from {_subset(plan)}these samples, "
        f"with {CHANGES}, by binomial thinning (Gerard, BMC Bioinformatics 2020; 21: 206) and from a fitted "
        "negative binomial model (negbin).",
        f"In {fewest}{f' to {most}' * int(most > fewest)} simulations per scenario, stopped by a sequential "
        "test, its recall and false discovery rate (with an upper "
        f"{1 - plan.settings.rule.risk:.0%} confidence bound) were "
        f"{_per_scenario(findings, '{percent} and {fdr:.3f} ({fdr_high:.3f})')}.",
    ]
    return " ".join(sentences)
