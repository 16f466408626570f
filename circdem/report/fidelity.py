"""The report's account of how closely each simulator imitates its source."""

from functools import partial

import pandas as pd

from circdem.description.fidelity import CHARACTERISTICS
from circdem.plots.fidelity import fidelity_distances, fidelity_overlays
from circdem.report.blocks import Block, Figure, Paragraph, Section, Table

CELL = ["source", "simulator", "samples_per_group", "kind"]
ROW_COUNTS = [
    "rows",
    "distinct_features",
    "true_rows",
    "distinct_true_features",
    "observed_log2fc",
    "samples_compared",
    "simulated_features",
    "real_features",
]
SPSIMSEQ_NOTE = " spsimseq keeps only features seen in half the samples, which alone moves its curves."


def fidelity_section(tables: dict[str, pd.DataFrame]) -> Section:
    """`tables` include those of `measure_fidelity`, with each matrix's coordinates as columns."""
    title = "How well the simulators imitate the source"
    if "fidelity" not in tables or tables["fidelity"].empty:
        return Section(title, [])
    cells = tables["fidelity"].drop(columns="replicate").groupby(CELL, sort=False).mean().reset_index()
    blocks: list[Block] = [
        Paragraph(
            "A benchmark holds for your data only as far as the simulated matrices resemble them. Each one "
            "is compared with a random subsample of its source, with the same number of samples on both "
            "sides and only features seen in at least 3 of them."
        ),
        *(Paragraph(warning) for warning in _copy_warnings(cells)),
        *_figures(cells, tables["fidelity_quantiles"]),
        Table(
            "fidelity_distances",
            "Distances from the source",
            "Means over simulations. ks is the largest gap between the two cumulative distributions, from 0 "
            "to 1; area is the area between them, in the characteristic's own unit. A yardstick is the same "
            "distance between two subsamples of the source.",
            _distance_table(cells),
        ),
        Table(
            "fidelity_features",
            "Rows, and the source features behind them",
            "Means over simulations. Fewer distinct features than rows means that some rows are copies. "
            "observed_log2fc is the median size of the truly changed rows' log2 fold change, as their counts "
            "show it. The last two columns count the features on each side of the comparison.",
            cells[CELL + ROW_COUNTS],
        ),
    ]
    return Section(title, blocks)


def _copy_warnings(cells: pd.DataFrame) -> list[str]:
    copied = cells[cells["distinct_true_features"] < cells["true_rows"]]
    means = copied.groupby(["source", "simulator"], sort=False)[
        ["true_rows", "distinct_true_features"]
    ].mean()
    return [
        f"On {row['source']}, the {row['true_rows']:,.0f} truly changed rows of an average "
        f"{row['simulator']} matrix are copies of only {row['distinct_true_features']:,.0f} of the source's "
        "features. Recall, F1 and AUPRC under this simulator rest on those few effects."
        for row in means.reset_index().to_dict("records")
    ]


def _distance_table(cells: pd.DataFrame) -> pd.DataFrame:
    measures = ["ks", "yardstick_ks", "area", "yardstick_area"]
    parts = [
        cells[CELL].assign(
            characteristic=name, **{measure: cells[f"{name}_{measure}"] for measure in measures}
        )
        for name in CHARACTERISTICS
    ]
    return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)


def _figures(cells: pd.DataFrame, quantiles: pd.DataFrame) -> list[Block]:
    # Planted changes are meant to differ from the source, so matrices without them are the fairer test.
    kind = "no_signal" if (cells["kind"] == "no_signal").any() else "signal"
    matrices = "matrices without true changes" if kind == "no_signal" else "matrices with true changes"
    cells = cells[(cells["kind"] == kind) & cells["expression_ks"].notna()]
    if cells.empty:
        return [Paragraph("No feature passed the detection filter, so there is nothing to compare.")]
    shown = quantiles.merge(_size_to_overlay(cells)[CELL])
    return [
        Figure(
            "fidelity_overlays",
            "Simulated and real features",
            f"Cumulative distributions over features, averaged over {matrices}. A faithful simulator lies "
            "on the broad grey curve; one to its right has larger values. Biological CV is the scatter "
            "within groups beyond counting noise. Correlations are among the most abundant features, where "
            "a flatter curve means stronger ones. Each source is shown at the largest size that the most "
            "simulators reach." + (SPSIMSEQ_NOTE if "spsimseq" in set(cells["simulator"]) else ""),
            partial(fidelity_overlays, shown),
        ),
        Figure(
            "fidelity_distances",
            "Distance from the source",
            f"The largest gap between simulated and real distributions (KS), averaged over {matrices}; "
            "nearer 0 is better, and each panel has its own scale. The grey bar is the gap between two "
            "subsamples of the source, so a simulator within it is as close as real data are to themselves. "
            "The subsamples overlap, which makes the bar strict, and there is none where the whole source "
            "is used.",
            partial(fidelity_distances, cells),
        ),
    ]


def _size_to_overlay(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells of one size per source."""
    reach = cells.groupby(["source", "samples_per_group"], sort=False).agg(
        simulators=("simulator", "size"), samples=("samples_compared", "max")
    )
    ranked = reach.sort_values(["simulators", "samples"], ascending=False).reset_index()
    return cells.merge(ranked.drop_duplicates("source")[["source", "samples_per_group"]])
