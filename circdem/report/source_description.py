"""The report's description of each source: Figure 1C to 1G of Buratin et al. 2023."""

import math
from functools import partial
from typing import Any

import pandas as pd

from circdem.plots.sources import BARS, Z_95, count_models, source_abundance, source_counts, source_filters
from circdem.report.blocks import Block, Figure, Paragraph, Section, Table

VERDICT_FILTER = "three_samples"


def sources_section(tables: dict[str, pd.DataFrame], published_definitions: bool) -> Section:
    """`tables` are those of `describe_source`, each with a ``source`` column."""
    overview, filters = tables["source_overview"], tables["source_filters"]
    models = tables["source_count_models"]
    if not published_definitions:
        models = models[models["scoring"] == "sound"]
    blocks: list[Block] = [
        *(Paragraph(_introduce(row, models)) for row in overview.to_dict("records")),
        Table(
            "sources",
            "The sources",
            "Features without a read are left out. The last three columns are the shares of cells that "
            "are zero, of cells below 10, and of features whose mean count is below 10.",
            overview,
        ),
        Figure(
            "source_counts",
            "Counts and library sizes",
            "Left: the share of the matrix's cells that hold each count, on a logarithmic axis. A dip at 1 "
            "means that the detector wants two reads. Right: each dot is one sample's reads in this matrix, "
            "and the bar is the median.",
            partial(source_counts, tables["source_counts"], tables["source_samples"]),
        ),
        Figure(
            "source_abundance",
            "Abundance of features",
            "Left: the share of features whose mean count is at most the value on the axis. Right: the "
            "median and quartiles of that mean, by the share of samples in which a feature has a read. "
            "Features that few samples show have very little to test.",
            partial(
                source_abundance, tables["source_means"], tables["source_detection"], tables["source_samples"]
            ),
        ),
        Figure(
            "source_filters",
            "What each filter costs and gains",
            "Further right, more features are lost; further down, fewer zeros remain. 'By condition' looks "
            "at the group labels, so it would bias a test and is shown for description only.",
            partial(source_filters, filters),
        ),
        Table(
            "source_filters",
            "The five filters",
            "What each filter leaves. The correlations are Pearson's, between the counts of two samples of "
            "one group.",
            filters,
        ),
    ]
    if len(models):
        blocks += _count_model_blocks(models, published_definitions)
    return Section("The source data", blocks)


def _introduce(row: dict[Any, Any], models: pd.DataFrame) -> str:
    text = (
        f"{row['source']} has {row['features']:,} features in {row['reference_samples']} "
        f"{row['reference_group']} and {row['other_samples']} {row['other_group']} samples, and "
        f"{row['zero_share']:.0%} of its cells are zero."
    )
    chosen = models[
        (models["source"] == row["source"])
        & (models["filter"] == VERDICT_FILTER)
        & (models["scoring"] == "sound")
    ]
    if len(chosen) < len(BARS):
        return text
    shares = chosen.set_index("counts")["zinb_share"]
    margin = Z_95 * math.hypot(*chosen["zinb_share_se"])
    verdict = (
        "so there are more zeros than a negative binomial explains"
        if shares["real"] - shares["pure_nb"] > margin
        else "a difference too small to show excess zeros"
    )
    return (
        f"{text} Among features seen in at least 3 samples, {shares['real']:.1%} are fitted better by a "
        f"zero-inflated model, against {shares['pure_nb']:.1%} by chance, {verdict}."
    )


def _count_model_blocks(models: pd.DataFrame, published_definitions: bool) -> list[Block]:
    caption = (
        "The share of features that a zero-inflated negative binomial (ZINB) fits better than a negative "
        "binomial (NB), by AIC, with a 95% interval. The pale bars repeat the comparison on counts drawn "
        "from a fitted NB, where every ZINB win is chance. Only a dark bar well beyond its pale one is "
        "evidence of excess zeros, and a detector that wants two reads is enough to cause that."
    )
    if published_definitions:
        caption += " The published scoring does not charge the ZINB for its extra parameter."
    return [
        Figure(
            "source_count_models",
            "Are there more zeros than a negative binomial explains?",
            caption,
            partial(count_models, models),
        ),
        Table(
            "source_count_models",
            "NB against ZINB",
            "A large matrix is represented by a random sample of features_fitted features. The errors are "
            "root mean squares over features, of ln(1 + mean count) and of the share of zeros. They are "
            "measured on the fitted counts, which favours the larger model.",
            models,
        ),
    ]
