"""What else goes with the groups or with the main differences between samples."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from circdem.inputs.cells import as_number
from circdem.stats.least_squares import added_variance

SIGNIFICANCE = 0.01
MIN_DEPTH_RATIO = 1.5
MIN_EXPLAINED = 0.3


@dataclass(frozen=True)
class Association:
    """A sheet column, and the share of a component's variance that it explains beyond the design."""

    column: str
    component: str
    share: float


def as_numbers(column: pd.Series) -> pd.Series | None:
    """Return a column of measurements as floats. Numbers that mostly repeat, as a batch's do, are labels."""
    numbers = column.map(as_number, na_action="ignore").astype(float)
    is_measured = np.isfinite(numbers).sum() == column.count() and numbers.nunique() > max(len(column) / 3, 2)
    return numbers if is_measured else None


def encode(sheet: pd.DataFrame, names: Iterable[str]) -> np.ndarray:
    """Return a column of ones, a standardised column per measurement, and an indicator per label.

    A label that only one sample has gets none, since it would merely fit that sample.
    """
    parts = [np.ones((len(sheet), 1))]
    for name in names:
        numbers = None if name in ("condition", "subject", "batch") else as_numbers(sheet[name])
        shared = sheet[name].where(sheet[name].duplicated(keep=False))
        part = pd.get_dummies(shared) if numbers is None else (numbers - numbers.mean()) / numbers.std()
        parts.append(pd.DataFrame(part).fillna(0).to_numpy(float))
    return np.hstack(parts)


def depth_by_group(sheet: pd.DataFrame, reads: pd.Series) -> pd.Series | None:
    """Return the groups' median reads in rising order, if the logarithm of the reads differs between them.

    That takes an F-test with p < 0.01, and a largest median of 1.5 times the smallest.
    """
    medians = reads.groupby(sheet["condition"]).median().sort_values()
    if len(medians) < 2 or medians.iloc[-1] < MIN_DEPTH_RATIO * medians.iloc[0]:
        return None
    logs = np.log(reads.to_numpy(float))[:, None]
    _, (pvalue,) = added_variance(encode(sheet, []), encode(sheet, ["condition"]), logs)
    return medians if pvalue < SIGNIFICANCE else None


def unmodelled_columns(
    sheet: pd.DataFrame, in_design: Collection[str], components: pd.DataFrame, reads: pd.Series
) -> list[Association]:
    """Return the columns outside the design that explain 30% of a component beyond what the design does.

    The F-test must have p < 0.01 after Bonferroni's correction for all columns and components. Columns that
    only restate the depth are passed over, since every method normalises for it. Columns are added one at a
    time, the strongest first, so that all of them can be fitted together.
    """
    modelled = [name for name in sheet.columns if name in in_design or name == "condition"]
    candidates = [
        name
        for name in sheet.columns
        if name not in (*modelled, "library_size") and not _is_depth(sheet[name], reads)
    ]
    level = SIGNIFICANCE / max(len(candidates) * components.shape[1], 1)
    found: list[Association] = []
    while True:
        base, options = encode(sheet, modelled), []
        for name in (name for name in candidates if name not in modelled):
            shares, pvalues = added_variance(base, encode(sheet, [name]), components.to_numpy())
            for first in np.flatnonzero((shares >= MIN_EXPLAINED) & (pvalues < level))[:1]:
                options.append(Association(name, components.columns[first], float(shares[first])))
        if not options:
            return found
        found.append(max(options, key=lambda option: option.share))
        modelled.append(found[-1].column)


def _is_depth(column: pd.Series, reads: pd.Series) -> bool:
    numbers = as_numbers(column)
    return numbers is not None and reads.nunique() > 1 and numbers.corr(reads) > 0.95
