"""Finding the table in a file: its separator, its first row, and rows that all have its width.

Nothing is sniffed from punctuation, because identifiers hold ``|`` and annotations hold ``,`` and ``;``.
The caller says what its header looks like, and the separator is the one that reveals that header.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from statistics import mode

import pandas as pd

from circdem.core.names import counted
from circdem.errors import InputError
from circdem.inputs import limits
from circdem.inputs.blocks import Column, Irregular
from circdem.inputs.cells import as_number, is_missing
from circdem.inputs.opening import Reading, Row, readings_of

# How much a row looks like the wanted header, given the row below it; 0 for not at all.
HeaderScore = Callable[[list[str], list[str]], int]

# What pandas and readr call a column that had no name, and what a first column of row names gets called.
_UNNAMED = re.compile(r"(Unnamed: \d+(\.\d+)?|\.\.\.\d+)?")
_ROW_NAMES = ("X", "index", "#")


@dataclass(frozen=True)
class Table:
    """A header and the rows below it.

    `lacks_first_name` says that the header was one cell short, as R writes it above row names, and that
    `header` has been given an empty first name.
    """

    reading: Reading
    header: list[str]
    header_line: int
    score: int = 0
    lacks_first_name: bool = False

    @property
    def name(self) -> str:
        return self.reading.name

    def place(self, line: int) -> str:
        return f"{self.name}, {self.reading.row_word} {line}"

    def with_first_row_as_data(self) -> "Table":
        """The table of a file without a header, whose first row has as many cells as it was written with."""
        written = next(cells for line, cells in self.reading.preview if line == self.header_line)
        return replace(self, header=[cell.strip() for cell in written], lacks_first_name=False)

    def rows_above(self) -> list[Row]:
        return [row for row in _filled(self.reading.preview) if row[0] < self.header_line]

    def first_values(self, column: int) -> list[str]:
        """The top of one column, from which its kind is judged."""
        return [
            cells[column].strip()
            for line, cells in self.reading.preview
            if line > self.header_line and column < len(cells) and not _is_filler(cells, len(self.header))
        ]

    def is_numeric(self, column: int) -> bool:
        values = [text for text in self.first_values(column) if not is_missing(text)]
        return bool(values) and all(as_number(text) is not None for text in values)

    def has_repeats(self, column: int) -> bool:
        values = self.first_values(column)
        return len(set(values)) < len(values)

    def is_unnamed(self, column: int) -> bool:
        name = self.header[column]
        return bool(_UNNAMED.fullmatch(name)) or (column == 0 and name in _ROW_NAMES)

    def is_padding(self, column: int) -> bool:
        """Whether a column is an empty margin, or the row numbers that pandas and R write."""
        return self.is_unnamed(column) and all(
            not text or text.isdigit() for text in self.first_values(column)
        )

    def rows(self, *, with_header: bool = False) -> Iterator[Row]:
        """Each row that holds anything, with a cell for every column."""
        width = len(self.header)
        first_line = self.header_line + (not with_header)
        separator = self.reading.separator
        previous: Row = (first_line, [])
        for row in self.reading.rows():
            line, cells = row
            if line > previous[0] + 1 and separator:
                self._check_line_breaks(previous, separator)
            previous = row
            if line < first_line or _is_filler(cells, width):
                continue
            if len(cells) != width:
                if separator:
                    self._check_line_breaks(row, separator)
                self._fit(line, cells)
            yield row
        if separator:
            self._check_line_breaks(previous, separator)

    def blocks(self, wanted: Sequence[int], *, with_header: bool = False) -> Iterator[list[Column]]:
        """The `wanted` columns of `rows`, many rows at a time, or else `Irregular`."""
        first_line = self.header_line + (not with_header)
        lines = [line for line, _ in _filled(self.reading.preview) if line >= first_line]
        if self.reading.blocks is None or not lines:
            raise Irregular
        return self.reading.blocks(lines[0], len(self.header), wanted)

    def _fit(self, line: int, cells: list[str]) -> None:
        width = len(self.header)
        sizes = f"{self.place(line)} has {counted(len(cells), 'cell')} where the table has {width} columns."
        if len(cells) < width and self.reading.separator:
            raise InputError(f"{sizes} The file may be truncated, or this line is not part of the table.")
        if "".join(cells[width:]).strip():
            raise InputError(f"{sizes} A column may lack its name, or a value may hold the separator.")
        cells[width:] = [""] * (width - len(cells))

    def _check_line_breaks(self, row: Row, separator: str) -> None:
        """A cell may hold a line break, but one that holds a whole row began with a stray quotation mark."""
        for cell in row[1]:
            if "\n" in cell and cell.count(separator) >= max(1, len(self.header) - 1):
                raise InputError(
                    f"{self.place(row[0])} has a quotation mark that is not closed on that line."
                )

    def notes(self) -> list[str]:
        if skipped := len(self.rows_above()):
            return [f"Skipped {counted(skipped, self.reading.row_word)} above the header of {self.name}."]
        return []

    def ending_notes(self) -> list[str]:
        """A cut inside the very last number leaves a valid table, and no sign but this one."""
        if self.reading.ends_mid_line:
            return [f"{self.name} ends without a line break; check that it was not cut short."]
        return []


def open_table(
    source: Path | pd.DataFrame, score: HeaderScore, *, max_rows: int, frame_name: str = ""
) -> Table:
    return find_table(readings_of(source, max_rows, frame_name), score, max_rows)


def find_table(readings: list[Reading], score: HeaderScore, max_rows: int) -> Table:
    """The table whose header scores highest; failing that, the first thing that looks like a table."""
    if readings[0].preview and readings[0].preview[0][0] == 0:  # a data frame, whose header is known
        header = [name.strip() for name in readings[0].preview[0][1]]
        table = Table(readings[0], header, 0, score(header, []))
    else:
        table = _best_table(readings, score)
    rows = table.reading.min_rows
    limits.refuse_past(limits.MAX_COLUMNS, len(table.header), "columns", table.name)
    limits.refuse_past(max_rows, rows, "rows", table.name)
    limits.refuse_past(limits.MAX_CELLS, rows * (len(table.header) - 1), "cells", table.name)
    return table


def _is_filler(cells: list[str], width: int) -> bool:
    """An empty row or a comment. A full row that starts with ``#`` is data: ``#1`` can be a name."""
    first = cells[0].strip() if cells else ""
    if not first:
        return not "".join(cells).strip()
    return first[0] == "#" and (len(cells) < width or (width > 1 and not "".join(cells[1:]).strip()))


def _trimmed(cells: list[str]) -> list[str]:
    stripped = list(map(str.strip, cells[: limits.MAX_COLUMNS + 1]))
    while stripped and not stripped[-1]:
        stripped.pop()
    return stripped


def _filled(rows: list[Row]) -> list[Row]:
    return [(line, trimmed) for line, cells in rows if (trimmed := _trimmed(cells))]


def _best_table(readings: list[Reading], score: HeaderScore) -> Table:
    candidates = [found for reading in readings if (found := _best_header(reading, score))]
    if not candidates:
        raise InputError(f"{readings[0].name} is empty.")
    # Split at spaces, a title can look like any header, so spaces separate only where nothing else does.
    if any(rank[0] and table.reading.separator != " " for rank, table in candidates):
        candidates = [(rank, table) for rank, table in candidates if table.reading.separator != " "]
    _, best = max(candidates, key=lambda candidate: candidate[0])
    rivals = [table.name for _, table in candidates if table.score == best.score]
    if best.score and len(set(rivals)) > 1:
        raise InputError(f"{rivals[0]} and {rivals[1]} both look like the table. Save the right one alone.")
    return best


def _best_header(reading: Reading, score: HeaderScore) -> tuple[tuple[int, bool, int], Table] | None:
    rows = _filled(reading.preview)
    if not rows:
        return None
    usual_width = mode(len(cells) for _, cells in reversed(rows))
    # Among rows that score alike, one as wide as the table beats a title; then the first wins.
    ranks = [
        (score(cells, below), usual_width > 1 and len(cells) >= max(2, usual_width - 1), -line)
        for (line, cells), (_, below) in pairwise([*rows, (0, [])])
    ]
    position = ranks.index(rank := max(ranks))
    line, header = rows[position]
    widths = [len(cells) for _, cells in rows[position + 1 :]]
    lacks_first_name = 2 * widths.count(len(header) + 1) > len(widths)
    return rank, Table(reading, [""] * lacks_first_name + header, line, rank[0], lacks_first_name)
