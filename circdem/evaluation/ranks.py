"""Ranks of methods within each cell of the grid, and how far the simulators agree on them. 1 is best."""

from collections.abc import Sequence
from itertools import combinations

import pandas as pd

from circdem.core.outcome import Status
from circdem.evaluation.metrics import MAIN_ALPHA
from circdem.evaluation.summary import CELL
from circdem.evaluation.verdicts import HOLDING

MATRIX = [*CELL, "kind", "replicate"]


def _ranked_runs(runs: pd.DataFrame, methods: Sequence[str]) -> pd.DataFrame:
    """The runs of `methods`, in that order."""
    wanted = runs[(runs["alpha"] == MAIN_ALPHA) & (runs["status"] != Status.NOT_APPLICABLE)]
    position = wanted["method"].map({method: place for place, method in enumerate(methods)})
    return wanted.assign(position=position).dropna(subset="position").sort_values("position")


def _mean_ranks(runs: pd.DataFrame, ranks: pd.Series, metric: str) -> pd.DataFrame:
    by_method = runs.assign(rank=ranks).groupby([*CELL, "method"], sort=False)
    table = by_method.agg(rank=("rank", "mean"), rank_sd=("rank", "std")).dropna(subset="rank")
    return table.assign(metric=metric).reset_index()[[*CELL, "method", "metric", "rank", "rank_sd"]]


def sound_ranks(runs: pd.DataFrame, verdicts: pd.DataFrame, methods: Sequence[str]) -> pd.DataFrame:
    """A row per cell, method and metric. Ties share their mean rank, and failed runs have none.

    ``fpr`` and ``fdr`` rank the excess of the cell's mean over alpha. The others are ranked within each
    matrix and averaged; ``tpr_holding`` is recall among the methods that hold their FDR in the cell.
    """
    runs = _ranked_runs(runs, methods).merge(verdicts[[*CELL, "method", "verdict"]], how="left")
    runs["tpr_holding"] = runs["tpr"].where(runs["verdict"].isin(HOLDING))
    means = runs.groupby([*CELL, "method"], sort=False, as_index=False)[["fpr", "fdp"]].mean()
    # Rounded, so that a mean equal to alpha ties with those below it whatever the order of summation.
    means[["fpr", "fdr"]] = (means[["fpr", "fdp"]] - MAIN_ALPHA).clip(lower=0).round(12)
    tables = [_mean_ranks(means, means.groupby(CELL)[metric].rank(), metric) for metric in ("fpr", "fdr")]
    for metric in ("tpr", "tpr_holding", "f1", "auprc"):
        tables.append(_mean_ranks(runs, runs.groupby(MATRIX)[metric].rank(ascending=False), metric))
    return pd.concat(tables, ignore_index=True)


def published_ranks(runs: pd.DataFrame, methods: Sequence[str]) -> pd.DataFrame:
    """As published: all per matrix, ties in the order of `methods`, and an undefined value ranked last."""
    runs = _ranked_runs(runs, methods).reset_index(drop=True)
    losses = {
        "fpr": (runs["fpr_published"] - MAIN_ALPHA).abs(),
        "fdr": (runs["fdp_published"] - MAIN_ALPHA).abs(),
        "tpr": -runs["tpr"],
        "f1": -runs["f1_published"],
        "auprc": -runs["auprc_published"],
    }
    tables = []
    for metric, loss in losses.items():
        of_kind = runs.assign(loss=loss)[runs["kind"] == ("no_signal" if metric == "fpr" else "signal")]
        by_matrix = of_kind.groupby(MATRIX)["loss"]
        ranks = by_matrix.rank(method="average" if metric == "auprc" else "first")
        tables.append(_mean_ranks(of_kind, ranks.fillna(by_matrix.transform("size")), metric))
    return pd.concat(tables, ignore_index=True)


def simulator_agreement(ranks: pd.DataFrame) -> pd.DataFrame:
    """Spearman's rho between two simulators' mean ranks, per source, group size and metric.

    It is NaN with fewer than three methods in common, or if one simulator ties them all.
    """
    keys = ["source", "samples_per_group", "metric"]
    rows = []
    for key, group in ranks.groupby(keys, sort=False):
        wide = group.pivot(index="method", columns="simulator", values="rank")
        rho = wide.corr(method="spearman", min_periods=3)
        for first, second in combinations(wide.columns, 2):
            rows.append((*key, first, second, len(wide[[first, second]].dropna()), rho.at[first, second]))
    return pd.DataFrame(rows, columns=[*keys, "simulator", "other", "methods", "rho"])
