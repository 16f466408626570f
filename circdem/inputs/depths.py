"""Library sizes: each sample's number of sequenced reads, checked before any method uses it."""

import re
from decimal import Decimal

import pandas as pd

from circdem.core.dataset import Dataset
from circdem.errors import InputError
from circdem.inputs.cells import as_number, header_key, is_missing, listed, may_be_thousands, quoted

# The column of `Dataset.samples` with the mapped reads that the detector's files state.
DETECTOR_SIZES = "ciriquant_mapped_reads"
_WITH_UNIT = re.compile(r"(?P<number>.*?\d)\s*(?P<unit>k|m|mio|million)( reads)?", re.IGNORECASE)


def as_library_size(text: str) -> float | None:
    """Return the positive number that `text` spells, such as ``31M``; None if none, or if it could be two."""
    factor = 1
    if with_unit := _WITH_UNIT.fullmatch(text.strip()):
        text, factor = with_unit["number"], 1_000 if with_unit["unit"] in "kK" else 1_000_000
    value = as_number(text)
    # No library has 31,250 million reads, so there the mark is for decimals.
    if value is None or not 0 < value < float("inf") or (may_be_thousands(text) and factor < 1_000_000):
        return None
    return float(Decimal(str(value)) * factor)


def library_size_notes(texts: pd.Series, heading: str) -> list[str]:
    """Notes on how a sheet's column is taken, if its heading or its values need reading into."""
    notes = (
        [] if header_key(heading) == "librarysize" else [f"Took the library sizes from {quoted(heading)}."]
    )
    for text in texts:
        if _WITH_UNIT.fullmatch(text) and (size := as_library_size(text)):
            return [*notes, f"Read library sizes such as {quoted(text)} as {size:,.0f} reads."]
    return notes


def library_size_column(dataset: Dataset) -> str | None:
    """Return the column of the samples that `library_sizes` reads: the sheet's, or else the detector's."""
    return next((name for name in ("library_size", DETECTOR_SIZES) if name in dataset.samples), None)


def library_sizes(dataset: Dataset) -> pd.Series:
    """Return each sample's library size as a float, or raise `InputError` with the sample's name."""
    if (column := library_size_column(dataset)) is None:
        raise InputError(
            dataset.layer_problems.get("genes")
            or "Normalising by library size needs a column 'library_size', which the sample sheet lacks. "
            "Add it, or give gene counts with --genes."
        )
    heading = quoted(dataset.headings.get(column, column))
    texts = dataset.samples[column].astype(str).fillna("").str.strip()
    if gaps := list(texts.index[texts.map(is_missing).astype(bool)]):
        raise InputError(
            f"The sample sheet's column {heading} has no library size for {listed(gaps)}. "
            "Fill it in, or take those samples out of the sheet."
        )
    sizes = texts.map(as_library_size).astype(float)
    for sample, text in texts[sizes.isna()].items():
        raise InputError(
            f"The library size of {quoted(str(sample))} is {quoted(text)}, in the column {heading}. "
            "Give a positive number of reads, such as 31000000 or 31M."
        )
    # voom and edgeR add constants to a library's size, so its unit matters.
    totals = dataset.counts.sum()
    for sample, text in texts[(sizes < totals / 10) | (sizes.max() <= 100)].items():
        raise InputError(
            f"The library size of {quoted(str(sample))} is {text}, in the column {heading}, but it has "
            f"{totals[str(sample)]:,} back-spliced reads. "
            "Give numbers of reads, not millions or size factors, nor percentages."
        )
    return sizes.rename("library_size")
