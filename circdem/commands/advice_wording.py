"""The advice in words: for the terminal, the report and a paper's methods section."""

import re
from importlib.metadata import version

from circdem.commands.advice_findings import Findings
from circdem.commands.advice_plan import POWER_SIZES, SETTINGS, AdvicePlan
from circdem.commands.experiment import called
from circdem.core.study import MIN_DETECTIONS, detected
from circdem.evaluation import MAIN_ALPHA
from circdem.evaluation.verdicts import TOLERATED_FDR, Verdict
from circdem.methods.recipes import Recipe
from circdem.selection.decision import Conclusion

LOW_RECALL = 0.5
EFFECTS = (
    f"{SETTINGS.changed_share:.0%} of features changed "
    f"{2 ** SETTINGS.log2fc_range[0]:g}- to {2 ** SETTINGS.log2fc_range[1]:g}-fold"
)
PLAIN_GROUPS = "The simulation is of two plain groups, without your pairing or covariates."


def percent(share: float) -> str:
    return f"{share:.1%}" if share < 0.1 else f"{share:.0%}"


def _methods_tried(plan: AdvicePlan) -> str:
    return "1 method" if len(plan.methods) == 1 else f"{len(plan.methods)} methods"


def headline(findings: Findings) -> str:
    decision, tried = findings.race.decision, _methods_tried(findings.plan)
    if (method := findings.advised) is None:
        reason = {
            Conclusion.NO_POWER: "there is no power, as those that hold the FDR find next to nothing",
            Conclusion.NO_CONTROL: f"none was shown to hold an FDR of {MAIN_ALPHA} under both simulators",
            Conclusion.ALL_FAIL: "they fail on matrices like yours",
        }[decision.conclusion]
        return f"No method is adequate ({tried} tried): {reason}."
    interest = ", which has the same authors as circdem" if method.implementation == "original" else ""
    text = f"Advice: {method.id} ({method.label}{interest}), of {tried} tried."
    if decision.leader != method.id:
        return f"{text} It is level in recall with {decision.leader}, and the simpler or safer choice."
    return f"{text} It has the highest recall of the finalists that hold the FDR."


def what_to_do(findings: Findings) -> str:
    """For when no method is adequate."""
    decision = findings.race.decision
    if decision.conclusion == Conclusion.NO_POWER:
        return (
            "Add samples. To rank candidates for validation meanwhile, run "
            f"'circdem analyse --method {decision.method}'; an empty result will mean little."
        )
    if decision.conclusion == Conclusion.ALL_FAIL:
        return "The report lists their messages. Mend the cause, or race other --methods."
    return (
        "Look for outlying samples or batches, raise --min-samples, or race more --methods. "
        "Until then, use 'circdem analyse' only to rank candidates for validation."
    )


def error_rate(findings: Findings) -> str:
    rows = findings.evidence.to_dict("records")
    rates = [f"{row['fdr']:.3f} (at most {row['fdr_high']:.3f}) under {row['simulator']}" for row in rows]
    unproven = rows[0]["verdict"] == Verdict.APPEARS_TO_HOLD
    doubt = f" That appears to hold, but over {TOLERATED_FDR:g} is not ruled out." if unproven else ""
    return f"FDR at padj <= {MAIN_ALPHA}: {' and '.join(rates)}.{doubt}"


def _recalls(findings: Findings) -> str:
    rows = findings.evidence.to_dict("records")
    return " and ".join(f"{percent(row['recall'])} under {row['simulator']}" for row in rows)


def recall(findings: Findings) -> str:
    low = findings.evidence["recall"].mean() < LOW_RECALL
    warning = " Most changes are missed, so 'not significant' does not mean unchanged." if low else ""
    return f"Recall: {_recalls(findings)}.{warning}"


def power(findings: Findings) -> str:
    steps = [
        f"{percent(row['recall'])} with {row['samples_per_group']}"
        for row in findings.power.to_dict("records")
        if row["replicates"] and row["samples_per_group"] in map(str, POWER_SIZES)
    ]
    listing = ", ".join(steps) or "unknown, as it failed at other sizes"
    return f"Recall of {findings.race.decision.method} by samples per group (negbin): {listing}."


def _has_design(plan: AdvicePlan) -> bool:
    return plan.prepared.design.paired or bool(plan.prepared.design.covariates)


def _subset(plan: AdvicePlan) -> str:
    """Empty if every feature is simulated."""
    used, available = len(plan.simulated.study.counts), detected(plan.prepared.study.counts).sum()
    return f"a random {used:,} of the {available:,} features in " if used < available else ""


def basis(plan: AdvicePlan) -> str:
    samples = sum(plan.prepared.study.sizes)
    text = f"This rests on simulations from {_subset(plan)}these {samples} samples, with {EFFECTS}."
    return f"{text} {PLAIN_GROUPS}" if _has_design(plan) else text


def caveats(plan: AdvicePlan) -> list[str]:
    """What the report adds to `basis`."""
    notes = [
        "Smaller or rarer effects are found less often, and other samples may call for another method. "
        "Bounds cover the randomness of the simulation, not how well it imitates your experiment.",
        "No method saw the real comparison before the choice was made.",
        *(caveat for cell in plan.cells.values() if (caveat := cell.caveat())),
    ]
    if _subset(plan):
        notes.append(
            "Simulating a subset of the features saves time, and the real analysis uses them all. With more "
            "features the first few calls need smaller p-values, so a low recall may be lower still, and the "
            "FDR may differ."
        )
    if _has_design(plan):
        notes.append("Only methods that support your design took part.")
    if plan.prepared.design.min_samples != MIN_DETECTIONS:
        notes.append(
            f"Simulated matrices keep the features that are non-zero in {MIN_DETECTIONS} samples, whereas "
            f"the real analysis asks for {plan.prepared.design.min_samples}."
        )
    return notes


def real_result(findings: Findings) -> str:
    """For when a method was advised."""
    assert findings.outcome and findings.advised
    if (table := findings.outcome.table) is not None:
        return f"On your counts it finds {called(table).sum():,} features with padj <= {MAIN_ALPHA}."
    cause = " ".join(f"{findings.outcome.status.replace('_', ' ')}: {findings.outcome.message}".split())
    return f"{findings.advised.id} failed on your counts, and no other method was run instead ({cause})."


def answer(findings: Findings) -> list[str]:
    """The lines that follow the headline."""
    if findings.advised:
        return [error_rate(findings), recall(findings), power(findings), real_result(findings)]
    return [*([power(findings)] if findings.race.decision.method else []), what_to_do(findings)]


def summary(findings: Findings) -> list[str]:
    """At most eight lines."""
    prepared = findings.plan.prepared
    inputs = [" ".join(prepared.study.notes), f"{prepared.direction} {prepared.filtering}"]
    lines = [*inputs, headline(findings), *answer(findings), basis(findings.plan)]
    return [" ".join(line.split()) for line in lines if line]


def _software(recipe: Recipe) -> str:
    """The language, and the pinned packages that the tool's own code names."""
    pins = {re.sub(r"^r-(cran|bioc)-", "", name).lower(): pin for name, pin in recipe.packages.items()}
    code = b"\n".join(text for name, text in recipe.files.items() if name.endswith((".R", ".py"))).decode()
    uses = re.findall(r"([\w.]+)::|library\(\"?([\w.]+)|^(?:from|import) (\w+)", code, flags=re.MULTILINE)
    names = {"R": "r-base-core", "Python": "python3"} | {name: name.lower() for name in map("".join, uses)}
    return ", ".join(f"{name} {pins[key]}" for name, key in names.items() if key in pins) or recipe.reference


def methods_paragraph(findings: Findings) -> str:
    """For a paper, once the advised method has run."""
    plan, method = findings.plan, findings.advised
    assert method
    prepared, design = plan.prepared, plan.prepared.design
    (reference, other), (in_a, in_b) = prepared.study.group_names, prepared.study.sizes
    origin = {
        "upstream": "",
        "independent": ", in circdem's independent implementation",
        "original": ", circdem's own method",
    }[method.implementation]
    terms = [*(["subject"] if design.paired else []), *design.covariates]
    rates = " and ".join(f"{row['fdr']:.3f}" for row in findings.evidence.to_dict("records"))
    replicates = " and ".join(map(str, findings.evidence["replicates"].unique()))
    citation = f" ({method.citation.rstrip('.')})" if method.citation else ""
    sentences = [
        f"Counts of {len(prepared.study.counts):,} features that were non-zero in at least "
        f"{design.min_samples} samples were compared between {other} (n = {in_b}) and {reference} "
        f"(n = {in_a}) with {method.label}{citation}{origin}.",
        method.summary,
        f"The model included {', '.join(terms)}." if terms else "",
        "Library sizes were taken from the sample sheet." if design.library_sizes else "",
        f"An adjusted p-value ({method.adjustment}) of at most {MAIN_ALPHA} counted as significant.",
        f"It ran in a container with {_software(plan.real_job(method.id).recipe)}.",
        f"The method was chosen from {_methods_tried(plan)} by circdem {version('circdem')} (seed "
        f"{plan.seed}), before any was run on the real comparison, in a benchmark after Buratin, Bortoluzzi "
        "and Gaffo (Brief Bioinform 2023; 24: bbac612).",
        f"Two plain groups of the same sizes were simulated from {_subset(plan)}these samples, with "
        f"{EFFECTS}, by binomial thinning (Gerard, BMC Bioinformatics 2020; 21: 206) and from a fitted "
        "negative binomial model (negbin).",
        f"On {replicates} final replicates per simulator, its recall was {_recalls(findings)}, at false "
        f"discovery rates of {rates}.",
    ]
    return " ".join(filter(None, sentences))
