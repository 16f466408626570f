"""An invented study with results, for testing the plots and the report of ``analyse``."""

import numpy as np
import pandas as pd

from circdem.evaluation import benjamini_hochberg
from circdem.methods.catalogue import Method
from circdem.report.analysis import TestResults, analysis_sections


def invented_study(features=200, groups=("skin", "day1", "day7"), subjects=4, hits=54):
    """Return a result table whose first `hits` rows are significant, the counts, and the paired samples."""
    rng = np.random.default_rng(0)
    ids = pd.Index([f"chr{1 + n % 22}:{33286413 + 7 * n}-{33287511 + 7 * n}" for n in range(features)])
    names = [f"{group}_{number}" for number in range(subjects) for group in groups]
    samples = pd.DataFrame(
        {
            "condition": pd.Categorical(list(groups) * subjects, groups),
            "subject": np.repeat([f"donor{number}" for number in range(subjects)], len(groups)),
        },
        pd.Index(names, name="sample_id"),
    )
    is_hit = np.arange(features) < hits
    log2fc = rng.normal(0, 0.4, features) + is_hit * rng.choice([-2, 2], features)
    means = rng.lognormal(2, 1, (features, 1)) * 2 ** np.outer(log2fc, samples["condition"] == groups[1])
    counts = pd.DataFrame(rng.poisson(means) / 1.25, ids.rename("feature_id"), names)
    p = np.where(is_hit, 10 ** -rng.uniform(6, 12, features), rng.uniform(0.2, 1, features))
    table = pd.DataFrame({"feature_id": ids, "pvalue": p, "padj": benjamini_hochberg(p), "log2fc": log2fc})
    for group in groups:
        table[f"mean_count_{group}"] = counts.loc[:, samples["condition"] == group].mean(axis=1).to_numpy()
    table["gene"] = [f"GENE{number}" for number in range(features - 1)] + ["HIPK3"]
    return table, counts, samples


def report_of(
    tables, counts, samples, hypothesis="log2fc is day1 over the reference skin.", failures=None, answer=None
):
    """Return the sections of a report. `tables` holds each test's tables by method."""
    tests = [
        TestResults(name, hypothesis, by_method, failures or {}, f"{name}/" if len(tables) > 1 else "")
        for name, by_method in tables.items()
    ]
    rows = [
        (test.name, hypothesis, method, (table["padj"] <= 0.05).sum(), 0.2)
        for test in tests
        for method, table in test.tables.items()
    ]
    summary = pd.DataFrame(rows, columns=["test", "hypothesis", "method", "significant", "null_calls"])
    return analysis_sections(
        answer=answer or ["Some circRNAs changed.", "Chance gives few."],
        summary=summary,
        tests=tests,
        methods=[Method(id=name, label=name.title()) for name in summary["method"].unique()],
        normalised_counts=counts,
        samples=samples,
        setup=["The design is ~ subject + condition."],
        methods_paragraph="Counts were tested.",
        notes=["Two columns were ignored."],
    )
