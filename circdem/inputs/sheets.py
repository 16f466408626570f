"""The sample sheet: which samples there are, and what is known of each."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from circdem.core.errors import InputError
from circdem.inputs import limits
from circdem.inputs.cells import header_key, listed, quoted
from circdem.inputs.depths import as_library_size as as_library_size
from circdem.inputs.tables import Table, open_table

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


@dataclass(frozen=True, eq=False)
class Sheet:
    """`rows` is indexed by ``sample_id`` and holds text, under the names of `SPELLINGS` where they apply."""

    name: str
    rows: pd.DataFrame
    notes: tuple[str, ...]
    rival_conditions: tuple[str, ...]
    headings: dict[str, str]


def read_sheet(source: Path | pd.DataFrame) -> Sheet:
    table = open_table(source, _header_score, max_rows=limits.MAX_FEATURES, frame_name="The sample table")
    limits.refuse_past(limits.MAX_SAMPLES, table.reading.min_rows, "samples", table.name)
    candidates = {role: _columns_spelt(table, role) for role in SPELLINGS}
    candidates["sample_id"] = _sample_columns(table, candidates["sample_id"])
    roles = {columns[0]: role for role, columns in candidates.items() if columns}
    id_column = candidates["sample_id"][0]
    kept = [column for column, name in enumerate(table.header) if name and column != id_column]
    kept = [column for column in kept if not table.is_padding(column)]
    names = [roles.get(column, table.header[column]) for column in kept]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{table.name} has two columns named {quoted(repeated[0])}.")

    rows = _rows_by_sample(table, id_column)
    frame = pd.DataFrame(
        [[cells[column].strip() for column in kept] for cells in rows.values()],
        index=pd.Index(list(rows), name="sample_id"),
        columns=names,
        dtype=str,
    )
    notes = table.notes()
    for role, columns in candidates.items():
        if len(columns) > 1:
            chosen, *others = (table.header[column] for column in columns)
            notes.append(
                f"Took {role} from the column {quoted(chosen)} of {table.name}, not {listed(others)}."
            )
    headings = {role: table.header[column] for column, role in roles.items() if table.header[column] != role}
    conditions = tuple(table.header[column] for column in candidates["condition"])
    unsure = len(conditions) > 1 and header_key(conditions[0]) not in _SURE_CONDITIONS
    return Sheet(table.name, frame, tuple(notes), conditions if unsure else (), headings)


def sample_files(sheet: Sheet, folder: Path) -> dict[str, Path]:
    """Each sample's own file. Relative paths start from `folder`."""
    if "file" not in sheet.rows:
        raise InputError(
            f"There are no counts to read. Give a count matrix with --counts, or add to {sheet.name} "
            "a column 'file' that names each sample's detector output."
        )
    files: dict[str, Path] = {}
    owners: dict[Path, str] = {}
    for sample, text in zip(sheet.rows.index, sheet.rows["file"], strict=True):
        if not text:
            raise InputError(f"{sheet.name} names no file for sample {quoted(sample)}.")
        files[sample] = path = folder / text
        if not path.exists():
            raise InputError(
                f"{sheet.name} names {quoted(text)} for sample {quoted(sample)}, but {path} does not exist. "
                "Paths are relative to the sheet's folder."
            )
        if (owner := owners.setdefault(path.resolve(), sample)) != sample:
            raise InputError(
                f"{sheet.name} names {quoted(text)} for both {quoted(owner)} and {quoted(sample)}. "
                "If it is a matrix of several samples, give it with --counts."
            )
    return files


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
    if len(columns) > 1 and keys[columns[0]] == keys[columns[1]]:
        values = [table.first_values(column) for column in columns[:2]]
        if values[0] != values[1]:
            raise InputError(f"{table.name} has two columns named {quoted(table.header[columns[0]])}.")
    return columns


def _sample_columns(table: Table, named: list[int]) -> list[int]:
    """Where the samples' names may be, best first: a column that says so, or else the row names."""
    has_row_names = bool(table.header) and table.is_unnamed(0) and any(table.first_values(0))
    if not named and not has_row_names:
        raise InputError(
            f"{table.name} has no column of sample names. It needs a header with 'sample_id' and "
            f"'condition', but starts with {listed(table.header, 8)}."
        )
    if not named:
        return [0]
    if table.lacks_first_name and not table.is_padding(0) and table.has_repeats(named[0]):
        raise InputError(f"{table.place(table.header_line)} has one name fewer than the rows have cells.")
    if (
        has_row_names
        and not table.is_padding(0)
        and not header_key(table.header[named[0]]).startswith("sample")
    ):
        return [0, *named]
    return named


def _rows_by_sample(table: Table, id_column: int) -> dict[str, list[str]]:
    rows: dict[str, list[str]] = {}
    for line, cells in table.rows():
        sample = cells[id_column].strip()
        if not sample:
            raise InputError(f"{table.place(line)} has no sample name.")
        if sample in rows:
            raise InputError(
                f"{table.place(line)} repeats the sample {quoted(sample)}. Give each sample one row, "
                "and add up technical replicates beforehand."
            )
        rows[sample] = cells
        limits.refuse_past(limits.MAX_SAMPLES, len(rows), "samples", table.name)
    if not rows:
        raise InputError(f"{table.name} lists no samples.")
    return rows
