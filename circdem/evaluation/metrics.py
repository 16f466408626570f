"""The metrics of one run, in their sound and their published form."""

import numpy as np
import pandas as pd

from circdem.evaluation.results import Results, ratio

ALPHAS = (0.01, 0.05, 0.1)
MAIN_ALPHA = 0.05

COLUMNS = [
    *("method", "alpha", "status", "cpu_seconds", "fpr", "fdp", "tpr", "ppv", "f1", "auprc"),
    *("features", "changed", "calls", "missing_share", "auprc_baseline", "fdp_bh", "tpr_bh"),
    *("fpr_published", "fdp_published", "f1_published", "auprc_published", "peak_memory_mb", "message"),
]


def benjamini_hochberg(pvalues: np.ndarray | pd.Series) -> np.ndarray:
    """Adjusted p-values. As in R, a missing value stays missing and does not count as a test."""
    p = np.asarray(pvalues, dtype=float)
    tests = np.count_nonzero(~np.isnan(p))
    descending = np.argsort(p)[:tests][::-1]
    adjusted = np.full(p.shape, np.nan)
    adjusted[descending] = np.minimum.accumulate(tests / np.arange(tests, 0, -1) * p[descending])
    return adjusted


def auprc(pvalues: np.ndarray, is_de: np.ndarray) -> float:
    """Davis-Goadrich area under the precision-recall curve, smallest value first; NaN if none changed.

    Within a block of ties, the unchanged features are spread evenly between the changed ones.
    """
    changed, unchanged = np.sort(pvalues[is_de]), np.sort(pvalues[~is_de])
    if changed.size == 0:
        return np.nan
    true_before = np.searchsorted(changed, changed)
    false_before = np.searchsorted(unchanged, changed)
    true_tied = np.searchsorted(changed, changed, side="right") - true_before
    false_per_true = (np.searchsorted(unchanged, changed, side="right") - false_before) / true_tied
    true = np.arange(1, changed.size + 1)
    false = false_before + false_per_true * (true - true_before)
    after = true / (true + false)
    before = ratio(true - 1, true - 1 + false - false_per_true)
    # With nothing ranked ahead of it, the first block's precision is carried flat back to recall 0.
    if true_before[0] + false_before[0] == 0:
        before[0] = after[0]
    return float(np.mean(before + after) / 2)


def missing_as_one(values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), 1.0, values)


def _at_most(values: np.ndarray) -> np.ndarray:
    """Per method and level, how many values are at or under the level. A missing one never is."""
    return np.stack([(values <= alpha).sum(axis=1) for alpha in ALPHAS], axis=1)


def _column(values: list[float] | np.ndarray) -> np.ndarray:
    return np.asarray(values, dtype=float)[:, None]


def _null_metrics(results: Results) -> dict[str, np.ndarray]:
    positives = np.where(results.has_p[:, None], _at_most(results.p), np.nan)
    missing = _column(np.isnan(results.p).sum(axis=1))
    features = results.is_de.size
    return {"fpr": ratio(positives, features), "fpr_published": ratio(positives + missing, features)}


def _signal_metrics(results: Results) -> dict[str, np.ndarray]:
    is_de = results.is_de
    changed = is_de.sum()
    calls, true = _at_most(results.q), _at_most(results.q[:, is_de])
    f1 = ratio(2 * true, calls + changed) if changed else np.full(calls.shape, np.nan)
    # Untested features count as tests: a method may have dropped them after looking at the groups.
    uniform = np.array([benjamini_hochberg(row) for row in missing_as_one(results.p)])
    uniform = uniform.reshape(results.p.shape)
    uniform_calls = np.where(results.has_p[:, None], _at_most(uniform), np.nan)
    uniform_true = np.where(results.has_p[:, None], _at_most(uniform[:, is_de]), np.nan)
    evidence = missing_as_one(results.evidence)
    return {
        "fdp": (calls - true) / np.maximum(calls, 1),
        "tpr": ratio(true, changed),
        "ppv": ratio(true, calls),
        "f1": f1,
        "auprc": _column([auprc(row, is_de) for row in evidence]),
        "auprc_baseline": ratio(changed, is_de.size),
        "fdp_bh": (uniform_calls - uniform_true) / np.maximum(uniform_calls, 1),
        "tpr_bh": ratio(uniform_true, changed),
        "fdp_published": ratio(calls - true, calls),
        "f1_published": np.where(true > 0, f1, np.nan),
        # Rounding 1 - p merges all p-values below about 1e-16, as in the published analysis.
        "auprc_published": _column([auprc(-(1 - row), is_de) for row in evidence]),
    }


def runs_table(results: Results) -> pd.DataFrame:
    """A row per method and level. The FPR comes from no-signal matrices, the rest from signal ones."""
    metrics = _signal_metrics(results) if results.kind == "signal" else _null_metrics(results)
    metrics["calls"] = _at_most(results.q)
    metrics["missing_share"] = _column(ratio(np.isnan(results.q).sum(axis=1), results.is_de.size))
    shape = (len(results.outcomes), len(ALPHAS))

    def where_defined(name: str) -> np.ndarray:
        defined = results.scored | results.failed if name == "auprc_published" else results.scored
        return np.where(defined[:, None], np.broadcast_to(metrics[name], shape), np.nan).ravel()

    outcomes = [outcome for outcome in results.outcomes.values() for _ in ALPHAS]
    columns = {name: where_defined(name) for name in metrics} | {
        "method": results.methods.repeat(len(ALPHAS)),
        "alpha": np.tile(ALPHAS, shape[0]),
        "status": pd.array([str(outcome.status) for outcome in outcomes], dtype="str"),
        "cpu_seconds": np.array([outcome.cpu_seconds for outcome in outcomes], dtype=float),
        "peak_memory_mb": np.array([outcome.peak_memory_mb for outcome in outcomes], dtype=float),
        "message": pd.array([outcome.message for outcome in outcomes], dtype="str"),
        "features": results.is_de.size,
        "changed": int(results.is_de.sum()),
    }
    return pd.DataFrame(columns).reindex(columns=COLUMNS)


def is_significant(table: pd.DataFrame) -> pd.Series:
    """Return for each row of a result table whether padj <= MAIN_ALPHA; False where padj is missing."""
    return table["padj"] <= MAIN_ALPHA
