"""The one way in for users' data, whichever command or notebook asks."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from circdem.core.dataset import Dataset
from circdem.core.errors import InputError, did_you_mean
from circdem.core.study import Study
from circdem.inputs import limits
from circdem.inputs.cells import quoted
from circdem.inputs.coordinates import dcc_coordinates_path
from circdem.inputs.counts import CountMatrix
from circdem.inputs.detectors import FORMATS, recognise, refuse_by_name
from circdem.inputs.groups import SHEET_ORDER, two_group_study, with_groups
from circdem.inputs.layouts import header_score
from circdem.inputs.matrices import read_wide
from circdem.inputs.merging import long_columns, merge_files, read_long
from circdem.inputs.opening import require_file
from circdem.inputs.sheets import Sheet, read_sheet, sample_files
from circdem.inputs.tables import open_table

Source = Path | str | pd.DataFrame

_PER_SAMPLE_ONLY = ("ciri2", "circexplorer2", "find_circ", "circrna_finder")


def read_dataset(
    counts: Source | None,
    samples: Source,
    *,
    compare: Sequence[str] | None = None,
    file_format: str | None = None,
    columns: str | None = None,
    linear: Source | None = None,
    genes: Source | None = None,
    keep_shallow: bool = False,
) -> Dataset:
    """Read all samples of the sheet, under the user's own labels. No feature is filtered out."""
    if columns is not None or linear is not None or genes is not None:
        raise NotImplementedError
    samples = _source(samples)
    sheet = with_groups(read_sheet(samples), compare)
    matrix = _matrix(None if counts is None else _source(counts), sheet, _folder(samples), file_format)
    rows = sheet.rows.loc[list(matrix.counts.columns)]
    rows.attrs[SHEET_ORDER] = list(sheet.rows.index)
    return Dataset(matrix.counts, rows, sheet.headings, annotations=matrix.annotations, notes=matrix.notes)


def read_study(
    counts: Source | None,
    samples: Source,
    *,
    reference: str | None = None,
    compare: Sequence[str] | None = None,
    file_format: str | None = None,
) -> Study:
    """Read two groups of samples, as `read_dataset` does, and call them A and B.

    `reference` is the group that fold changes are relative to; `order_groups` gives the default.
    """
    dataset = read_dataset(counts, samples, compare=compare, file_format=file_format)
    return two_group_study(dataset, reference, compare)


def study_from_frames(
    counts: pd.DataFrame,
    samples: pd.DataFrame,
    *,
    reference: str | None = None,
    compare: Sequence[str] | None = None,
) -> Study:
    """`read_study` for data frames, whose identifiers may be in the index or in a column."""
    return read_study(counts, samples, reference=reference, compare=compare)


def _source(source: Source) -> Path | pd.DataFrame:
    return Path(source) if isinstance(source, str) else source


def read_matrix(counts: Path | None, samples: Path, *, file_format: str | None = None) -> CountMatrix:
    """Read the counts of every sample in the sheet, which needs no groups."""
    return _matrix(counts, read_sheet(samples), _folder(samples), file_format)


def input_files(
    counts: Source | None, samples: Source, *, linear: Source | None = None, genes: Source | None = None
) -> list[Path]:
    """Every file that reading these touches. One that is missing is an `InputError`."""
    samples = _source(samples)
    given = [_source(source) for source in (counts, linear, genes) if source is not None]
    files = [source for source in given if isinstance(source, Path)]
    if counts is None:
        files += sample_files(read_sheet(samples), _folder(samples)).values()
    beside = [path for path in map(dcc_coordinates_path, files) if path]
    paths = [*([] if isinstance(samples, pd.DataFrame) else [samples]), *files, *beside]
    for path in paths:
        require_file(path)
    return paths


def _folder(samples: Path | pd.DataFrame) -> Path:
    return Path() if isinstance(samples, pd.DataFrame) else samples.parent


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
