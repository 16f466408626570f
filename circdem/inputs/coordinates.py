"""Junctions in circdem's one convention: both ends 1-based and included."""

from collections.abc import Sequence

import numpy as np

from circdem.inputs.blocks import Column
from circdem.inputs.cells import as_number, find_column, may_be_thousands, quoted

CHROMOSOME = ("chr", "chrom", "chromosome", "seqnames")
START = ("start", "circrnastart", "circstart", "chromstart", "startposition", "startpos")
END = ("end", "stop", "circrnaend", "circend", "chromend", "endposition", "endpos")
_STRANDS = {"+": "+", "-": "-", ".": "", "*": "", "": "", "NA": ""}
_NO_POSITION = -1


# Chromosome, start, end and strand, which is empty where it is not known.
Junction = tuple[str, int, int, str]


class BadRow(Exception):
    """What is wrong with a row. The reader that catches it knows the place."""


def junction_name(found: Junction) -> str:
    chromosome, start, end, strand = found
    if start == _NO_POSITION:
        return chromosome
    return f"{chromosome}:{start}-{end}:{strand}" if strand else f"{chromosome}:{start}-{end}"


def junction(chromosome: str, start: str, end: str, strand: str = "") -> Junction:
    return _chromosome(chromosome), _position(start), _position(end), _strand(strand)


def named_junction(identifier: str) -> Junction:
    """A junction of which only the name is known."""
    if not identifier.strip():
        raise BadRow("the row has counts but no identifier.")
    return identifier.strip(), _NO_POSITION, _NO_POSITION, ""


def junctions(
    chromosome: Column, start: Column, end: Column, strand: Column, *, zero_based: bool, either_order: bool
) -> list[Junction]:
    first, last = start.converted(_position), end.converted(_position)
    if either_order:
        first, last = np.minimum(first, last), np.maximum(first, last)
    first = first + zero_based
    for row in np.flatnonzero(first > last):
        raise BadRow(f"the start, {first[row] - zero_based}, lies after the end, {last[row]}.")
    return list(
        zip(
            chromosome.mapped(_chromosome), first.tolist(), last.tolist(), strand.mapped(_strand), strict=True
        )
    )


def _chromosome(text: str) -> str:
    if not text.strip():
        raise BadRow("the chromosome is missing.")
    return text.strip()


def _strand(text: str) -> str:
    if text.strip() not in _STRANDS:
        raise BadRow(f"{quoted(text)} is not a strand.")
    return _STRANDS[text.strip()]


def _position(text: str) -> int:
    if text.isdecimal() and len(text) < 16:
        return int(text)
    value = as_number(text)  # R writes 100000 as 1e+05
    if value is None or not 0 <= value < 1e15 or not value.is_integer() or may_be_thousands(text):
        raise BadRow(f"{quoted(text)} is not a position: that is a whole number without separators.")
    return int(value)


def coordinate_columns(header: Sequence[str]) -> list[int]:
    """The positions of the chromosome, start, end and (if there is one) strand; empty if there are none."""
    found = [find_column(header, names) for names in (CHROMOSOME, START, END, ["strand"])]
    return [] if None in found[:3] else [column for column in found if column is not None]
