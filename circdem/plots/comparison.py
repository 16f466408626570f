"""A benchmark's methods set against each other. Arguments are those of `scores`, but trees order the rows."""

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from circdem.errors import InputError
from circdem.evaluation.clustering import canberra, complete_linkage, euclidean, leaf_order
from circdem.plots.rows import Methods, checked, draw_tree, labels_of, method_rows
from circdem.plots.style import MID_GREY, Panels, drawing_on_panels

MEASURES = {"jaccard": "Shared calls (Jaccard)", "aucat": "Shared top features (concordance area)"}
MOST_SIDE_BY_SIDE = 8
RANK_TITLES = {
    "fpr": "Excess false positives",
    "fdr": "Excess FDR",
    "tpr_holding": "Recall, if the FDR holds",
    "f1": "F1",
    "auprc": "AUPRC",
}
PUBLISHED_RANK_TITLES = {"fpr": "FPR", "fdr": "FDR", "tpr": "Recall", "f1": "F1", "auprc": "AUPRC"}


def _square(pairs: pd.DataFrame, column: str, methods: list[str]) -> np.ndarray:
    half = pairs.pivot(index="method", columns="other", values=column).reindex(index=methods, columns=methods)
    return half.fillna(half.T).to_numpy()


def similarity(pairs: pd.DataFrame, ax: Panels = None, *, methods: Methods = None) -> list[Axes]:
    """Plot one simulator's rows of ``tables/similarity.csv``: a tree and a matrix for each of two measures.

    Where the table has the published forms, they stand above the diagonal.
    """
    pairs = checked(pairs, methods, "other", *MEASURES).dropna(subset=list(MEASURES), how="all")
    if pairs["simulator"].nunique() > 1:
        raise InputError("The table has several values of 'simulator'. Choose the rows of one of them.")
    compared = pd.DataFrame({"method": [*pairs["method"], *pairs["other"]]})
    labels = labels_of(compared, methods)
    ids = [method for method in labels if method in set(compared["method"])]
    beside = len(ids) <= MOST_SIDE_BY_SIDE
    height = 1.8 + 0.12 * len(ids) if beside else 2 * (1.4 + 0.085 * len(ids))
    widths = [1, 4, 1, 4] if beside else [1, 8]
    colours = mpl.colormaps["YlGnBu"].with_extremes(bad=MID_GREY)
    with drawing_on_panels(ax, height, len(widths), 4 // len(widths), width_ratios=widths) as panels:
        for tree_axes, axes, (measure, name) in zip(panels[::2], panels[1::2], MEASURES.items(), strict=True):
            tree = complete_linkage(1 - _square(pairs, measure, ids))
            order = leaf_order(tree, ids)
            draw_tree(tree_axes, tree)
            values = _square(pairs, measure, order)
            if f"{measure}_published" in pairs:
                above = np.triu(np.ones(values.shape, dtype=bool))
                values = np.where(above, _square(pairs, f"{measure}_published", order), values)
            image = axes.imshow(values, cmap=colours, vmin=0, vmax=1, aspect="auto", interpolation="none")
            names = [labels[method] for method in order]
            axes.set_yticks(range(len(order)), names)
            axes.set_xticks(range(len(order)), names, rotation=90)
            axes.tick_params(length=0, labelsize="small")
            axes.set_title(name)
            if not beside or measure == "aucat":
                axes.figure.colorbar(image, ax=axes, shrink=1 if beside else 0.4)
    return panels


def ranks(
    table: pd.DataFrame, ax: Panels = None, *, methods: Methods = None, published: bool = False
) -> list[Axes]:
    """Plot ``tables/ranks.csv`` in five panels, after one for a tree of the methods. Returns those five.

    The tree uses the Euclidean distance, or the Canberra distance for the `published` ranks.
    """
    rank, spread = (f"{name}_published" if published else name for name in ("rank", "rank_sd"))
    table = checked(table, methods, "metric", rank, spread).dropna(subset=rank)
    titles, distance = (PUBLISHED_RANK_TITLES, canberra) if published else (RANK_TITLES, euclidean)
    # Few methods have a rank among those that hold the FDR, so the tree uses the plain recall rank.
    profiles = table[table["metric"] != "tpr_holding"]
    profiles = profiles.pivot(index="method", columns=["simulator", "metric"], values=rank)
    tree, labels = complete_linkage(distance(profiles.to_numpy())), labels_of(table, methods)
    order = {method: labels[method] for method in leaf_order(tree, list(profiles.index))}
    last = len(order)
    with method_rows(table, ax, order, list(titles.values()), tree=tree) as rows:
        for axes, metric in zip(rows.panels, titles, strict=True):
            rows.means(axes, table[table["metric"] == metric], rank, spread)
            axes.set(xlim=(1 - 0.05 * last, 1.05 * last), xticks=sorted({1, (last + 1) // 2, last}))
    return rows.panels
