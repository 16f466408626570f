"""Rows of text cells from a delimited file, a workbook or a data frame."""

import csv
import gzip
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import ParseError

import pandas as pd

from circdem.errors import InputError
from circdem.inputs import limits
from circdem.inputs.blocks import Column, frame_blocks, line_feeds, text_blocks
from circdem.inputs.cells import as_text

Row = tuple[int, list[str]]
# From the first line to read, the table's width and the wanted columns, to blocks of those columns.
Blocks = Callable[[int, int, Sequence[int]], Iterator[list[Column]]]

SEPARATORS = ("\t", ";", ",", "|", " ")
PREVIEW_ROWS = 200
_PREVIEW_CHARACTERS = 2_000_000
_LINES_AROUND_A_TABLE = 1_000
_NOT_TEXT = (
    "is not UTF-8 text. Save it as UTF-8 (in Excel, 'CSV UTF-8'). "
    "The name of a gzip file must end in .gz, and that of a workbook in .xlsx."
)


@dataclass(frozen=True)
class Reading:
    """One way to see a source as numbered rows: with one separator, or one worksheet.

    `min_rows` is what a quick look tells of the table's length, before any of it is parsed.
    """

    name: str
    preview: list[Row]
    rows: Callable[[], Iterator[Row]]
    min_rows: int = 0
    separator: str | None = None
    ends_mid_line: bool = False
    row_word: str = "line"
    blocks: Blocks | None = None


def is_file(path: Path) -> bool:
    with suppress(OSError):  # a cell's text may be too long for a file's name
        return path.is_file()
    return False


def require_file(path: Path) -> None:
    if not path.is_file():
        cause = "is not an ordinary file" if path.exists() else "does not exist"
        raise InputError(f"{path} {cause}.")


def readings_of(source: Path | pd.DataFrame, max_rows: int, frame_name: str = "") -> list[Reading]:
    if isinstance(source, pd.DataFrame):
        return [frame_reading(source, frame_name)]
    require_file(source)
    readings = (_worksheets if source.suffix.lower() == ".xlsx" else _delimited)(source, max_rows)
    if not any(cell.strip() for reading in readings for _, cells in reading.preview for cell in cells):
        raise InputError(f"{source} is empty.")
    return readings


def read_bytes(path: Path, max_rows: int) -> bytes:
    """The unpacked content of a text file that is within the limits."""
    require_file(path)
    _measure(path, max_rows)
    with _opened(path, "rb") as handle:
        return handle.read()


def frame_reading(frame: pd.DataFrame, name: str) -> Reading:
    """A data frame as it would be saved: its header, then its rows, with any meaningful index in front."""
    if isinstance(frame.columns, pd.MultiIndex):
        raise InputError(f"{name} has several levels of column names. Keep one.")
    keeps_index = frame.index.name is not None or not isinstance(frame.index, pd.RangeIndex)
    header = [*(frame.index.names if keeps_index else ()), *frame.columns]
    whole = frame.reset_index(allow_duplicates=True) if keeps_index else frame

    def rows() -> Iterator[Row]:
        yield 0, [as_text(cell) for cell in header]
        for number, cells in enumerate(whole.itertuples(index=False, name=None), start=1):
            yield number, [as_text(cell) for cell in cells]

    def blocks(_first_line: int, _width: int, wanted: Sequence[int]) -> Iterator[list[Column]]:
        return frame_blocks(whole, wanted)

    return Reading(name, list(islice(rows(), PREVIEW_ROWS)), rows, len(frame), row_word="row", blocks=blocks)


@contextmanager
def _opened(path: Path, mode: str, **options: Any) -> Iterator[IO[Any]]:
    opener: Callable[..., IO[Any]] = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, mode, **options) as handle:
            yield handle
    except UnicodeDecodeError:
        raise InputError(f"{path} {_NOT_TEXT}") from None
    except EOFError:
        raise InputError(f"{path} is truncated: its compressed data stop short. Copy it again.") from None
    except (gzip.BadGzipFile, zlib.error):
        raise InputError(f"{path} is damaged, or is not the gzip file that its name says.") from None
    except csv.Error:
        raise InputError(f"{path} has a quotation mark that is never closed.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def _measure(path: Path, max_rows: int) -> tuple[int, bool]:
    """Count lines without parsing them, so that a file past a limit costs little time and no memory."""
    limits.refuse_past(limits.MAX_TEXT_BYTES, path.stat().st_size, "bytes", str(path))
    size = lines = 0
    ends_mid_line = False
    with _opened(path, "rb") as handle:
        while block := handle.read(limits.MAX_LINE_BYTES + 1):
            size += len(block)
            breaks = line_feeds(block) or block.count(b"\r")
            lines += breaks
            ends_mid_line = not block.endswith((b"\n", b"\r"))
            if not breaks:
                limits.refuse_past(limits.MAX_LINE_BYTES, len(block), "bytes in one line", str(path))
            limits.refuse_past(limits.MAX_TEXT_BYTES, size, "bytes once unpacked", str(path))
            limits.refuse_past(max_rows, lines - _LINES_AROUND_A_TABLE, "rows", str(path))
    return max(0, lines - _LINES_AROUND_A_TABLE), ends_mid_line


def _split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    first_line = 1
    for cells in reader:
        yield first_line, cells
        first_line = reader.line_num + 1


def _delimited(path: Path, max_rows: int) -> list[Reading]:
    min_rows, ends_mid_line = _measure(path, max_rows)
    # CIRI2 lists every read of a junction in one cell, which passes the csv module's default limit.
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))
    open_text = partial(_opened, path, "rt", encoding="utf-8-sig")

    def rows(separator: str) -> Iterator[Row]:
        with open_text() as handle:
            yield from _split(handle, separator)

    def blocks(separator: str, first_line: int, width: int, wanted: Sequence[int]) -> Iterator[list[Column]]:
        with open_text() as handle:
            for _ in range(first_line - 1):
                handle.readline()
            yield from text_blocks(handle, separator, width, wanted)

    with open_text() as handle:
        head = handle.readlines(_PREVIEW_CHARACTERS)[:PREVIEW_ROWS]
        if any("\0" in line for line in head):
            raise InputError(f"{path} {_NOT_TEXT}")
        return [
            Reading(
                name=str(path),
                preview=list(_split(head, mark)),
                rows=partial(rows, mark),
                blocks=partial(blocks, mark),
                min_rows=min_rows,
                separator=mark,
                ends_mid_line=ends_mid_line,
            )
            for mark in SEPARATORS
            if mark == "," or any(mark in line for line in head)
        ]


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    import openpyxl  # slow to import, and most runs read no workbook

    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        limits.refuse_past(limits.MAX_WORKBOOK_BYTES, unpacked, "bytes once unpacked", str(path))
        with warnings.catch_warnings(action="ignore"):  # they are about styles, which we do not read
            workbook = openpyxl.load_workbook(path, read_only=True, data_only=True, keep_links=False)
        with closing(workbook):
            yield workbook
    except (zipfile.BadZipFile, zlib.error, ParseError, KeyError, ValueError, IndexError, OSError):
        raise InputError(
            f"{path} cannot be read as an xlsx workbook. It may be truncated or locked."
        ) from None


def _worksheet_rows(worksheet: Any, name: str, max_rows: int) -> Iterator[Row]:
    worksheet.reset_dimensions()  # some programs state a wrong size, and openpyxl would cut the table to it
    cell_count = 0
    for number, cells in enumerate(worksheet.iter_rows(values_only=True), start=1):
        cell_count += len(cells)
        limits.refuse_past(limits.MAX_CELLS, cell_count, "cells", name)
        if any(texts := [as_text(cell) for cell in cells[: limits.MAX_COLUMNS + 1]]):
            limits.refuse_past(max_rows, number - _LINES_AROUND_A_TABLE, "rows", name)
            yield number, texts
        else:
            limits.refuse_past(limits.MAX_FEATURES, number, "rows", name)


def _worksheets(path: Path, max_rows: int) -> list[Reading]:
    def rows(title: str, name: str) -> Iterator[Row]:
        with _workbook(path) as workbook:
            yield from _worksheet_rows(workbook[title], name, max_rows)

    readings = []
    with _workbook(path) as workbook:
        for sheet in workbook.worksheets:
            name = f"{path}[{sheet.title}]" if len(workbook.worksheets) > 1 else str(path)
            preview = list(islice(_worksheet_rows(sheet, name, limits.MAX_FEATURES), PREVIEW_ROWS))
            readings.append(Reading(name, preview, partial(rows, sheet.title, name), row_word="row"))
    return readings
