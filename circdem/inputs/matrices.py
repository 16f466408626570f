"""Matrices: a row per circRNA, a column per sample, and any annotation beside them."""

from array import array
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path

import numpy as np

from circdem.core.errors import InputError
from circdem.inputs import limits
from circdem.inputs.blocks import Irregular
from circdem.inputs.cells import CountValues, NotACount, header_key, quoted
from circdem.inputs.coordinates import BadRow, DccCoordinates, dcc_coordinates_path, junction, junction_name
from circdem.inputs.counts import CountMatrix, count_matrix
from circdem.inputs.layouts import Layout, find_layout, unused_name
from circdem.inputs.sheets import Sheet
from circdem.inputs.tables import Table

_TOTALS = frozenset({"total", "totals", "sum", "grandtotal"})


@dataclass
class _Body:
    """What has been read of a matrix. `values` runs row by row, and grows without being copied."""

    annotations: dict[str, list[str]]
    features: list[str] = field(default_factory=list)
    values: "array[float]" = field(default_factory=lambda: array("d"))
    notes: list[str] = field(default_factory=list)


def read_wide(table: Table, sheet: Sheet, path: Path | None) -> CountMatrix:
    layout = find_layout(table, sheet)
    body = _by_blocks(table, layout) or _by_rows(table, layout, path)
    notes = [*table.notes(), *layout.notes, *body.notes, *table.ending_notes()]
    features, annotations = body.features, body.annotations
    values = np.frombuffer(body.values).reshape(len(features), len(layout.samples))
    for end, rest in ((-1, slice(None, -1)), (0, slice(1, None))):
        if features and header_key(features[end]) in _TOTALS:
            notes.append(f"Skipped the row {quoted(features[end])} of {table.name}.")
            features, values = features[rest], values[rest]
            annotations = {name: texts[rest] for name, texts in annotations.items()}
    return count_matrix(values, features, list(layout.samples.values()), annotations, notes, table.name)


def _by_blocks(table: Table, layout: Layout) -> _Body | None:
    """The body of a regular, valid matrix; None for any other."""
    if len(layout.identity) > 1:
        return None
    body = _Body({name: [] for name in layout.annotations.values()})
    texts = [body.features, *body.annotations.values()]
    value_of = CountValues().__getitem__
    with suppress(Irregular, NotACount):
        for columns in table.blocks([*layout.identity, *layout.annotations, *layout.samples]):
            for so_far, column in zip(texts, columns, strict=False):
                so_far.extend(column.mapped(str.strip))
            limits.check_shape(len(body.features), len(layout.samples), table.name)
            by_sample = np.array([column.converted(value_of) for column in columns[len(texts) :]])
            body.values.frombytes(by_sample.T.tobytes())
        if len(set(body.features) - {""}) == len(body.features):
            return body
    return None


def _by_rows(table: Table, layout: Layout, path: Path | None) -> _Body:
    body = _Body({name: [] for name in layout.annotations.values()})
    carried = [(column, body.annotations[name]) for column, name in layout.annotations.items()]
    identify = _identifier(table, layout, path, body.annotations, body.notes)
    pick = _picker(list(layout.samples))
    value_of = CountValues().__getitem__
    lines: dict[str, int] = {}
    room = min(limits.MAX_FEATURES, limits.MAX_CELLS // len(layout.samples))
    rows = table.rows()
    for line, cells in rows:
        try:
            feature = identify(cells)
            body.values.fromlist(list(map(value_of, pick(cells))))
        except BadRow as error:
            raise InputError(f"{table.place(line)}: {error}") from None
        except NotACount as error:
            if table.reading.ends_mid_line and error.text == cells[-1] == "" and next(rows, None) is None:
                raise InputError(
                    f"{table.place(line)} lacks its last count. Is the file truncated?"
                ) from None
            sample = next(name for column, name in layout.samples.items() if cells[column] == error.text)
            raise InputError(f"{table.place(line)}, sample {quoted(sample)}: {error}") from None
        if lines.setdefault(feature, line) != line:
            raise InputError(
                f"{table.place(line)} repeats the feature {quoted(feature)} of {table.reading.row_word} "
                f"{lines[feature]}. Each circRNA needs one row and an identifier of its own."
            )
        if len(lines) > room:
            limits.check_shape(len(lines), len(layout.samples), table.name)
        for column, texts in carried:
            texts.append(cells[column].strip())
    body.features = list(lines)
    return body


def _picker(columns: list[int]) -> Callable[[list[str]], Sequence[str]]:
    if columns[-1] - columns[0] == len(columns) - 1:
        return itemgetter(slice(columns[0], columns[-1] + 1))
    return itemgetter(*columns)


def _identifier(
    table: Table, layout: Layout, path: Path | None, annotations: dict[str, list[str]], notes: list[str]
) -> Callable[[list[str]], str]:
    """A function from a row to its feature's name. For DCC it also fills in `annotations`."""

    def by_name(cells: list[str]) -> str:
        if name := cells[layout.identity[0]].strip():
            return name
        raise BadRow("the row has counts but no identifier.")

    if len(layout.identity) == 1:
        return by_name
    pick = itemgetter(*layout.identity)
    notes.append(f"Named the features chr:start-end:strand, with the positions as {table.name} gives them.")
    beside = dcc_coordinates_path(path) if path else None
    if beside is None:
        return lambda cells: junction_name(junction(*pick(cells)))
    notes.append(f"Took strands and genes from {beside}.")
    coordinates = DccCoordinates(beside)
    genes = annotations.setdefault(unused_name("gene", list(annotations)), [])

    def by_both_files(cells: list[str]) -> str:
        stranded, gene = coordinates.complete(junction(*pick(cells)))
        genes.append(gene)
        return junction_name(stranded)

    return by_both_files
