"""The one way in for users' data, whichever command or notebook asks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from circdem.core.dataset import Dataset
from circdem.core.study import Study
from circdem.errors import InputError
from circdem.inputs.columns import parse_columns
from circdem.inputs.companions import companions, host_genes_path, refuse_by_name
from circdem.inputs.count_tables import CountTable
from circdem.inputs.counts import RawMatrix, checked_counts
from circdem.inputs.dcc import dcc_coordinates_path
from circdem.inputs.depths import DETECTOR_SIZES
from circdem.inputs.detectors import named_detector
from circdem.inputs.genes import with_gene_counts, with_host_counts, with_host_genes
from circdem.inputs.groups import two_group_study, with_groups
from circdem.inputs.linear import with_found_linear, with_given_linear
from circdem.inputs.merging import merge_files
from circdem.inputs.opening import require_file
from circdem.inputs.sample_checks import check_samples
from circdem.inputs.sheets import SPELLINGS, Sheet, files_named, read_sheet, sample_files

Source = Path | str | pd.DataFrame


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
    """Read all samples of the sheet, under the user's own labels. No feature is filtered out.

    Parameters
    ----------
    counts
        A table of all samples, or None if the sheet's ``file`` column names a detector's file for each.
    samples
        The sample sheet.
    compare
        Two or more groups to keep. The other samples are not read.
    file_format
        One of `FORMATS`, for files that do not show which detector wrote them.
    columns
        Where another detector keeps its fields, as in ``chrom=1,start=2,end=3,count=7,base=0``.
    linear, genes
        Linear counts at the junctions, and counts of genes.
    keep_shallow
        Keep a sample with under 1% of the median sample's reads, which is otherwise refused.
    """
    read = _Counts(counts, samples, file_format, columns, lambda sheet: with_groups(sheet, compare))
    return read.with_layers(check_samples(read.dataset, keep_shallow=keep_shallow), linear, genes)


def read_matrix(
    counts: Source | None,
    samples: Source,
    *,
    file_format: str | None = None,
    columns: str | None = None,
    linear: Source | None = None,
    genes: Source | None = None,
) -> Dataset:
    """`read_dataset` for a sheet that needs no groups, and without `check_samples`."""
    read = _Counts(counts, samples, file_format, columns, lambda sheet: sheet)
    return read.with_layers(read.dataset, linear, genes)


def read_study(
    counts: Source | None,
    samples: Source,
    *,
    reference: str | None = None,
    compare: Sequence[str] | None = None,
    file_format: str | None = None,
    columns: str | None = None,
    keep_shallow: bool = False,
) -> Study:
    """Read the back-spliced counts of two groups, as `read_dataset` does, and call the groups A and B.

    `reference` is the group that fold changes are relative to; `order_groups` gives the default.
    """
    read = _Counts(counts, samples, file_format, columns, lambda sheet: with_groups(sheet, compare))
    return two_group_study(check_samples(read.dataset, keep_shallow=keep_shallow), reference, compare)


def study_from_frames(
    counts: pd.DataFrame,
    samples: pd.DataFrame,
    *,
    reference: str | None = None,
    compare: Sequence[str] | None = None,
    keep_shallow: bool = False,
) -> Study:
    """`read_study` for data frames, whose identifiers may be in the index or in a column."""
    return read_study(counts, samples, reference=reference, compare=compare, keep_shallow=keep_shallow)


def input_files(
    counts: Source | None, samples: Source, *, linear: Source | None = None, genes: Source | None = None
) -> list[Path]:
    """Return every file that reading these may touch. An argument that does not exist is an `InputError`."""
    given = [_source(source) for source in (samples, counts, linear, genes) if source is not None]
    paths = [source for source in given if isinstance(source, Path)]
    for path in paths:
        require_file(path)
    own_files = files_named(given[0], SPELLINGS["file"]) if counts is None else []
    count_files = own_files if counts is None or isinstance(counts, pd.DataFrame) else [Path(counts)]
    beside = [path for file in count_files for path in companions(file)]
    if isinstance(linear, Path | str):
        beside += filter(None, [dcc_coordinates_path(Path(linear))])
    return list(dict.fromkeys([*paths, *own_files, *beside, *files_named(given[0], ["junctions", "genes"])]))


def _source(source: Source) -> Path | pd.DataFrame:
    return source if isinstance(source, pd.DataFrame) else Path(source)


class _Counts:
    """The back-spliced counts of the samples that `select` keeps, and what was found with them."""

    def __init__(
        self,
        counts: Source | None,
        samples: Source,
        file_format: str | None,
        columns: str | None,
        select: Callable[[Sheet], Sheet],
    ) -> None:
        if named_detector(file_format) and columns is not None:
            raise InputError("--format and --columns both describe the files. Give one of them.")
        described = None if columns is None else parse_columns(columns)
        if counts is None:
            self.sheet = select(read_sheet(_source(samples)))
            files = _own_files(self.sheet)
            self.files, self.hosts = list(files.values()), None
            self.matrix = merge_files(files, self.sheet.name, "circular", file_format, described)
        else:
            self.files = [] if isinstance(counts, pd.DataFrame) else [Path(counts)]
            for path in self.files:
                refuse_by_name(path, is_matrix=True)
            self.hosts = host_genes_path(self.files[0]) if self.files else None
            table = CountTable(_source(counts))
            self.sheet = select(read_sheet(_source(samples), table.possible_samples()))
            self.matrix = table.read(self.sheet, file_format, described)
        self.dataset = _dataset(self.matrix, self.sheet)

    def with_layers(self, dataset: Dataset, linear: Source | None, genes: Source | None) -> Dataset:
        matrix, sheet = self.matrix, self.sheet
        if matrix.gene_ids and matrix.gene_ids != matrix.annotations.get("gene"):
            dataset = replace(dataset, annotations=dataset.annotations.assign(gene_id=matrix.gene_ids))
        if len(matrix.mapped_reads) == len(sheet.rows) and "library_size" not in sheet.rows:
            # Not as library_size, which is part of the key of a benchmark's stored matrices.
            sizes = {sample: f"{reads:.0f}" for sample, reads in matrix.mapped_reads.items()}
            dataset = replace(dataset, samples=dataset.samples.assign(**{DETECTOR_SIZES: pd.Series(sizes)}))
        dataset = with_host_genes(dataset, self.hosts)
        if linear is None:
            dataset = with_found_linear(dataset, sheet, matrix, self.files)
        else:
            dataset = with_given_linear(dataset, sheet, _source(linear))
        return with_host_counts(with_gene_counts(dataset, sheet, None if genes is None else _source(genes)))


def _own_files(sheet: Sheet) -> dict[str, Path]:
    if "file" not in sheet.rows:
        raise InputError(
            f"There are no counts to read. Give a count matrix with --counts, or add to {sheet.name} "
            "a column 'file' that names each sample's detector output."
        )
    files = sample_files(sheet.rows, "file", sheet.name)
    for path in files.values():
        refuse_by_name(path, is_matrix=False)
    return files


def _dataset(matrix: RawMatrix, sheet: Sheet) -> Dataset:
    counts = checked_counts(matrix)
    annotations = pd.DataFrame(matrix.annotations, index=counts.index, dtype=str)
    samples = sheet.rows.loc[matrix.samples]
    return Dataset(
        counts, samples, sheet.headings, annotations=annotations, notes=(*sheet.notes, *matrix.notes)
    )
