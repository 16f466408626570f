"""Matrices: a row per circRNA, a column per sample, and any annotation beside them."""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

import numpy as np

from circdem.errors import InputError
from circdem.inputs import limits
from circdem.inputs.cells import (
    CountValues,
    NotACount,
    as_number,
    counted,
    find_column,
    header_key,
    listed,
    quoted,
)
from circdem.inputs.coordinates import (
    CHROMOSOME,
    BadRow,
    DccCoordinates,
    coordinate_columns,
    dcc_coordinates_path,
    junction,
)
from circdem.inputs.counts import CountMatrix, count_matrix
from circdem.inputs.names import loose_name, loose_names, match_samples
from circdem.inputs.sheets import Sheet
from circdem.inputs.tables import HeaderScore, Table

ID_SPELLINGS = ("featureid", "circid", "circrnaid")
# Row names outrank these.
_VAGUE_ID_SPELLINGS = ("circrna", "feature", "id")
# Numbers under any other name are taken for a sample that the sheet leaves out.
_NUMERIC_ANNOTATIONS = frozenset(
    {*CHROMOSOME, "start", "end", "stop", "strand", "length", "width", "splicedlength", "exons", "exoncount"}
    | {"circrnastart", "circrnaend", "geneid", "entrezid", "junctiontype"}
)
_TOTALS = frozenset({"total", "totals", "sum", "grandtotal"})


@dataclass(frozen=True)
class _Layout:
    """What each column is. `identity` is one column of names, or those of the coordinates."""

    samples: dict[int, str]
    identity: list[int]
    annotations: dict[int, str]
    notes: list[str]


def header_score(samples: Sequence[str]) -> HeaderScore:
    """The header is the row that names the most samples."""
    # Samples called 1, 2, 3 would be found in rows of counts too.
    wanted = {name for sample in samples for name in loose_names(sample) if as_number(name) is None}
    return lambda cells, _: len(wanted.intersection(map(loose_name, set(cells))))


def read_wide(table: Table, sheet: Sheet, path: Path | None) -> CountMatrix:
    layout = _layout(table, sheet)
    notes = [*table.notes(), *layout.notes]
    annotations: dict[str, list[str]] = {name: [] for name in layout.annotations.values()}
    carried = [(column, annotations[name]) for column, name in layout.annotations.items()]
    identify = _identifier(table, layout, path, annotations, notes)
    pick = _picker(list(layout.samples))
    value_of = CountValues().__getitem__
    values = array("d")
    lines: dict[str, int] = {}
    room = min(limits.MAX_FEATURES, limits.MAX_CELLS // len(layout.samples))
    rows = table.rows()
    for line, cells in rows:
        try:
            feature = identify(cells)
            values.fromlist(list(map(value_of, pick(cells))))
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

    features = list(lines)
    matrix = np.frombuffer(values).reshape(len(features), len(layout.samples))
    for end, rest in ((-1, slice(None, -1)), (0, slice(1, None))):
        if features and header_key(features[end]) in _TOTALS:
            notes.append(f"Skipped the row {quoted(features[end])} of {table.name}.")
            features, matrix = features[rest], matrix[rest]
            annotations = {name: texts[rest] for name, texts in annotations.items()}
    notes.extend(table.ending_notes())
    return count_matrix(matrix, features, list(layout.samples.values()), annotations, notes, table.name)


def _picker(columns: list[int]) -> Callable[[list[str]], Sequence[str]]:
    if columns[-1] - columns[0] == len(columns) - 1:
        return itemgetter(slice(columns[0], columns[-1] + 1))
    return itemgetter(*columns)


def _identifier(
    table: Table, layout: _Layout, path: Path | None, annotations: dict[str, list[str]], notes: list[str]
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
        return lambda cells: str(junction(*pick(cells)))
    notes.append(f"Took strands and genes from {beside}.")
    coordinates = DccCoordinates(beside)
    genes = annotations.setdefault(_unused("gene", list(annotations)), [])

    def by_both_files(cells: list[str]) -> str:
        stranded, gene = coordinates.complete(junction(*pick(cells)))
        genes.append(gene)
        return str(stranded)

    return by_both_files


def _layout(table: Table, sheet: Sheet) -> _Layout:
    samples = list(sheet.rows.index)
    _refuse_transposed(table, samples)
    matched, notes = match_samples(samples, table.header, sheet.name, table.name)
    _refuse_doubtful_shift(table, matched)
    others = [column for column in range(len(table.header)) if column not in matched]
    identity = _identity(table, others)
    annotations: dict[int, str] = {}
    ignored = []
    for column in others:
        name = table.header[column]
        if column in identity or table.is_padding(column):
            continue
        if table.is_numeric(column) and header_key(name) not in _NUMERIC_ANNOTATIONS:
            ignored.append(name)
        elif name or table.first_values(column) != table.first_values(identity[0]):
            taken = ["feature_id", *samples, *annotations.values()]
            annotations[column] = _unused(name or f"column_{column + 1}", taken)
    if ignored:
        notes.append(
            f"Ignored {counted(len(ignored), 'column')} of {table.name}, not asked for: {listed(ignored)}."
        )
    return _Layout(matched, identity, annotations, notes)


def _unused(name: str, taken: list[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _identity(table: Table, others: list[int]) -> list[int]:
    """Of the columns that are not samples, the one that names the features, or those of the coordinates."""
    names = [name if column in others else "" for column, name in enumerate(table.header)]
    if (named := find_column(names, ID_SPELLINGS)) is not None:
        return [named]
    filled = [column for column in others if not table.is_padding(column)]
    texts = [column for column in filled if not table.is_numeric(column)]
    if texts and texts[0] == filled[0] and table.is_unnamed(texts[0]):
        return texts[:1]
    if (named := find_column(names, _VAGUE_ID_SPELLINGS)) is not None:
        return [named]
    coordinates = coordinate_columns(names)
    if coordinates and (filled[0] in coordinates or filled[0] not in texts or table.has_repeats(filled[0])):
        return coordinates
    if texts:
        return texts[:1]
    if 0 in others and (table.is_unnamed(0) or _may_name_features(names[0])):
        return [0]
    raise InputError(f"{table.name} has no column of circRNA identifiers. Add one named 'feature_id'.")


def _may_name_features(name: str) -> bool:
    return any(word in header_key(name) for word in ("id", "circ", "name", "gene", "feature"))


def _refuse_transposed(table: Table, samples: list[str]) -> None:
    names = {sample for sample in samples if not sample.isdigit()}
    first_column = {cells[0].strip() for _, cells in table.reading.preview if cells}
    if len(names & first_column) > 1 >= len(names.intersection(table.header)):
        raise InputError(
            f"{table.name} has the samples in its rows. A count matrix has a column per sample: "
            "transpose it, or check that the matrix and the sheet were not swapped."
        )


def _refuse_doubtful_shift(table: Table, matched: dict[int, str]) -> None:
    """A short header is R's if its names fit the columns to their right; else the last name may be lost."""
    if not table.lacks_first_name or 1 in matched or not table.is_numeric(1):
        return
    written = next(cells for line, cells in table.reading.preview if line == table.header_line)
    ends_in_blank = len(written) >= len(table.header)
    if ends_in_blank or _may_name_features(table.header[1]) or coordinate_columns(table.header):
        raise InputError(
            f"{table.place(table.header_line)} has one name fewer than the rows have cells, and it is not "
            "clear whether the first or the last is missing. Give every column a name."
        )
