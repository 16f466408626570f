"""The data behind the page's table of all results, which templates/explorer.js shows."""

import json
from typing import Any

import pandas as pd

from circdem.evaluation import MAIN_ALPHA
from circdem.plots.counts import sample_positions
from circdem.plots.style import MID_GREY, look
from circdem.plots.tables import in_group_order, indexed
from circdem.report.blocks import Explorer, Result
from circdem.report.embedding import packed, packed_csv

_FIRST_COLUMNS = ("feature_id", "gene", "name", "log2fc", "padj", "pvalue", "log2fc_low", "log2fc_high")


def in_reading_order(table: pd.DataFrame) -> list[str]:
    """Return the columns that hold a value, with the id, its gene and the test's result first."""
    columns = dict.fromkeys([*(name for name in _FIRST_COLUMNS if name in table), *table.columns])
    return [name for name in columns if name == "feature_id" or table[name].notna().any()]


def _described(result: Result) -> dict[str, Any]:
    rows = result.rows
    columns = [
        {"title": name, "position": rows.columns.get_loc(name), "numeric": rows[name].dtype.kind in "iuf"}
        for name in in_reading_order(rows)
    ]
    return {"file": f"{result.name}.csv", "hypothesis": result.hypothesis, "columns": columns}


def explorer_item(explorer: Explorer) -> dict[str, Any]:
    """Return what the template needs. The counts are 32-bit floats, a row per feature, in group order."""
    counts = indexed(explorer.normalised_counts, "feature_id").rename(columns=str)
    samples = in_group_order(explorer.samples, counts)
    points = samples.filter(["subject"]).assign(
        name=samples.index, group=samples["condition"].cat.codes, x=sample_positions(samples)
    )
    groups = samples["condition"].cat.categories
    return {
        "kind": "explorer",
        "alpha": MAIN_ALPHA,
        "tables": [packed_csv(result.rows) for result in explorer.results],
        "features": packed(json.dumps(list(map(str, counts.index))).encode()),
        "counts": packed(counts[samples.index].to_numpy(dtype="<f4").tobytes()),
        "study": {
            "results": [_described(result) for result in explorer.results],
            "samples": json.loads(points.to_json(orient="records")),
            "groups": [
                {"name": str(name), "colour": look(place)["color"]} for place, name in enumerate(groups)
            ],
            "lineColour": MID_GREY,
        },
    }
