"""Reading a list of junctions with their counts, whichever columns a detector keeps them in."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress, islice
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from circdem.errors import InputError
from circdem.inputs.blocks import Column, Irregular
from circdem.inputs.cells import Content, CountValues, NotACount
from circdem.inputs.coordinates import BadRow, Junction, junctions, named_junction
from circdem.inputs.opening import Row
from circdem.inputs.tables import Table

# A linear count that is no count. It must not stop the reading of the back-spliced ones.
UNREADABLE = -1.0
_ROWS_AT_A_TIME = 2_000


class Field(NamedTuple):
    """A column, and how to take the wanted text from one of its cells."""

    column: int
    text_of: Callable[[str], str] = str.strip


@dataclass(frozen=True)
class Fields:
    """Where a format keeps each fact.

    Attributes
    ----------
    place
        The identifier alone, or else the chromosome, start, end and (if there is one) strand.
    texts
        Text to keep, such as ``gene``, ``type`` or ``sample``.
    is_circular
        Rows for which it gives no text are skipped.
    either_order
        Whether the end may stand before the start.
    """

    place: tuple[Field, ...]
    count: Field
    linear: Field | None = None
    texts: Mapping[str, Field] = field(default_factory=dict)
    is_circular: Field | None = None
    zero_based: bool = False
    either_order: bool = False
    has_header: bool = True


class Calls(NamedTuple):
    """Consecutive circular rows of a file, and the number of other rows among them."""

    junctions: list[Junction]
    counts: npt.NDArray[np.float64]
    linear: npt.NDArray[np.float64] | None
    texts: dict[str, list[str]]
    skipped_rows: int


def read_calls(table: Table, fields: Fields, content: Content = "circular") -> Iterator[Calls]:
    used = (*fields.place, fields.count, fields.linear, fields.is_circular, *fields.texts.values())
    wanted = sorted({each.column for each in used if each})
    with_header = not fields.has_header
    values, linear_values = CountValues(content), CountValues("linear")

    def linear_value(text: str) -> float:
        with suppress(NotACount):
            return linear_values[text]
        return UNREADABLE

    def from_columns(columns: list[Column]) -> Calls:
        return _calls(dict(zip(wanted, columns, strict=True)), fields, values.__getitem__, linear_value)

    def from_rows(rows: list[Row]) -> Calls:
        positions = np.arange(len(rows))
        try:
            return from_columns([Column([cells[at] for _, cells in rows], positions) for at in wanted])
        except (BadRow, NotACount) as error:
            if len(rows) > 1:  # one of these raises, with its own line
                for row in rows:
                    from_rows([row])
            raise InputError(f"{table.place(rows[0][0])}: {error}") from None

    done = 0
    with suppress(Irregular, BadRow, NotACount):
        for columns in table.blocks(wanted, with_header=with_header):
            yield from_columns(columns)
            done += len(columns[0].positions)
        return
    rest = islice(table.rows(with_header=with_header), done, None)
    while rows := list(islice(rest, _ROWS_AT_A_TIME)):
        yield from_rows(rows)


def _calls(
    columns: dict[int, Column],
    fields: Fields,
    value_of: Callable[[str], float],
    linear_value_of: Callable[[str], float],
) -> Calls:
    size = len(columns[fields.count.column].positions)

    def take(wanted: Field) -> Column:
        texts, positions = columns[wanted.column]
        return Column(list(map(wanted.text_of, texts)), positions)

    counts = take(fields.count).converted(value_of)
    if len(fields.place) == 1:
        found = take(fields.place[0]).mapped(named_junction)
    else:
        place = [*map(take, fields.place), Column([""], np.zeros(size, dtype=int))][:4]
        found = junctions(*place, zero_based=fields.zero_based, either_order=fields.either_order)
    linear = take(fields.linear).converted(linear_value_of) if fields.linear else None
    texts = {name: take(wanted).mapped(str.strip) for name, wanted in fields.texts.items()}
    if fields.is_circular:
        keep = take(fields.is_circular).mapped(bool)
        found, counts = list(compress(found, keep)), counts[keep]
        linear = None if linear is None else linear[keep]
        texts = {name: list(compress(column, keep)) for name, column in texts.items()}
    return Calls(found, counts, linear, texts, size - len(found))
