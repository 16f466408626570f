"""The sample sheet: which samples there are, and what is known of each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from circdem.core.names import counted
from circdem.errors import InputError
from circdem.inputs import limits
from circdem.inputs.cells import header_key, listed, quoted, unused_name
from circdem.inputs.depths import library_size_notes
from circdem.inputs.names import count_matches
from circdem.inputs.opening import Row, is_file
from circdem.inputs.sheet_forms import open_sheet
from circdem.inputs.tables import Table

# For each column that circdem uses: its spellings, best first, as `header_key` gives them.
SPELLINGS = {
    "sample_id": ("sampleid", "sample", "samplename", "samples", "id", "name", "run", "library"),
    "condition": (
        *("condition", "group", "conditions", "groups", "samplegroup"),
        *("treatment", "status", "diagnosis", "phenotype", "genotype", "class"),
    ),
    "subject": ("subject", "subjectid", "patient", "patientid", "donor", "individual", "pair"),
    "batch": ("batch", "batchid", "batchnumber", "sequencingbatch"),
    "library_size": ("librarysize", "libsize", "mappedreads", "mapped"),
    "file": ("file", "path", "filename", "filepath"),
}
# Only these settle which column holds the groups when several could.
_SURE_CONDITIONS = ("condition", "group")
_RUN_HEADING = re.compile(r"fastq|fq\d|lane|flowcell|^(run|runid|runaccession|srr|unit|r1|read1|bam)$")

# The rows keep, in ``attrs``, the order of the samples in the sheet and the folder that paths start from.
SHEET_ORDER, _SHEET_FOLDER = "sheet_order", "sheet_folder"


@dataclass(frozen=True, eq=False)
class Sheet:
    """`rows` is indexed by ``sample_id`` and holds text, under the names of `SPELLINGS` where they apply.

    `headings` has the sheet's own heading of each renamed column.
    """

    name: str
    rows: pd.DataFrame
    notes: tuple[str, ...]
    rival_conditions: tuple[str, ...]
    headings: dict[str, str]


def read_sheet(source: Path | pd.DataFrame, names_in_counts: Sequence[str] = ()) -> Sheet:
    """Read a sheet. Its column of sample names is the one that matches `names_in_counts`, if any does."""
    table = open_sheet(source, _header_score)
    rows = _rows(table)
    candidates = {role: _columns_spelt(table, role) for role in SPELLINGS}
    candidates["sample_id"] = _named_sample_columns(table, candidates["sample_id"])
    notes = table.notes()
    id_column = _sample_column(table, rows, candidates, names_in_counts)
    names_files = not names_in_counts and [id_column] == candidates["file"][:1]
    if [id_column] != candidates["sample_id"][:1]:
        candidates["sample_id"] = [id_column, *(x for x in candidates["sample_id"] if x != id_column)]
        notes += [_source_note("sample_id", table, [id_column])] * (len(candidates["sample_id"]) == 1)
    for role, columns in candidates.items():
        is_renamed = role == "condition" and columns and header_key(table.header[columns[0]]) != role
        if len(columns) > 1 or is_renamed:
            notes.append(_source_note(role, table, columns))

    roles = {columns[0]: role for role, columns in candidates.items() if columns}
    kept = [
        column
        for column, name in enumerate(table.header)
        if name and (column != id_column or names_files) and not table.is_padding(column)
    ]
    names = [roles.get(column) or unused_name(table.header[column], ["sample_id"]) for column in kept]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{table.name} has two columns named {quoted(repeated[0])}.")
    by_sample = _rows_by_sample(table, rows, id_column, [column for column in roles if column in kept])
    if len(by_sample) < len(rows):
        notes.append(f"Took the {len(rows):,} runs in {table.name} as {counted(len(by_sample), 'sample')}.")
    frame = pd.DataFrame(
        [[cells[column] for column in kept] for cells in by_sample.values()],
        index=pd.Index(list(by_sample), name="sample_id"),
        columns=names,
        dtype=str,
    )
    frame.attrs = {SHEET_ORDER: list(by_sample), _SHEET_FOLDER: str(_folder(source))}
    headings = {role: table.header[column] for column, role in roles.items() if table.header[column] != role}
    if "library_size" in frame:
        notes += library_size_notes(frame["library_size"], headings.get("library_size", "library_size"))
    conditions = tuple(table.header[column] for column in candidates["condition"])
    unsure = len(conditions) > 1 and header_key(conditions[0]) not in _SURE_CONDITIONS
    return Sheet(table.name, frame, tuple(notes), conditions if unsure else (), headings)


def sample_files(rows: pd.DataFrame, column: str, sheet_name: str) -> dict[str, Path]:
    """Each sample's own file, as `column` names it."""
    folder = Path(rows.attrs.get(_SHEET_FOLDER, ""))
    files: dict[str, Path] = {}
    owners: dict[Path, str] = {}
    for sample, text in zip(rows.index, rows[column], strict=True):
        if not text:
            raise InputError(
                f"{sheet_name} names no file for sample {quoted(sample)} under {quoted(column)}."
            )
        files[sample] = path = folder / text
        if not is_file(path):
            raise InputError(
                f"{sheet_name} names {quoted(text)} for sample {quoted(sample)}, but the file {path} "
                "does not exist. Paths are relative to the sheet's folder."
            )
        if (owner := owners.setdefault(path.resolve(), sample)) != sample:
            raise InputError(
                f"{sheet_name} names {quoted(text)} for both {quoted(owner)} and {quoted(sample)}. "
                "If it is a matrix of several samples, give it with --counts."
            )
    return files


def file_column(rows: pd.DataFrame, key: str) -> str | None:
    """The column with this `header_key`, if it holds text: a sheet may also count genes or junctions."""
    found = [name for name in rows.columns if header_key(name) == key]
    return found[0] if found and rows[found[0]].astype(str).str.contains("[a-zA-Z]{3}|/").any() else None


def files_named(source: Path | pd.DataFrame, keys: Sequence[str]) -> list[Path]:
    """The existing files that a sheet names in the columns with these keys."""
    table = open_sheet(source, _header_score)
    columns = [column for column, name in enumerate(table.header) if header_key(name) in keys]
    paths = [_folder(source) / cells[column] for _, cells in _rows(table) for column in columns]
    return list(filter(is_file, paths))


def _folder(source: Path | pd.DataFrame) -> Path:
    return Path() if isinstance(source, pd.DataFrame) else source.parent


def _rows(table: Table) -> list[Row]:
    rows = []
    for line, cells in table.rows():
        rows.append((line, [cell.strip() for cell in cells]))
        limits.refuse_past(limits.MAX_SAMPLES, len(rows), "samples", table.name)
    return rows


def _source_note(role: str, table: Table, columns: list[int]) -> str:
    chosen, *others = (table.header[column] for column in columns)
    rest = f", not {listed(others)}" if others else ""
    what = {"sample_id": "the samples' names", "condition": "the groups"}.get(role, role)
    return f"Took {what} from the column {quoted(chosen)} of {table.name}{rest}."


def _header_score(cells: list[str], below: list[str]) -> int:
    keys = {header_key(cell) for cell in cells}
    found = [role for role, spellings in SPELLINGS.items() if keys.intersection(spellings)]
    if "sample_id" in found:
        return len(found)
    # The samples may be R's row names, which have no heading.
    return len(found) if len(cells) > 1 or len(below) == 2 else 0


def _columns_spelt(table: Table, role: str) -> list[int]:
    keys = [header_key(name) for name in table.header]
    columns = [column for spelling in SPELLINGS[role] for column, key in enumerate(keys) if key == spelling]
    if role == "library_size":
        columns = [x for x in columns if "%" not in "".join([table.header[x], *table.first_values(x)])]
    if len(columns) > 1 and keys[columns[0]] == keys[columns[1]]:
        values = [table.first_values(column) for column in columns[:2]]
        if values[0] != values[1]:
            raise InputError(f"{table.name} has two columns named {quoted(table.header[columns[0]])}.")
    return columns


def _named_sample_columns(table: Table, named: list[int]) -> list[int]:
    """Where the header says that the samples' names are, best first: a named column, or the row names."""
    has_row_names = bool(table.header) and table.is_unnamed(0) and any(table.first_values(0))
    if not named:
        return [0] if has_row_names else []
    if table.lacks_first_name and not table.is_padding(0) and table.has_repeats(named[0]):
        raise InputError(f"{table.place(table.header_line)} has one name fewer than the rows have cells.")
    if (
        has_row_names
        and not table.is_padding(0)
        and not header_key(table.header[named[0]]).startswith("sample")
    ):
        return [0, *named]
    return named


def _sample_column(
    table: Table, rows: list[Row], candidates: dict[str, list[int]], names: Sequence[str]
) -> int:
    """The named column, unless it matches none of `names` and another does.

    Without `names` and without a named column, it is the first column of distinct texts.
    """
    named = candidates["sample_id"][:1]

    def distinct(column: int) -> list[str]:
        return list(dict.fromkeys(cells[column] for _, cells in rows if cells[column]))

    if named and (not names or count_matches(distinct(named[0]), names)):
        return named[0]
    taken = [column for role in ("condition", "batch") for column in candidates[role][:1]]
    free = [
        column for column in range(len(table.header)) if column not in taken and not table.is_padding(column)
    ]
    if names:
        matches = {column: count_matches(distinct(column), names) for column in free}
        best = [
            column
            for column in free
            if 2 * matches[column] >= 2 * max(matches.values()) > len(distinct(column))
        ]
        # Columns such as N1 and N1.bam agree, but a column of each sample's partner does not.
        for other in best[1:]:
            if not all(count_matches([cells[best[0]] or "?"], [cells[other]]) for _, cells in rows):
                raise InputError(
                    f"In {table.name}, both {listed([table.header[best[0]], table.header[other]])} match the "
                    "counts. Name the column of the samples 'sample_id'."
                )
        # A sample in the heading's place means that the header is missing.
        if (
            best
            and not count_matches([*distinct(best[0]), table.header[best[0]] or "?"], names)
            > matches[best[0]]
        ):
            return best[0]
    elif candidates["file"]:
        texts = [x for x in free if len(distinct(x)) == len(rows) and not table.is_numeric(x)]
        others = [x for x in texts if not any(x in columns for columns in candidates.values())]
        return (others or candidates["file"])[0]
    if named:
        return named[0]
    raise InputError(
        f"{table.name} has no column of sample names. It needs a row per sample, below a header with "
        f"'sample_id' and 'condition', but starts with {listed(table.header, 8)}."
    )


def _rows_by_sample(table: Table, rows: list[Row], id_column: int, known: list[int]) -> dict[str, list[str]]:
    """Each sample's cells. Rows for its sequencing runs become one, if they agree in the `known` columns."""
    runs = [column for column, name in enumerate(table.header) if _RUN_HEADING.search(header_key(name))]
    by_sample: dict[str, list[list[str]]] = {}
    for line, cells in rows:
        if not (sample := cells[id_column]):
            raise InputError(f"{table.place(line)} has no sample name.")
        for first in by_sample.setdefault(sample, [])[:1]:
            differing = {column for column, text in enumerate(cells) if text != first[column]}
            if differing.isdisjoint(runs) or differing.intersection(known):
                raise InputError(
                    f"{table.place(line)} repeats the sample {quoted(sample)}. Give each sample one row, "
                    "and each column of counts or file a name of its own."
                )
        by_sample[sample].append(cells)
    if not by_sample:
        raise InputError(f"{table.name} lists no samples.")
    return {
        sample: ["; ".join(dict.fromkeys(texts)) for texts in zip(*own_rows, strict=True)]
        for sample, own_rows in by_sample.items()
    }
