"""How far the independent implementations are from the original packages' saved outputs.

``python -m tests.methods.agreement`` prints the tables of docs/validation/independent-implementations.md.
"""

from functools import cache

import numpy as np
import pandas as pd

from containers import find_launcher
from containers.contract import MatrixInput
from tests.methods.declared import CATALOGUE, methods_of
from tests.methods.ratio_references import circtest_distances, ratio_input
from tests.support.containers import run_in_one_container
from tests.support.shared import reference_study, shared_path

INPUTS = ("n03", "n05")
WEIGHTS = CATALOGUE["zinbwave-weights"]
INDEPENDENT = [method for method in CATALOGUE.select(["all"]) if method.implementation == "independent"]
# The same p-values as the published pipeline's file, but with the fold change of the normalised counts.
REFERENCE_FILES = {"desingle": "desingle-fixed"}


def read_reference(name, method_id):
    stem = REFERENCE_FILES.get(method_id, method_id)
    return pd.read_csv(shared_path("reference", "pipelines", name, f"{stem}.csv"), index_col="feature_id")


def tables_of(runtime, tool, jobs):
    outcomes = run_in_one_container(runtime, tool, jobs)
    for label, outcome in outcomes.items():
        assert outcome.table is not None, f"{label}: {outcome.message}"
    return {label: outcome.table for label, outcome in outcomes.items()}


def reference_input(name, weights=None):
    study = reference_study(name)
    return MatrixInput(study.counts, study.samples[["condition"]], weights)


@cache
def our_weights(runtime):
    jobs = {name: (WEIGHTS, reference_input(name)) for name in INPUTS}
    return tables_of(runtime, CATALOGUE.tool_of(WEIGHTS), jobs)


@cache
def our_results(runtime, tool):
    jobs = {
        (method.id, name): (
            method,
            reference_input(name, our_weights(runtime)[name] if method.weights else None),
        )
        for method in methods_of(tool, INDEPENDENT)
        for name in INPUTS
    }
    return tables_of(runtime, tool, jobs)


def distance(ours, theirs):
    """Zero where both are missing or equally infinite; infinite where only one is missing."""
    same = (ours == theirs) | (ours.isna() & theirs.isna())
    return (ours - theirs).abs().fillna(np.inf).mask(same, 0.0)


def compare(ours, name, method_id):
    """A row per feature, with both p-values and the distances of log10 p, padj and log2fc."""
    theirs, study = read_reference(name, method_id), reference_study(name)
    group_totals = study.counts.T.groupby(study.samples["condition"]).sum()
    with np.errstate(divide="ignore"):
        log_p = distance(np.log10(ours["pvalue"]), np.log10(theirs["pvalue"]))
    return pd.DataFrame(
        {
            "ours": ours["pvalue"],
            "theirs": theirs["pvalue"],
            "log_p": log_p,
            "padj": distance(ours["padj"], theirs["padj"]),
            "log2fc": distance(ours["log2fc"], theirs["log2fc"]),
            "same_call": (ours["pvalue"] <= 0.05) == (theirs["pvalue"] <= 0.05),
            "same_sign": np.sign(ours["log2fc"]) == np.sign(theirs["log2fc"]),
            "empty_group": (group_totals == 0).any(),
        }
    )


def comparison(runtime, method_id):
    results = our_results(runtime, CATALOGUE.tool_of(CATALOGUE[method_id]))
    return pd.concat([compare(results[method_id, name], name, method_id) for name in INPUTS], keys=INPUTS)


def weighted_f_comparison(runtime):
    """edger-zw on the package's own weights, which leaves only the F test to differ."""
    method = CATALOGUE["edger-zw"]
    jobs = {name: (method, reference_input(name, read_reference(name, WEIGHTS.id))) for name in INPUTS}
    results = tables_of(runtime, CATALOGUE.tool_of(method), jobs)
    return pd.concat([compare(results[name], name, method.id) for name in INPUTS], keys=INPUTS)


def zero_weight_distances(runtime, name):
    distances = distance(our_weights(runtime)[name], read_reference(name, WEIGHTS.id))
    return distances.to_numpy()[reference_study(name).counts.to_numpy() == 0]


def print_table(runtime):
    def print_row(label, distances, calls="", fold_change=""):
        spread = (f"{value:.1e}" for value in np.quantile(distances, [0.5, 0.99, 1]))
        print("|", " | ".join([label, f"{len(distances):,}", *spread, calls, fold_change]), "|")

    parts = {"`edger-zw`, the weighted F test alone": weighted_f_comparison(runtime)}
    for method in sorted(INDEPENDENT, key=lambda method: (not method.weights, method.id)):
        features = comparison(runtime, method.id)
        if CATALOGUE.tool_of(method).name == "nbid":
            parts[f"`{method}`, reads in both groups"] = features[~features["empty_group"]]
            parts[f"`{method}`, one group empty"] = features[features["empty_group"]]
        else:
            parts[f"`{method}`, with circdem's weights" if method.weights else f"`{method}`"] = features

    print("| Implementation | Values | Median | 99% | Largest | Same call | Fold change |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    print_row(f"`{WEIGHTS}`", np.concatenate([zero_weight_distances(runtime, name) for name in INPUTS]))
    for label, part in parts.items():
        print_row(label, part["log_p"], f"{part['same_call'].mean():.1%}", f"{part['log2fc'].max():.1e}")


def print_circtest_table(runtime):
    method = CATALOGUE["circtest"]
    jobs = {name: (method, ratio_input(name)) for name in ("covid_5v5", "fly_3groups")}
    print("| Input | circRNAs | Within 0.05 | Largest | Converged | Largest of those | Against the search |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, table in tables_of(runtime, CATALOGUE.tool_of(method), jobs).items():
        features = circtest_distances(table, name)
        distances, converged = features["package"], features["converged"]
        print(
            f"| `{name}` | {len(features)} | {(distances <= 0.05).sum()} | {distances.max():.2f} "
            f"| {converged.sum()} | {distances[converged].max():.3f} | {features['search'].max():.3f} |"
        )


if __name__ == "__main__":
    print_table(find_launcher())
    print()
    print_circtest_table(find_launcher())
