"""The sections that set methods against each other: similarity of their results, and ranks."""

from collections.abc import Callable
from functools import partial

import matplotlib as mpl
import matplotlib.figure
import numpy as np
import pandas as pd

from circdem.evaluation import MAIN_ALPHA
from circdem.evaluation.clustering import canberra, complete_linkage, euclidean
from circdem.evaluation.ranks import published_ranks, simulator_agreement, sound_ranks
from circdem.evaluation.similarity import TOP
from circdem.evaluation.summary import CELL
from circdem.plots import style
from circdem.report.blocks import Block, Figure, Section, Table
from circdem.report.rows import MethodRows, draw_tree, footnote, leaf_order, shortened
from circdem.report.scores import Scores, View

MEASURES = {"jaccard": "Shared calls (Jaccard)", "aucat": "Shared top features (concordance area)"}
MOST_SIDE_BY_SIDE = 10
RANK_TITLES = {
    "fpr": "Excess false positives",
    "fdr": "Excess FDR",
    "tpr_holding": "Recall, if the FDR holds",
    "f1": "F1",
    "auprc": "AUPRC",
}
PUBLISHED_RANK_TITLES = {"fpr": "FPR", "fdr": "FDR", "tpr": "Recall", "f1": "F1", "auprc": "AUPRC"}


def mean_similarity(scores: Scores) -> pd.DataFrame:
    columns = {
        "jaccard": ("jaccard", "mean"),
        "jaccard_matrices": ("jaccard", "count"),
        "aucat": ("aucat", "mean"),
    }
    if scores.published:
        columns |= {f"{name}_published": (f"{name}_published", "mean") for name in MEASURES}
    return scores.tables["pairs"].groupby([*CELL, "method", "other"], sort=False).agg(**columns).reset_index()


def _square(pairs: pd.DataFrame, column: str, methods: list[str]) -> pd.DataFrame:
    half = pairs.pivot(index="method", columns="other", values=column).reindex(index=methods, columns=methods)
    return half.fillna(half.T)


def _draw_similarity(scores: Scores, pairs: pd.DataFrame, title: str) -> matplotlib.figure.Figure:
    compared = pairs.dropna(subset=list(MEASURES), how="all")
    methods = [m for m in scores.methods if m in {*compared["method"], *compared["other"]}]
    beside = len(methods) <= MOST_SIDE_BY_SIDE
    height = 2.3 + 0.2 * len(methods) if beside else 2 * (2 + min(0.2 * len(methods), 7.5))
    figure = matplotlib.figure.Figure(figsize=(style.WIDTH_INCHES, height), layout="constrained")
    shape, widths = ((1, 4), [1, 4, 1, 4]) if beside else ((2, 2), [1, 8])
    panels = figure.subplots(*shape, width_ratios=widths).reshape(2, 2)
    colours = mpl.colormaps["YlGnBu"].with_extremes(bad="#BBBBBB")
    for (tree_axes, axes), (measure, name) in zip(panels, MEASURES.items(), strict=True):
        tree = complete_linkage(1 - _square(pairs, measure, methods).to_numpy())
        order = leaf_order(tree, methods)
        draw_tree(tree_axes, tree)
        values = _square(pairs, measure, order).to_numpy()
        if scores.published:
            above = np.triu(np.ones(values.shape, dtype=bool))
            values = np.where(above, _square(pairs, f"{measure}_published", order), values)
        image = axes.imshow(values, cmap=colours, vmin=0, vmax=1, aspect="auto", interpolation="none")
        labels = [shortened(scores.labels[method]) for method in order]
        axes.set_yticks(range(len(order)), labels)
        axes.set_xticks(range(len(order)), labels, rotation=90)
        axes.tick_params(length=0, labelsize=8)
        axes.set_title(name)
        if not beside or measure == "aucat":
            figure.colorbar(image, ax=axes, shrink=1 if beside else 0.4)
    halves = ". Sound form below the diagonal, published form above" if scores.published else ""
    footnote(figure, title + halves, labels)
    return figure


def similarity_section(scores: Scores) -> Section:
    similarity = mean_similarity(scores)
    caption = (
        "Darker cells are pairs of methods that agree more on matrices with true changes. First: the share "
        f"of the calls of either, at {MAIN_ALPHA}, that both make; grey where neither calls anything. "
        f"Second: the overlap of their lists of smallest p-values, averaged over lengths 1 to {TOP}. The "
        "trees group similar methods. Agreement between close relatives is little evidence that a call is "
        "true."
    )
    if scores.published:
        caption += (
            " Above the diagonal is the published form: two methods that call nothing count as identical, "
            "failed runs are kept, and the lists keep ties in row order and include matrices without signal."
        )
    blocks: list[Block] = []
    for view in scores.detailed_views:
        for simulator, pairs in view.of(similarity).groupby("simulator", sort=False):
            if pairs["aucat"].notna().any():
                title = f"{view.title}, {simulator}"
                draw = partial(_draw_similarity, scores, pairs, title)
                blocks.append(
                    Figure(view.name(f"similarity_{simulator}"), f"Similarity: {title}", caption, draw)
                )
    if not similarity.empty:
        explanation = (
            "Means per pair. jaccard_matrices counts the matrices on which either method made a call."
        )
        blocks.append(Table("similarity", "Similarity of methods", explanation, similarity, folded=True))
    return Section("Similarity of methods", blocks)


def _draw_ranks(
    scores: Scores,
    view: View,
    ranks: pd.DataFrame,
    titles: dict[str, str],
    distance: Callable[[np.ndarray], np.ndarray],
) -> matplotlib.figure.Figure:
    ranks = view.of(ranks)
    # Few methods have a rank among those that hold the FDR, so the tree uses the plain recall rank.
    profiles = ranks[ranks["metric"] != "tpr_holding"]
    profiles = profiles.pivot(index="method", columns=["simulator", "metric"], values="rank")
    tree = complete_linkage(distance(profiles.to_numpy()))
    order = leaf_order(tree, list(profiles.index))
    rows = MethodRows(scores, order, list(titles.values()), view.simulators, tree=tree)
    for axes, metric in zip(rows.panels, titles, strict=True):
        rows.means(axes, ranks[ranks["metric"] == metric], "rank", "rank_sd")
        margin = 0.05 * len(order)
        axes.set(
            xlim=(1 - margin, len(order) + margin), xticks=sorted({1, (len(order) + 1) // 2, len(order)})
        )
    return rows.finish(view.title)


def ranks_section(scores: Scores) -> Section:
    if len(scores.contenders) < 2:
        return Section("Ranks", [])
    ranks = sound_ranks(scores.runs, scores.verdicts, scores.contenders)
    agreement = simulator_agreement(ranks[ranks["metric"] != "tpr_holding"])
    views = [view for view in scores.detailed_views if view.of(ranks)["method"].nunique() > 1]
    blocks: list[Block] = [
        Figure(
            view.name("ranks"),
            f"Ranks: {view.title}",
            "Rank 1, on the left, is best. The error rates are ranked by how far their mean passes "
            f"{MAIN_ALPHA}, so all methods within it tie. The rest are ranked within each matrix: dots are "
            "means and lines one standard deviation. Recall is ranked only among methods that hold, or "
            "appear to hold, their FDR. The tree groups methods with similar ranks. Ranks hide the size of "
            "a difference, so read them beside the scores. Baselines are not ranked.",
            partial(_draw_ranks, scores, view, ranks, RANK_TITLES, euclidean),
        )
        for view in views
    ]
    if scores.published:
        published = published_ranks(scores.runs, scores.contenders)
        blocks += [
            Figure(
                view.name("ranks_published"),
                f"Ranks as published: {view.title}",
                "Rank 1, on the left, is best. Here the error rates are ranked within each matrix by "
                f"distance from {MAIN_ALPHA}, so making no mistake is penalised. A run without a call, or a "
                "failed one, ranks last, and ties go to the method listed first. The tree uses the Canberra "
                "distance.",
                partial(_draw_ranks, scores, view, published, PUBLISHED_RANK_TITLES, canberra),
            )
            for view in views
        ]
        suffixes = ("", "_published")
        ranks = ranks.merge(published, "outer", [*CELL, "method", "metric"], suffixes=suffixes)
        as_published = simulator_agreement(published).drop(columns="methods")
        agreement = agreement.merge(as_published, "left", list(as_published.columns[:-1]), suffixes=suffixes)
    explanation = "tpr ranks recall among all methods, and tpr_holding among those that hold their FDR."
    blocks.append(Table("ranks", "Mean ranks", explanation, ranks, folded=True))
    if not agreement.empty:
        blocks.append(
            Table(
                "simulator_agreement",
                "Do the simulators agree?",
                "Spearman's rho between the methods' ranks under two simulators: near 1 they put the "
                "methods in the same order, near 0 the order depends on the simulator. It is missing for "
                "fewer than three methods, or if all tie. No p-value is given, because related methods are "
                "not independent.",
                agreement,
            )
        )
    return Section("Ranks", blocks)
