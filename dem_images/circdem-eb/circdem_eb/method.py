"""The method on the tables of the contract."""

from typing import Any

import numpy as np
import pandas as pd

from circdem_eb.analysis import analyse


def run_method(
    counts: pd.DataFrame, samples: pd.DataFrame, parameters: dict[str, Any], weights: pd.DataFrame | None
) -> pd.DataFrame:
    in_b = (samples["condition"] == "B").to_numpy()
    library_sizes = samples["library_size"].to_numpy(float) if "library_size" in samples else None
    if min(in_b.sum(), (~in_b).sum()) < 2:
        raise ValueError("circdem-eb needs at least 2 samples in each group.")
    values = counts.to_numpy(float)
    if library_sizes is None and not values.any(axis=0).all():
        raise ValueError("A sample has no counts, so it cannot be normalised without library sizes.")

    table = pd.DataFrame({"pvalue": 1.0, "padj": 1.0, "log2fc": 0.0}, index=counts.index)
    if (seen := np.any(values, axis=1)).any():
        for column, results in analyse(values[seen], in_b, library_sizes).items():
            table.loc[seen, column] = results
    return table
