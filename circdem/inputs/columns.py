"""``--columns``: the user's description of a file from a detector that circdem does not know."""

from collections.abc import Callable
from dataclasses import dataclass

from circdem.core.names import counted
from circdem.errors import InputError, did_you_mean
from circdem.inputs.calls import Field, Fields
from circdem.inputs.cells import as_number, find_column, header_key, is_missing, listed, quoted
from circdem.inputs.detectors import Detector, host_gene
from circdem.inputs.tables import Table

EXAMPLE = "--columns chrom=1,start=2,end=3,strand=4,count=7,base=0"
_COORDINATES = ("chrom", "start", "end", "strand")
_KEYS = (*_COORDINATES, "id", "count", "linear", "gene", "sample", "base")


def _once(text: str) -> str:
    """MapSplice gives the chromosome and the strand of both ends, as ``chr1~chr1`` and ``++``."""
    first, _, second = text.strip().partition("~")
    return first if first == second else {"++": "+", "--": "-"}.get(first, text)


_TEXT_OF: dict[str, Callable[[str], str]] = {"chrom": _once, "strand": _once, "gene": host_gene}


@dataclass(frozen=True)
class Columns:
    """`named` gives each fact's column, as a position from 1 or as a heading."""

    named: dict[str, str]
    zero_based: bool

    @property
    def has_headings(self) -> bool:
        return not all(text.isdecimal() for text in self.named.values())

    def recognises(self, cells: list[str]) -> bool:
        """Whether `cells` are the header or, if all columns are given by position, a row of junctions."""
        if self.has_headings:
            headings = [text for text in self.named.values() if not text.isdecimal()]
            return any(_position(text, cells) is not None for text in headings)
        column = _position(self.named.get("start") or self.named.get("count", ""), cells)
        if column is None or cells[0].startswith("#") or not cells[column]:
            return False
        return as_number(cells[column]) is not None or is_missing(cells[column])

    def place(self, table: Table) -> tuple[Field, ...]:
        keys = ["id"] if "id" in self.named else _COORDINATES
        return tuple(self._field(key, table) for key in keys if key in self.named)

    def fields(self, table: Table) -> Fields:
        if "count" not in self.named:
            raise InputError(f"--columns must name the column of reads in {table.name}, as in {EXAMPLE}.")
        return Fields(
            self.place(table),
            count=self._field("count", table),
            linear=self._field("linear", table) if "linear" in self.named else None,
            texts={key: self._field(key, table) for key in ("gene", "sample") if key in self.named},
            zero_based=self.zero_based,
            either_order=True,
            has_header=self.has_headings or not self.recognises(table.header),
        )

    def as_detector(self) -> Detector:
        return Detector("--columns", self.recognises, self.fields, repeats_isoforms=True)

    def _field(self, key: str, table: Table) -> Field:
        text = self.named[key]
        if (column := _position(text, table.header)) is None:
            raise InputError(
                f"--columns has {key}={text}, but {table.name} has no such column. It has "
                f"{counted(len(table.header), 'column')}, starting with {listed(table.header, 8)}."
            )
        return Field(column, _TEXT_OF.get(key, str.strip))


def parse_columns(text: str) -> Columns:
    named: dict[str, str] = {}
    for part in filter(str.strip, text.split(",")):
        key, _, value = map(str.strip, part.partition("="))
        key = "chrom" if key.casefold() == "chr" else key.casefold()
        if key not in _KEYS or not value or key in named:
            hint = "" if key in _KEYS else did_you_mean(key, _KEYS)
            raise InputError(
                f"--columns cannot use {quoted(part)}.{hint} It takes each of {', '.join(_KEYS)} at most "
                f"once, as in {EXAMPLE}."
            )
        named[key] = value
    if (base := named.pop("base", "1")) not in ("0", "1"):
        raise InputError("In --columns, base is 0 or 1: the number of a chromosome's first base in the file.")
    coordinates = [key for key in _COORDINATES if key in named]
    if coordinates if "id" in named else coordinates[:3] != ["chrom", "start", "end"]:
        raise InputError(f"--columns needs either id, or chrom, start and end, as in {EXAMPLE}.")
    if len(set(named.values())) < len(named):
        raise InputError(f"--columns gives one column two meanings in {quoted(text)}.")
    return Columns(named, zero_based=base == "0" and "id" not in named)


def _position(text: str, cells: list[str]) -> int | None:
    if text.isdecimal():
        return int(text) - 1 if len(text) < 6 and 1 <= int(text) <= len(cells) else None
    return cells.index(text) if text in cells else find_column(cells, [header_key(text) or text])
