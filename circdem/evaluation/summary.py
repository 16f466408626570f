"""Means over the simulations of each cell of the grid."""

import pandas as pd

from circdem.core.outcome import Status

CELL = ["source", "simulator", "samples_per_group"]
FAILURES = [str(status) for status in Status if status.failed]

_MEANS = {"fpr": "fpr", "fdr": "fdp", "tpr": "tpr", "f1": "f1", "auprc": "auprc"}
_FURTHER_MEANS = {"fdr_bh": "fdp_bh", "tpr_bh": "tpr_bh"}
_PUBLISHED_MEDIANS = {
    "fpr_published": "fpr_published",
    "fdr_published": "fdp_published",
    "tpr_published": "tpr",
    "ppv_published": "ppv",
    "f1_published": "f1_published",
    "auprc_published": "auprc_published",
}


def _with_errors(means: dict[str, str]) -> dict[str, tuple[str, str]]:
    return {
        name + suffix: (column, statistic)
        for name, column in means.items()
        for suffix, statistic in (("", "mean"), ("_se", "sem"))
    }


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """A row per cell, method and level, in the order of `runs`.

    ``runs`` counts the runs on both kinds of matrix, the ``failed`` ones among them. Every mean leaves
    failed runs out, and a standard error needs two values.
    """
    signal = runs["kind"] == "signal"
    any_call = (runs["calls"] > 0).astype(float).where(runs["calls"].notna())
    ok = runs["status"] == Status.OK
    prepared = runs.assign(
        ran=runs["status"] != Status.NOT_APPLICABLE,
        failed=runs["status"].isin(FAILURES),
        calls=runs["calls"].where(signal),
        call_with_signal=any_call.where(signal),
        call_without_signal=any_call.where(~signal),
        cpu_seconds=runs["cpu_seconds"].where(ok),
        peak_memory_mb=runs["peak_memory_mb"].where(ok),
    )
    columns = {
        "runs": ("ran", "sum"),
        "failed": ("failed", "sum"),
        **_with_errors(_MEANS),
        "signal_runs": ("fdp", "count"),
        "no_signal_runs": ("call_without_signal", "count"),
        "calls": ("calls", "mean"),
        "share_with_calls": ("call_with_signal", "mean"),
        "fdr_given_calls": ("fdp_published", "mean"),
        "fdr_no_signal": ("call_without_signal", "mean"),
        "fpr_median": ("fpr", "median"),
        "ppv": ("ppv", "mean"),
        "auprc_baseline": ("auprc_baseline", "mean"),
        "missing_share": ("missing_share", "mean"),
        **_with_errors(_FURTHER_MEANS),
        "cpu_seconds": ("cpu_seconds", "mean"),
        "peak_memory_mb": ("peak_memory_mb", "max"),
        **{name: (column, "median") for name, column in _PUBLISHED_MEDIANS.items()},
    }
    return prepared.groupby([*CELL, "method", "alpha"], sort=False).agg(**columns).reset_index()
