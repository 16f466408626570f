"""Reading the tables that plots are given."""

from collections.abc import Iterable

import pandas as pd

from circdem.errors import InputError
from circdem.plots.text import shortened


def require(table: pd.DataFrame, columns: Iterable[str]) -> None:
    if missing := [column for column in columns if column not in table]:
        raise InputError(f"This plot needs a table with the column {missing[0]!r}.")


def indexed(table: pd.DataFrame, key: str, columns: Iterable[str] = ()) -> pd.DataFrame:
    """Return the table indexed by `key`, which is a column or already the index. It needs `columns`."""
    require(table, columns)
    return table.set_index(key) if key in table else table


def feature_names(table: pd.DataFrame) -> pd.Series:
    """Return the ``gene`` of each row, or else its ``name``, or else its id, which is the index."""
    names = pd.Series(table.index, table.index).astype(str)
    for column in ("name", "gene"):
        if column in table:
            names = names.mask(table[column].notna() & (table[column] != ""), table[column].astype(str))
    return names


def feature_labels(table: pd.DataFrame) -> list[str]:
    """Return each row's id after its gene or name, short enough for a figure."""
    return [
        shortened(feature, 30) if name == str(feature) else f"{shortened(name, 12)} {shortened(feature, 28)}"
        for feature, name in feature_names(table).items()
    ]


def in_group_order(samples: pd.DataFrame, counts: pd.DataFrame) -> pd.DataFrame:
    """Return the samples that `counts` has, indexed by id and sorted by their categorical ``condition``."""
    samples = indexed(samples, "sample_id", ["condition"]).rename(index=str)
    samples = samples[samples.index.isin(counts.columns.map(str))]
    if samples.empty:
        raise InputError("No sample_id of the sample table is a column of the counts.")
    condition = samples["condition"]
    if not isinstance(condition.dtype, pd.CategoricalDtype):
        condition = condition.astype(pd.CategoricalDtype(condition.dropna().unique()))
    samples = samples.assign(condition=condition.cat.remove_unused_categories())
    return samples.dropna(subset="condition").sort_values("condition", kind="stable")
