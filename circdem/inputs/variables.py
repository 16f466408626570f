"""Turning the columns of a sample sheet into the factors and numbers of a design."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from circdem.core.dataset import Dataset
from circdem.errors import InputError, did_you_mean
from circdem.inputs.cells import as_number, header_key, is_missing, listed, may_be_thousands, quoted
from circdem.inputs.groups import merge_letter_case
from circdem.inputs.levels import order_levels
from circdem.inputs.sheets import SPELLINGS

BLOCKS = ("subject", "batch")
# Whole numbers up to this may be the codes of batches or sites.
LARGEST_CODE = 20


def find_variable(dataset: Dataset, name: str) -> str:
    """Return the column that the user means, whatever its letter case or the sheet's own heading for it."""
    columns, key = list(dataset.samples.columns), header_key(name)
    headings = {column: dataset.headings.get(column, column) for column in columns}
    matches = (
        [column for column in columns if name.strip() in (column, headings[column])]
        or [column for column in columns if key in (header_key(column), header_key(headings[column]))]
        or [column for column in columns if column != "condition" and key in SPELLINGS.get(column, ())]
    )
    if len(matches) != 1:
        hint = did_you_mean(name, columns) or f" It has {listed(columns)}."
        raise InputError(f"The design needs a column {quoted(name)}, which the sample sheet lacks.{hint}")
    return matches[0]


def texts_of(dataset: Dataset, name: str) -> pd.Series:
    """Return a column's text, with an empty one wherever the value is missing."""
    texts = dataset.samples[name].astype(str).fillna("").str.strip()
    return texts.mask(texts.map(is_missing).astype(bool), "")


def read_variable(
    dataset: Dataset, name: str, categorical: Collection[str], numeric: Collection[str], notes: list[str]
) -> pd.Series:
    """Return a column as a factor with its reference level first, or as floats. What was decided is noted."""
    texts = texts_of(dataset, name)
    if gaps := list(texts.index[texts == ""]):
        raise InputError(
            f"The sample sheet's column {quoted(name)} has no value for {listed(gaps)}. Fill it in, take "
            "those samples out of the sheet, or give a --design without it."
        )
    numbers = texts.map(as_number).astype(float)
    is_number = np.isfinite(numbers)
    if name in (*BLOCKS, *categorical) or (name not in numeric and 2 * is_number.sum() <= len(texts)):
        labels, respelt = merge_letter_case(texts)
        if respelt:
            notes.append(
                f"In {quoted(name)}, joined {listed(respelt)} to the label that differs only in letter case."
            )
        if name not in BLOCKS:
            notes.append(f"The column {quoted(name)} is treated as a factor with {labels.nunique()} levels.")
        return labels.astype(pd.CategoricalDtype(order_levels(sorted(labels.unique()))))
    for sample, text in texts[~is_number].items():
        raise InputError(
            f"The column {quoted(name)} holds numbers, but {quoted(text)} for {quoted(str(sample))}. "
            "Make every value a number, or name the column with --categorical."
        )
    if doubtful := _doubtful_marks(list(texts)):
        raise InputError(
            f"The column {quoted(name)} holds {quoted(doubtful[0])}, where the mark may be for "
            "decimals or thousands. Write it like 1.2000 or like 1200."
        )
    if name not in numeric and _may_be_codes(numbers):
        raise InputError(
            f"The column {quoted(name)} holds a few small whole numbers, which may be labels or amounts. "
            f"Say which with --categorical {quoted(name)} or --numeric {quoted(name)}."
        )
    notes.append(f"The column {quoted(name)} is treated as a number.")
    return numbers


def _may_be_codes(numbers: pd.Series) -> bool:
    """Return whether small whole numbers repeat like labels. With two values, both readings fit alike."""
    distinct = numbers.nunique()
    without_gaps = numbers.max() - numbers.min() + 1 == distinct
    repeats = 3 * distinct <= 2 * len(numbers) or (without_gaps and distinct < len(numbers))
    return bool(numbers.isin(range(LARGEST_CODE + 1)).all() and distinct > 2 and repeats)


def _doubtful_marks(texts: list[str]) -> list[str]:
    """Return the ambiguous values: any ``1,200``, and ``1.200`` beside decimal commas or numbers like 950."""
    others = [text for text in texts if not may_be_thousands(text)]
    among_hundreds = all(map(str.isdigit, others)) and any(len(text) == 3 for text in others)
    if among_hundreds or any("," in text for text in texts):
        return [text for text in texts if may_be_thousands(text)]
    return []
