"""Figures of normalised counts per sample."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from circdem.errors import InputError
from circdem.evaluation import MAIN_ALPHA
from circdem.evaluation.clustering import complete_linkage, euclidean, leaf_order
from circdem.plots.style import MID_GREY, drawing_on, look
from circdem.plots.tables import feature_labels, in_group_order, indexed
from circdem.plots.text import shortened

HEATMAP_ROWS = 30
MOST_NAMED_SAMPLES = 20


def _counts_of(counts: pd.DataFrame, features: list[str], samples: pd.DataFrame) -> pd.DataFrame:
    counts = indexed(counts, "feature_id").rename(columns=str)
    if missing := [feature for feature in features if feature not in counts.index]:
        raise InputError(f"The counts have no circRNA with the id {missing[0]!r}.")
    return counts.loc[features, samples.index].astype(float)


def _group_labels(samples: pd.DataFrame, room: int) -> tuple[list[str], int]:
    """Return the groups' names, and the rotation that they need where `room` characters fit across."""
    names = [shortened(name, 24) for name in samples["condition"].cat.categories]
    return names, 0 if max(map(len, names)) * len(names) <= room else 90


def heatmap(
    table: pd.DataFrame,
    normalised_counts: pd.DataFrame,
    samples: pd.DataFrame,
    ax: Axes | None = None,
    *,
    alpha: float = MAIN_ALPHA,
    top: int = HEATMAP_ROWS,
) -> Axes:
    """Plot the `top` most significant circRNAs of a result table, with a column per sample.

    A cell is ``log2(1 + normalised count)`` minus the mean of its row. Rows are clustered by complete
    linkage, and samples stand in the order of their ``condition``.
    """
    table = indexed(table, "feature_id", ["pvalue", "padj"])
    hits = table[table["padj"] <= alpha].sort_values(["padj", "pvalue"]).head(top)
    if hits.empty:
        raise InputError(f"No circRNA has an adjusted p-value of at most {alpha}, so the heatmap is empty.")
    samples = in_group_order(samples, normalised_counts)
    values = np.log2(1 + _counts_of(normalised_counts, list(hits.index), samples).to_numpy())
    values -= values.mean(axis=1, keepdims=True)
    order = leaf_order(complete_linkage(euclidean(values)) if len(hits) > 1 else None, range(len(hits)))
    names = feature_labels(hits.iloc[order])
    reach = np.quantile(np.abs(values), 0.98) or 1
    sizes = samples["condition"].value_counts(sort=False).to_numpy()
    with drawing_on(ax, height=1.7 + 0.105 * len(hits)) as ax:
        cells = ax.pcolormesh(values[order], cmap="RdBu_r", vmin=-reach, vmax=reach)
        ax.set_yticks(np.arange(len(names)) + 0.5, names, fontsize="small")
        ax.set_ylim(len(names), 0)
        named = list(samples.index) if len(samples) <= MOST_NAMED_SAMPLES else []
        labels = [shortened(name, 16) for name in named]
        ax.set_xticks(np.arange(len(named)) + 0.5, labels, rotation=90, fontsize="small")
        ax.vlines(sizes.cumsum()[:-1], 0, len(names), color="black", linewidth=0.8)
        groups, rotation = _group_labels(samples, room=22)
        for middle, group in zip(sizes.cumsum() - sizes / 2, groups, strict=True):
            name = ax.annotate(group, (middle, 0), (0, 3), textcoords="offset points", annotation_clip=False)
            name.set(ha="center", va="bottom", rotation=rotation)
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
        ax.figure.colorbar(
            cells, ax=ax, location="bottom", label="log2 count, centred", extend="both", pad=0.02
        )
    return ax


def sample_counts(
    normalised_counts: pd.DataFrame, samples: pd.DataFrame, feature_id: str, ax: Axes | None = None
) -> Axes:
    """Plot one circRNA's normalised count in each sample by ``condition``, with a bar at each group's mean.

    Where `samples` has a ``subject`` column, a line joins the samples of each subject.
    """
    samples = in_group_order(samples, normalised_counts)
    points = samples.filter(["subject"]).assign(
        x=sample_positions(samples),
        y=_counts_of(normalised_counts, [feature_id], samples).iloc[0],
        group=samples["condition"].cat.codes,
    )
    with drawing_on(ax, height=2.5) as ax:
        if "subject" in points:
            lines = [rows[["x", "y"]].to_numpy() for _, rows in points.groupby("subject")]
            ax.add_collection(LineCollection(lines, colors=MID_GREY, linewidths=0.7, zorder=1))
        for place, (_, rows) in enumerate(points.groupby("group")):
            ax.plot(rows["x"], rows["y"], linestyle="", clip_on=False, **look(place))
            ax.hlines(rows["y"].mean(), place - 0.3, place + 0.3, color="black", linewidth=1)
        groups, rotation = _group_labels(samples, room=48)
        ax.set_xticks(range(len(groups)), groups, rotation=rotation)
        ax.set(title=shortened(feature_id), ylabel="normalised count")
        ax.set(xlim=(-0.6, len(groups) - 0.4), ylim=(0, 1.05 * points["y"].max() or 1))
    return ax


def sample_positions(samples: pd.DataFrame) -> pd.Series:
    """Return each sample's place on an axis: its group's number, spread by up to 0.2 to each side."""
    in_group = samples.groupby("condition")["condition"]
    spread = (in_group.cumcount() + 0.5) / in_group.transform("size") - 0.5
    return samples["condition"].cat.codes + 0.4 * spread
