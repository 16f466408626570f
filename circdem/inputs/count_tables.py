"""One table of all samples' counts: finding it in its file, and telling a matrix from a long table."""

from pathlib import Path

import pandas as pd

from circdem.errors import InputError
from circdem.inputs import limits
from circdem.inputs.cells import Content, as_number
from circdem.inputs.columns import Columns
from circdem.inputs.counts import RawMatrix
from circdem.inputs.detectors import named_detector, recognise
from circdem.inputs.layouts import header_score
from circdem.inputs.long_tables import is_long_header, long_fields, read_long
from circdem.inputs.matrices import read_wide
from circdem.inputs.names import count_matches
from circdem.inputs.opening import readings_of
from circdem.inputs.sheets import Sheet
from circdem.inputs.tables import HeaderScore, Table, find_table

_FRAME_NAMES = {"circular": "The count table", "linear": "The linear table", "genes": "The gene table"}


class CountTable:
    """A file or data frame that has been measured, and whose first rows have been seen."""

    def __init__(self, source: Path | pd.DataFrame, content: Content = "circular") -> None:
        self.path = source if isinstance(source, Path) else None
        self.content = content
        self._readings = readings_of(source, limits.MAX_LONG_ROWS, _FRAME_NAMES[content])

    def possible_samples(self) -> list[str]:
        """Every text near the top that could be a sample's name."""
        cells = {cell.strip() for reading in self._readings for _, row in reading.preview for cell in row}
        texts = {cell for cell in cells if as_number(cell) is None}
        return sorted(texts.union(self._find(lambda _cells, _below: 0).header) - {""})

    def read(self, sheet: Sheet, file_format: str | None = None, columns: Columns | None = None) -> RawMatrix:
        samples = list(sheet.rows.index)
        if is_described := columns is not None and "count" in columns.named:
            table = self._find(lambda cells, _: bool(columns and columns.recognises(cells)))
        else:
            table = self._with_samples(samples)
        matches = 0 if is_described else count_matches(samples, table.header)
        if matches < min(2, len(samples)):
            if fields := long_fields(table, sheet, self.content, columns):
                return read_long(table, fields, sheet, self.content)
            if not matches:
                _refuse_one_samples_file(table, sheet, file_format)
        limits.refuse_past(limits.MAX_FEATURES, table.reading.min_rows, "features", table.name)
        return read_wide(table, sheet, self.path, self.content, columns)

    def _with_samples(self, samples: list[str]) -> Table:
        """The table whose header names the samples, or says that it is long, or stands above most numbers."""
        names_found = header_score(samples)
        table = self._find(
            lambda cells, below: (
                names_found(cells, below) or limits.MAX_SAMPLES * is_long_header(cells, self.content)
            )
        )
        if max(table.score, count_matches(samples, table.header)) >= min(2, len(samples)):
            return table
        return self._find(_names_above_numbers)

    def _find(self, score: HeaderScore) -> Table:
        return find_table(self._readings, score, limits.MAX_LONG_ROWS)


def _names_above_numbers(cells: list[str], below: list[str]) -> int:
    pairs = zip(cells, below, strict=False)
    found = sum(
        bool(name) and as_number(name) is None and as_number(text) is not None for name, text in pairs
    )
    return found if found > 1 else 0


def _refuse_one_samples_file(table: Table, sheet: Sheet, file_format: str | None) -> None:
    asked = named_detector(file_format)
    detector = recognise(table.header) or (asked if asked and not asked.matrix_file else None)
    if detector and not detector.is_matrix_too:
        matrix = detector.matrix_file and f" For a run of several samples, give its {detector.matrix_file}."
        raise InputError(
            f"{detector.name} writes a file per sample, but {table.name} was given as a matrix. "
            f"Name each sample's file in a column 'file' of {sheet.name}, and leave out --counts.{matrix}"
        )
