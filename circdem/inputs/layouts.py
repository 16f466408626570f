"""What each column of a matrix is: a sample, the features' names, annotation, or something to ignore."""

from collections.abc import Sequence
from dataclasses import dataclass

from circdem.core.names import counted
from circdem.errors import InputError
from circdem.inputs.cells import Content, as_number, find_column, header_key, listed, unused_name
from circdem.inputs.coordinates import CHROMOSOME, END, START, coordinate_columns
from circdem.inputs.names import loose_name, loose_names, match_samples
from circdem.inputs.sheets import Sheet
from circdem.inputs.tables import HeaderScore, Table

ID_SPELLINGS = ("featureid", "circid", "circrnaid")
# Row names outrank these.
VAGUE_ID_SPELLINGS = ("circrna", "feature", "id")
# Numbers under any other name are taken for a sample that the sheet leaves out.
_NUMERIC_ANNOTATIONS = frozenset(
    {*CHROMOSOME, *START, *END, "strand", "length", "width", "splicedlength", "exons", "exoncount"}
    | {"geneid", "entrezid", "junctiontype"}
)


@dataclass(frozen=True)
class Layout:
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


def find_layout(table: Table, sheet: Sheet, content: Content, identity: list[int] | None = None) -> Layout:
    samples = list(sheet.rows.index)
    _refuse_transposed(table, samples)
    matched, notes = match_samples(samples, table.header, sheet.name, table.name, content)
    _refuse_doubtful_shift(table, matched)
    others = [column for column in range(len(table.header)) if column not in matched]
    if content == "genes" and (gene_ids := find_column(table.header, ["geneid"])) in others:
        identity = [gene_ids]
    identity = identity or _identity(table, others)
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
            annotations[column] = unused_name(name or f"column_{column + 1}", taken)
    if ignored:
        notes.append(
            f"Ignored {counted(len(ignored), 'column')} of {table.name}, not asked for: {listed(ignored)}."
        )
    return Layout(matched, identity, annotations, notes)


def _identity(table: Table, others: list[int]) -> list[int]:
    """Of the columns that are not samples, the one that names the features, or those of the coordinates."""
    names = [name if column in others else "" for column, name in enumerate(table.header)]
    if (named := find_column(names, ID_SPELLINGS)) is not None:
        return [named]
    filled = [column for column in others if not table.is_padding(column)]
    texts = [column for column in filled if not table.is_numeric(column)]
    if texts and texts[0] == filled[0] and table.is_unnamed(texts[0]):
        return texts[:1]
    if (named := find_column(names, VAGUE_ID_SPELLINGS)) is not None:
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
