"""The sections that set methods against each other: similarity of their results, and ranks."""

from functools import partial

import pandas as pd

from circdem.evaluation import MAIN_ALPHA
from circdem.evaluation.ranks import published_ranks, simulator_agreement, sound_ranks
from circdem.evaluation.similarity import TOP
from circdem.evaluation.summary import CELL
from circdem.plots import comparison as plots
from circdem.report.blocks import Block, Section, Table
from circdem.report.scores import Scores


def mean_similarity(scores: Scores) -> pd.DataFrame:
    columns = {
        "jaccard": ("jaccard", "mean"),
        "jaccard_matrices": ("jaccard", "count"),
        "aucat": ("aucat", "mean"),
    }
    if scores.published:
        columns |= {f"{name}_published": (f"{name}_published", "mean") for name in plots.MEASURES}
    return scores.tables["pairs"].groupby([*CELL, "method", "other"], sort=False).agg(**columns).reset_index()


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
    halves = " (published form above the diagonal)" if scores.published else ""
    blocks: list[Block] = []
    for view in scores.detailed_views:
        for simulator, pairs in view.of(similarity).groupby("simulator", sort=False):
            if pairs["aucat"].notna().any():
                name, subject = view.name(f"similarity_{simulator}"), f"{view.title}, {simulator}{halves}"
                order = sorted(scores.order(view), key=list(scores.methods).index)
                blocks.append(
                    scores.footnoted(name, "Similarity", subject, caption, plots.similarity, pairs, order)
                )
    if not similarity.empty:
        explanation = (
            "Means per pair. jaccard_matrices counts the matrices on which either method made a call."
        )
        blocks.append(Table("similarity", "Similarity of methods", explanation, similarity, folded=True))
    return Section("Similarity of methods", blocks)


def ranks_section(scores: Scores) -> Section:
    if len(scores.contenders) < 2:
        return Section("Ranks", [])
    ranks = sound_ranks(scores.runs, scores.verdicts, scores.contenders)
    agreement = simulator_agreement(ranks[ranks["metric"] != "tpr_holding"])
    views = [view for view in scores.detailed_views if view.of(ranks)["method"].nunique() > 1]
    blocks: list[Block] = [
        scores.figure(
            "ranks",
            "Ranks",
            "Rank 1, on the left, is best. The error rates are ranked by how far their mean passes "
            f"{MAIN_ALPHA}, so all methods within it tie. The rest are ranked within each matrix: dots are "
            "means and lines one standard deviation. Recall is ranked only among methods that hold, or "
            "appear to hold, their FDR. The tree groups methods with similar ranks. Ranks hide the size of "
            "a difference, so read them beside the scores. Baselines are not ranked.",
            plots.ranks,
            ranks,
            view,
        )
        for view in views
    ]
    if scores.published:
        published = published_ranks(scores.runs, scores.contenders)
        suffixes = ("", "_published")
        ranks = ranks.merge(published, "outer", [*CELL, "method", "metric"], suffixes=suffixes)
        blocks += [
            scores.figure(
                "ranks_published",
                "Ranks as published",
                "Rank 1, on the left, is best. Here the error rates are ranked within each matrix by "
                f"distance from {MAIN_ALPHA}, so making no mistake is penalised. A run without a call, or a "
                "failed one, ranks last, and ties go to the method listed first. The tree uses the Canberra "
                "distance.",
                partial(plots.ranks, published=True),
                ranks,
                view,
            )
            for view in views
        ]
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
