"""The fast way through a regular table: many rows at a time, by column.

It accepts less than the row-by-row way and explains nothing. At the first oddity it raises `Irregular`, and
the caller reads the rows one by one, which either copes or names the place and the cause.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import IO, NamedTuple, TypeVar

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from circdem.inputs.cells import as_text

BLOCK_CHARACTERS = 4_000_000
_BLOCK_CELLS = 2_000_000

_Value = TypeVar("_Value")


class Irregular(Exception):
    """The table has to be read row by row."""


class Column(NamedTuple):
    """Each distinct text once, and for each row the position of its text."""

    texts: list[str]
    positions: npt.NDArray[np.integer]

    def mapped(self, value_of: Callable[[str], _Value]) -> list[_Value]:
        return np.fromiter(map(value_of, self.texts), dtype=object)[self.positions].tolist()

    def converted(self, value_of: Callable[[str], float]) -> npt.NDArray[np.float64]:
        return np.array(list(map(value_of, self.texts))).take(self.positions)


def line_feeds(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))  # faster than bytes.count


def text_blocks(handle: IO[str], separator: str, width: int, wanted: Sequence[int]) -> Iterator[list[Column]]:
    """The `wanted` columns of what is left in `handle`, where each line must be one row of `width` cells."""
    names = [str(column) for column in range(width)]
    conversion = pyarrow.csv.ConvertOptions(
        include_columns=[names[column] for column in wanted],
        column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string())),
    )
    while text := handle.read(BLOCK_CHARACTERS) + handle.readline():
        # Arrow, unlike the csv module, neither joins spaces nor skips them before a quotation mark.
        if separator == " " or ('"' in text and (f"{separator} " in text or "\n " in f"\n{text}")):
            raise Irregular
        if not (data := text.strip("\n").encode()):
            continue
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
                pyarrow.csv.ParseOptions(delimiter=separator),
                conversion,
            )
        except pa.ArrowInvalid:
            raise Irregular from None
        if table.num_rows != line_feeds(data) + 1:
            raise Irregular
        columns = [
            column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns
        ]
        yield [
            Column(column.dictionary.to_numpy(zero_copy_only=False).tolist(), column.indices.to_numpy())
            for column in columns
        ]


def frame_blocks(frame: pd.DataFrame, wanted: Sequence[int]) -> Iterator[list[Column]]:
    step = _BLOCK_CELLS // len(wanted)
    for start in range(0, len(frame), step):
        yield [_factorized(frame.iloc[start : start + step, column]) for column in wanted]


def _factorized(values: pd.Series) -> Column:
    hashable = values.map(as_text) if values.dtype == object else values
    positions, distinct = pd.factorize(hashable, use_na_sentinel=False)
    return Column([as_text(value) for value in distinct.tolist()], positions)
