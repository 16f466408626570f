"""Reading a list of junctions with their counts, whichever columns a detector keeps them in."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress, islice
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from circdem.core.errors import InputError
from circdem.inputs.blocks import Column, Irregular
from circdem.inputs.cells import CountValues, NotACount
from circdem.inputs.coordinates import BadRow, Junction, junctions
from circdem.inputs.opening import Row
from circdem.inputs.tables import Table

_ROWS_AT_A_TIME = 2_000


class Field(NamedTuple):
    """A column, and how to take the wanted text from one of its cells."""

    column: int
    text_of: Callable[[str], str] = str.strip


@dataclass(frozen=True)
class Fields:
    """Where a format keeps each fact. Rows for which `is_circular` gives no text are skipped."""

    chromosome: Field
    start: Field
    end: Field
    count: Field
    zero_based: bool
    strand: Field | None = None
    gene: Field | None = None
    kind: Field | None = None
    sample: Field | None = None
    is_circular: Field | None = None


class Calls(NamedTuple):
    """Consecutive circular rows of a file, and how many linear ones lay among them."""

    junctions: list[Junction]
    counts: npt.NDArray[np.float64]
    genes: list[str]
    kinds: list[str]
    samples: list[str]
    linear_rows: int


def read_calls(table: Table, fields: Fields, *, with_header: bool = False) -> Iterator[Calls]:
    wanted = sorted({field.column for field in vars(fields).values() if isinstance(field, Field)})
    values = CountValues()

    def from_columns(columns: list[Column]) -> Calls:
        return _calls(dict(zip(wanted, columns, strict=True)), fields, values)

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


def _calls(columns: dict[int, Column], fields: Fields, values: CountValues) -> Calls:
    size = len(columns[fields.count.column].positions)

    def take(field: Field | None) -> Column:
        if field is None:
            return Column([""], np.zeros(size, dtype=int))
        texts, positions = columns[field.column]
        return Column(list(map(field.text_of, texts)), positions)

    counts = take(fields.count).converted(values.__getitem__)
    place = map(take, (fields.chromosome, fields.start, fields.end, fields.strand))
    found = junctions(*place, zero_based=fields.zero_based)
    texts = [take(field).mapped(str.strip) for field in (fields.gene, fields.kind, fields.sample)]
    if fields.is_circular:
        keep = take(fields.is_circular).mapped(bool)
        found, counts = list(compress(found, keep)), counts[keep]
        texts = [list(compress(column, keep)) for column in texts]
    genes, kinds, samples = texts
    return Calls(found, counts, genes, kinds, samples, size - len(found))
