"""Sentences on what was done, for the terminal and for a paper's methods section."""

from collections.abc import Sequence
from importlib.metadata import version

from circdem.commands.experiment import Experiment
from circdem.commands.planner import Planner
from circdem.commands.results import Result
from circdem.core.design import Hypothesis
from circdem.core.names import joined
from circdem.evaluation import MAIN_ALPHA
from circdem.methods.catalogue import Method
from circdem.store.jobs import Job

_ORIGINS = {
    "upstream": "",
    "independent": ", in circdem's independent implementation",
    "original": ", which is circdem's own method",
}


def normalisation(experiment: Experiment, method: Method) -> str:
    """Return what the method normalises by, as words that follow "normalised by"."""
    if experiment.design.uses_library_sizes or method.needs_library_sizes:
        return experiment.library_size_origin
    return method.normalisation or "the method's own rule"


def normalisations(experiment: Experiment, methods: Sequence[Method]) -> list[str]:
    """Return one sentence for all the methods, or none without any."""
    by_rule: dict[str, list[str]] = {}
    for method in {method.id: method for method in methods}.values():
        by_rule.setdefault(normalisation(experiment, method), []).append(method.id)
    rules = "; ".join(f"{rule} ({', '.join(ids)})" for rule, ids in by_rule.items())
    return [f"Normalised by {rules}."] if rules else []


def _tested(hypothesis: Hypothesis) -> str:
    match hypothesis.kind:
        case "contrast":
            return f"{hypothesis.levels[1]} against {hypothesis.levels[0]}"
        case "any_difference":
            return f"any difference among the levels of {hypothesis.term[0]}"
        case "slope":
            return f"the slope on {hypothesis.term[0]}"
        case "interaction":
            return f"the interaction of {joined(hypothesis.term)}"


def _software(job: Job, planner: Planner) -> str:
    versions = {name.casefold(): number for name, number in planner.versions(job).items()}
    names = [*job.method.packages, "R" if job.tool.declaration.base == "r" else "Python"]
    known = [f"{name} {versions[name.casefold()]}" for name in names if name.casefold() in versions]
    place = "without a container" if job.on_host else "in a container"
    return f"It ran {place}, with {joined(known) or job.recipe.reference}."


def methods_paragraph(experiment: Experiment, results: Sequence[Result], planner: Planner) -> str:
    """Return whole sentences on the samples, filter, design, tests, normalisation, packages and versions."""
    design, results = experiment.design, [result for result in results if result.table is not None]
    groups = joined([f"{group} (n = {size})" for group, size in experiment.group_sizes.items()])
    question = "abundance" if design.measure == "abundance" else "the ratio of back-spliced to linear reads"
    sentences = [
        f"Back-spliced read counts from {groups} were analysed with circdem {version('circdem')}.",
        "Technical replicates were added up first." * experiment.options.sum_replicates,
        f"The {len(experiment.counts):,} circRNAs that were {design.feature_filter} were tested for changes "
        f"in {question}, under the design {design.formula}.",
    ]
    for method_id, job in {result.method.id: result.job for result in results}.items():
        method = job.method
        tests = joined([_tested(result.hypothesis) for result in results if result.method.id == method_id])
        citation = f" ({method.citation.rstrip('.')})" if method.citation else ""
        sentences += [
            f"We tested {tests} with {method.label}{citation}{_ORIGINS[method.implementation]}.",
            f"Counts were normalised by {normalisation(experiment, method)}.",
            _software(job, planner),
            f"An adjusted p-value ({method.adjustment}) of at most {MAIN_ALPHA} counted as significant.",
        ]
    if any(result.table is not None and "ratio_padj" in result.table for result in results):
        sentences.append("The ratio of back-spliced to linear reads was tested with circdem-eb-ratio.")
    return " ".join(filter(None, sentences))
