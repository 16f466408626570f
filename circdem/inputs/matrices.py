"""Matrices: a row per feature, a column per sample, and any annotation beside them."""

from array import array
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path

import numpy as np

from circdem.errors import InputError
from circdem.inputs import limits
from circdem.inputs.blocks import Irregular
from circdem.inputs.cells import Content, CountValues, NotACount, quoted, unused_name
from circdem.inputs.columns import Columns
from circdem.inputs.coordinates import BadRow, Junction, junction, junction_name, named_junction
from circdem.inputs.counts import RawMatrix, repeats_note, skipped_rows_note
from circdem.inputs.dcc import dcc_coordinates_path, with_dcc_strands
from circdem.inputs.layouts import Layout, find_layout
from circdem.inputs.sheets import Sheet
from circdem.inputs.summary_rows import summary_names
from circdem.inputs.tables import Table

# So few rows stay in the processor's cache, and need no second copy of the block.
_ROWS_TO_TRANSPOSE = 256


@dataclass
class _Body:
    """What has been read of a matrix. `values` runs row by row, and grows without being copied."""

    annotations: dict[str, list[str]]
    features: list[str] = field(default_factory=list)
    values: "array[float]" = field(default_factory=lambda: array("d"))
    lines: "array[int]" = field(default_factory=lambda: array("q"))
    notes: list[str] = field(default_factory=list)


def read_wide(
    table: Table, sheet: Sheet, path: Path | None, content: Content, columns: Columns | None
) -> RawMatrix:
    layout = find_layout(
        table, sheet, content, [each.column for each in columns.place(table)] if columns else None
    )
    zero_based = bool(columns and columns.zero_based)
    body = _by_blocks(table, layout, content) or _by_rows(table, layout, content, path, zero_based)
    notes = [*table.notes(), *layout.notes, *body.notes, *table.ending_notes()]
    values = np.frombuffer(body.values).reshape(len(body.features), len(layout.samples))
    matrix = RawMatrix(
        table.name, values, body.features, list(layout.samples.values()), body.annotations, notes
    )
    if body.lines and content != "genes":  # gene symbols do repeat
        _keep_repeats_once(matrix, table, body.lines, content, lacks_strand=len(layout.identity) == 3)
    return matrix


def _by_blocks(table: Table, layout: Layout, content: Content) -> _Body | None:
    """The body of a regular, valid matrix; None for any other."""
    if len(layout.identity) > 1:
        return None
    body = _Body({name: [] for name in layout.annotations.values()})
    texts = [body.features, *body.annotations.values()]
    value_of = CountValues(content).__getitem__
    with suppress(Irregular, NotACount):
        for columns in table.blocks([*layout.identity, *layout.annotations, *layout.samples]):
            for so_far, column in zip(texts, columns, strict=False):
                so_far.extend(column.mapped(str.strip))
            limits.check_shape(len(body.features), len(layout.samples), table.name)
            by_sample = np.empty((len(layout.samples), len(columns[0].positions)))
            for row, column in zip(by_sample, columns[len(texts) :], strict=True):
                row[:] = column.converted(value_of)
            for start in range(0, by_sample.shape[1], _ROWS_TO_TRANSPOSE):
                by_row = by_sample[:, start : start + _ROWS_TO_TRANSPOSE].T.copy()
                body.values.frombytes(by_row.data.cast("B"))
        distinct = set(body.features)
        if len(distinct) == len(body.features) and "" not in distinct:
            return body
    return None


def _by_rows(table: Table, layout: Layout, content: Content, path: Path | None, zero_based: bool) -> _Body:
    body = _Body({name: [] for name in layout.annotations.values()})
    carried = [(column, body.annotations[name]) for column, name in layout.annotations.items()]
    by_position = len(layout.identity) > 1
    identify: Callable[..., Junction] = junction if by_position else named_junction
    identity, pick = _picker(layout.identity), _picker(list(layout.samples))
    value_of = CountValues(content).__getitem__
    found: list[Junction] = []
    room = min(limits.MAX_FEATURES, limits.MAX_CELLS // len(layout.samples))
    rows = table.rows()
    for line, cells in rows:
        try:
            found.append(identify(*identity(cells)))
            body.values.fromlist(list(map(value_of, pick(cells))))
        except BadRow as error:
            if summaries := summary_names([cells[0].strip()]):
                body.notes.append(skipped_rows_note(summaries, table.name))
                continue
            raise InputError(f"{table.place(line)}: {error}") from None
        except NotACount as error:
            if table.reading.ends_mid_line and error.text == cells[-1] == "" and next(rows, None) is None:
                raise InputError(
                    f"{table.place(line)} lacks its last count. Is the file truncated?"
                ) from None
            sample = next(name for column, name in layout.samples.items() if cells[column] == error.text)
            raise InputError(f"{table.place(line)}, sample {quoted(sample)}: {error}") from None
        body.lines.append(line)
        if len(found) > room:
            limits.check_shape(len(found), len(layout.samples), table.name)
        for column, texts in carried:
            texts.append(cells[column].strip())
    if by_position:
        positions = "both ends 1-based" if zero_based else f"the positions as {table.name} gives them"
        body.notes.append(f"Named the features chr:start-end:strand, with {positions}.")
        if zero_based:
            found = [(chromosome, start + 1, end, strand) for chromosome, start, end, strand in found]
        if path and (beside := dcc_coordinates_path(path)):
            found, genes = with_dcc_strands(found, beside, table.name)
            body.notes.append(f"Took strands and genes from {beside}.")
            if any(genes):
                body.annotations[unused_name("gene", list(body.annotations))] = genes
    body.features = list(map(junction_name, found))
    return body


def _picker(columns: list[int]) -> Callable[[list[str]], Sequence[str]]:
    if columns == list(range(columns[0], columns[-1] + 1)):
        return itemgetter(slice(columns[0], columns[-1] + 1))
    return itemgetter(*columns)


def _keep_repeats_once(
    matrix: RawMatrix, table: Table, lines: Sequence[int], content: Content, *, lacks_strand: bool
) -> None:
    """Keep one of the rows that repeat a feature's counts for several isoforms; refuse other repeats."""
    first_rows: dict[str, int] = {}
    for row, feature in enumerate(matrix.features):
        if (first := first_rows.setdefault(feature, row)) == row or summary_names([feature]):
            continue
        is_other_isoform = any(texts[row] != texts[first] for texts in matrix.annotations.values())
        same_counts = np.array_equal(matrix.values[row], matrix.values[first], equal_nan=True)
        if not same_counts or not (is_other_isoform or content == "linear"):
            advice = (
                "If the rows are the two strands, add a column 'Strand', or put DCC's CircCoordinates "
                "beside its CircRNACount."
                if lacks_strand
                else "Each circRNA needs one row and an identifier of its own."
            )
            raise InputError(
                f"{table.place(lines[row])} repeats the feature {quoted(feature)} of "
                f"{table.reading.row_word} {lines[first]}. {advice}"
            )
    if repeats := len(matrix.features) - len(first_rows):
        matrix.notes.append(repeats_note(repeats))
        matrix.keep_rows(list(first_rows.values()))
