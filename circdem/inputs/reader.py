"""The one way in for users' data, whichever command or notebook asks."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from circdem.core.errors import InputError, did_you_mean
from circdem.core.study import Study
from circdem.inputs import limits
from circdem.inputs.cells import quoted
from circdem.inputs.coordinates import dcc_coordinates_path
from circdem.inputs.counts import CountMatrix
from circdem.inputs.detectors import FORMATS, recognise, refuse_by_name
from circdem.inputs.groups import choose_groups
from circdem.inputs.layouts import header_score
from circdem.inputs.matrices import read_wide
from circdem.inputs.merging import long_columns, merge_files, read_long
from circdem.inputs.opening import require_file
from circdem.inputs.sheets import Sheet, as_library_size, read_sheet, sample_files
from circdem.inputs.tables import open_table

_PER_SAMPLE_ONLY = ("ciri2", "circexplorer2", "find_circ", "circrna_finder")


def read_study(
    counts: Path | str | None,
    samples: Path | str | pd.DataFrame,
    *,
    reference: str | None = None,
    compare: Sequence[str] | None = None,
    file_format: str | None = None,
) -> Study:
    """Read two groups of samples. No feature is filtered out.

    Parameters
    ----------
    counts
        A matrix, or None if the sheet's ``file`` column names one detector file per sample.
    samples
        The sample sheet.
    reference
        The group that fold changes are relative to. By default it is the one with a usual control name,
        otherwise the first in `compare` or in the sheet.
    compare
        The two groups to keep, if the sheet has more.
    file_format
        One of `FORMATS`, for files that do not show which detector wrote them.
    """
    sheet = Path(samples) if isinstance(samples, str) else samples
    return _study(None if counts is None else Path(counts), sheet, reference, compare, file_format)


def study_from_frames(
    counts: pd.DataFrame,
    samples: pd.DataFrame,
    *,
    reference: str | None = None,
    compare: Sequence[str] | None = None,
) -> Study:
    """`read_study` for data frames, whose identifiers may be in the index or in a column."""
    return _study(counts, samples, reference, compare, None)


def read_matrix(counts: Path | None, samples: Path, *, file_format: str | None = None) -> CountMatrix:
    """Read the counts of every sample in the sheet, which needs no groups."""
    return _matrix(counts, read_sheet(samples), _folder(samples), file_format)


def input_files(counts: Path | None, samples: Path | pd.DataFrame) -> list[Path]:
    """Every file that reading these touches. One that is missing is an `InputError`."""
    count_files = [counts] if counts else list(sample_files(read_sheet(samples), _folder(samples)).values())
    beside = [path for path in map(dcc_coordinates_path, count_files) if path]
    paths = [*([] if isinstance(samples, pd.DataFrame) else [samples]), *count_files, *beside]
    for path in paths:
        require_file(path)
    return paths


def _folder(samples: Path | pd.DataFrame) -> Path:
    return Path() if isinstance(samples, pd.DataFrame) else samples.parent


def _study(
    counts: Path | pd.DataFrame | None,
    samples: Path | pd.DataFrame,
    reference: str | None,
    compare: Sequence[str] | None,
    file_format: str | None,
) -> Study:
    sheet, group_names = choose_groups(read_sheet(samples), reference, compare)
    matrix = _matrix(counts, sheet, _folder(samples), file_format)
    rows = sheet.rows.loc[list(matrix.counts.columns)]
    # Sizes with gaps stay text: they are an error only for a run that asks for them.
    if "library_size" in rows and (sizes := rows["library_size"].map(as_library_size)).notna().all():
        rows["library_size"] = sizes.astype(float)
    return Study(matrix.counts, rows, group_names, matrix.annotations, matrix.notes)


def _matrix(
    counts: Path | pd.DataFrame | None, sheet: Sheet, folder: Path, file_format: str | None
) -> CountMatrix:
    if file_format is not None and (file_format := file_format.casefold()) not in FORMATS:
        raise InputError(
            f"There is no format {quoted(file_format)}; the formats are {', '.join(FORMATS)}."
            f"{did_you_mean(file_format, FORMATS)}"
        )
    if counts is None:
        matrix = merge_files(sample_files(sheet, folder), file_format, sheet.name)
    else:
        matrix = _one_table(counts, sheet, file_format)
    return replace(matrix, notes=(*sheet.notes, *matrix.notes))


def _one_table(counts: Path | pd.DataFrame, sheet: Sheet, file_format: str | None) -> CountMatrix:
    path = None if isinstance(counts, pd.DataFrame) else counts
    if path:
        refuse_by_name(path)
    names_found = header_score(list(sheet.rows.index))
    table = open_table(
        counts,
        lambda cells, below: names_found(cells, below) + limits.MAX_SAMPLES * bool(long_columns(cells[:20])),
        max_rows=limits.MAX_LONG_ROWS,
        frame_name="The count table",
    )
    if long_columns(table.header):
        return read_long(table, sheet)
    detector = None if table.score else recognise(table.header)
    if file_format in _PER_SAMPLE_ONLY or detector in (*_PER_SAMPLE_ONLY, "ciri3", "ciriquant"):
        raise InputError(
            f"{detector or file_format} writes a file per sample, but {table.name} was given as a matrix. "
            f"Name each sample's file in a column 'file' of {sheet.name}, and leave out --counts."
        )
    limits.refuse_past(limits.MAX_FEATURES, table.reading.min_rows, "features", table.name)
    return read_wide(table, sheet, path)
