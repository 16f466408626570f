"""Junctions in circdem's one convention: both ends 1-based and included."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from circdem.core.errors import InputError
from circdem.inputs import limits
from circdem.inputs.blocks import Column
from circdem.inputs.cells import as_number, find_column, header_key, may_be_thousands, quoted
from circdem.inputs.tables import Table, open_table

CHROMOSOME = ("chr", "chrom", "chromosome", "seqnames")
_STRANDS = {"+": "+", "-": "-", ".": "", "*": "", "": "", "NA": ""}


# Chromosome, start, end and strand, which is empty where it is not known.
Junction = tuple[str, int, int, str]


class BadRow(Exception):
    """What is wrong with a row. The reader that catches it knows the place."""


def junction_name(found: Junction) -> str:
    chromosome, start, end, strand = found
    return f"{chromosome}:{start}-{end}:{strand}" if strand else f"{chromosome}:{start}-{end}"


def junction(chromosome: str, start: str, end: str, strand: str = "") -> Junction:
    return _chromosome(chromosome), _position(start), _position(end), _strand(strand)


def junctions(
    chromosome: Column, start: Column, end: Column, strand: Column, *, zero_based: bool
) -> list[Junction]:
    first, last = start.converted(_position) + zero_based, end.converted(_position)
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
    found = [find_column(header, names) for names in (CHROMOSOME, ["start"], ["end", "stop"], ["strand"])]
    return [] if None in found[:3] else [column for column in found if column is not None]


def dcc_coordinates_path(counts: Path) -> Path | None:
    """The ``CircCoordinates`` file that DCC wrote beside a ``CircRNACount`` file."""
    beside = counts.parent / counts.name.replace("CircRNACount", "CircCoordinates")
    return beside if beside != counts and beside.is_file() else None


class DccCoordinates:
    """The strand and gene of each row of a DCC count file.

    The two files pair by position, since one locus can be listed once for each strand.
    """

    def __init__(self, path: Path) -> None:
        self.table = open_table(
            path, lambda cells, _: len(coordinate_columns(cells)), max_rows=limits.MAX_FEATURES
        )
        if not {"gene", "strand"} <= set(map(header_key, self.table.header)) or not self.table.score:
            raise InputError(f"{path} lacks the columns Chr, Start, End, Gene and Strand that DCC writes.")
        self._rows = self._read(self.table)

    @staticmethod
    def _read(table: Table) -> Iterator[tuple[Junction, str]]:
        columns = coordinate_columns(table.header)
        gene = [header_key(name) for name in table.header].index("gene")
        for line, cells in table.rows():
            try:
                yield junction(*(cells[column] for column in columns)), cells[gene].strip()
            except BadRow as error:
                raise InputError(f"{table.place(line)}: {error}") from None

    def complete(self, counted: Junction) -> tuple[Junction, str]:
        """The next row's junction and gene. Rows that the count file has dropped are passed over."""
        for described, gene in self._rows:
            if described[:3] == counted[:3] and counted[3] in ("", described[3]):
                return described, gene
        raise BadRow(
            f"{junction_name(counted)} has no row in {self.table.name}. Both files must come from one run."
        )
