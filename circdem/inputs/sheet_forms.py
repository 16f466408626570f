"""Finding the table of a sample sheet, including the forms that other programs write."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from circdem.inputs import limits
from circdem.inputs.opening import Reading, frame_reading, is_file, readings_of
from circdem.inputs.tables import HeaderScore, Table, find_table

_GEO_ROWS = {
    "!Sample_title": "title",
    "!Sample_geo_accession": "geo_accession",
    "!Sample_source_name_ch1": "source_name",
    "!Sample_description": "description",
}
# The list that prep_CIRIquant reads has these columns, and no header.
_LIST_COLUMNS = ("sample_id", "file", "condition", "subject")


def open_sheet(source: Path | pd.DataFrame, score: HeaderScore) -> Table:
    readings = readings_of(source, limits.MAX_FEATURES, "The sample table")
    for reading in readings:
        if any(len(cells) > 1 and cells[0] == "!Sample_title" for _, cells in reading.preview):
            readings = [frame_reading(_geo_samples(reading), reading.name)]
            break
    table = find_table(readings, score, limits.MAX_FEATURES)
    limits.refuse_past(limits.MAX_SAMPLES, table.reading.min_rows, "samples", table.name)
    return table if isinstance(source, pd.DataFrame) else _file_list(table, source.parent) or table


def _geo_samples(reading: Reading) -> pd.DataFrame:
    """A GEO series matrix with a row per sample, and a column for each characteristic."""
    columns: dict[str, dict[int, str]] = {}
    for _, cells in reading.rows():
        for sample, text in enumerate(cells[1:]):
            if cells[0] in _GEO_ROWS:
                columns.setdefault(_GEO_ROWS[cells[0]], {}).setdefault(sample, text)
            elif cells[0].startswith("!Sample_characteristics") and ":" in text:
                name, _, value = text.partition(":")
                columns.setdefault(name.strip(), {}).setdefault(sample, value)
    return pd.DataFrame(columns).reset_index(drop=True)


def _file_list(table: Table, folder: Path) -> Table | None:
    """The table under `_LIST_COLUMNS`, if the second cell of every row, the first included, names a file."""
    rows = [
        (line, [cell.strip() for cell in cells if cell.strip()])
        for line, cells in table.reading.preview
        if "".join(cells).strip() and not cells[0].startswith("#")
    ]
    widths = {len(cells) for _, cells in rows}
    if len(widths) != 1 or not 2 <= (width := widths.pop()) <= len(_LIST_COLUMNS):
        return None
    files = [cells[1] for _, cells in rows]
    is_ciriquant = all(name.endswith((".gtf", ".gtf.gz")) for name in files)
    # Only in CIRIquant's list is a fourth column known to be the subject.
    if not is_ciriquant and (width == 4 or not all(is_file(folder / name) for name in files)):
        return None
    header = list(_LIST_COLUMNS[:width])
    return replace(table, header=header, header_line=rows[0][0] - 1, lacks_first_name=False)
