"""STAR's counts for one sample: junctions (``SJ.out.tab``) and genes (``ReadsPerGene.out.tab``)."""

from collections import Counter
from pathlib import Path

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from circdem.core.dataset import Dataset
from circdem.core.names import counted
from circdem.errors import InputError
from circdem.inputs import limits
from circdem.inputs.annotation_positions import MIN_MATCHED_SHARE, circle_positions, share_of
from circdem.inputs.cells import quoted
from circdem.inputs.opening import read_bytes
from circdem.inputs.sheets import file_column, read_sheet, sample_files

_JUNCTION_COLUMNS = ("chrom", "start", "end", "strand", "motif", "known", "reads", "multimapped", "overhang")
_GENE_COLUMNS = ("gene_id", "unstranded", "forward", "reverse")
# A stranded library has at least this share of its genes' reads on one strand.
_STRANDED_SHARE = 0.8


def read_junctions(path: Path | str) -> pd.DataFrame:
    """Return ``chrom, start, end, strand, reads`` for each spliced junction in STAR's ``SJ.out.tab``.

    ``start`` and ``end`` are the intron's first and last base, 1-based. ``strand`` is empty where it is
    unknown, and ``reads`` counts uniquely mapped reads.
    """
    table = _read(Path(path), _JUNCTION_COLUMNS, "SJ.out.tab")
    if table["strand"].max() > 2:
        raise InputError(f"{path} is not STAR's SJ.out.tab: its fourth column is not 0, 1 or 2.")
    strands = table["strand"].map({0: "", 1: "+", 2: "-"})
    return table[["chrom", "start", "end", "strand", "reads"]].assign(strand=strands)


def junction_files(source: Dataset | Path | str | pd.DataFrame) -> dict[str, Path]:
    """Return each sample's file from the column ``junctions`` of a dataset or sheet; empty if it has none."""
    if isinstance(source, Dataset):
        return star_files(source.samples, "junctions")
    sheet = read_sheet(Path(source) if isinstance(source, str) else source)
    return star_files(sheet.rows, "junctions")


def star_files(samples: pd.DataFrame, key: str) -> dict[str, Path]:
    column = file_column(samples, key)
    return {} if column is None else sample_files(samples, column, "The sample sheet")


def linear_from_junctions(dataset: Dataset, files: dict[str, Path]) -> npt.NDArray[np.float64]:
    """Return the reads of the introns that end just before each circle or begin just after it.

    A circle at which no sample has such a junction is unknown. Starts may be 0-based, if more match so.
    """
    circles = circle_positions(dataset)
    linear = np.full(dataset.counts.shape, np.nan)
    gap = None
    for column, path in enumerate(files.values()):
        junctions = read_junctions(path)
        before = {
            distance: _reads_at(junctions, "end", circles["chrom"], circles["start"] - distance)
            for distance in ((1, 0) if gap is None else (gap,))
        }
        gap = max(before, key=lambda distance: np.count_nonzero(before[distance]))
        reads = before[gap] + _reads_at(junctions, "start", circles["chrom"], circles["end"] + 1)
        detected = dataset.counts.iloc[circles["row"], column].to_numpy() > 0
        if (found := np.count_nonzero(reads[detected])) < MIN_MATCHED_SHARE * detected.sum():
            raise InputError(
                f"{path} has a junction at only {share_of(int(found), detected.sum())} of its sample. "
                "It may be for another genome build. Its chromosomes are named like "
                f"{quoted(junctions['chrom'][0])} and the counts' like {quoted(circles['chrom'][0])}."
            )
        linear[circles["row"], column] = reads
    linear[~(linear > 0).any(axis=1)] = np.nan
    return linear


def _reads_at(junctions: pd.DataFrame, side: str, chromosomes: pd.Series, positions: pd.Series) -> np.ndarray:
    near = junctions[junctions[side].isin(positions)]
    sums = near.groupby(["chrom", side])["reads"].sum()
    return sums.reindex(pd.MultiIndex.from_arrays([chromosomes, positions]), fill_value=0).to_numpy()


def read_gene_files(files: dict[str, Path]) -> tuple[pd.DataFrame, str]:
    """Return a matrix of gene counts, each sample's from the column that fits its library, and a note."""
    columns: dict[str, pd.Series] = {}
    strands: Counter[str] = Counter()
    for sample, path in files.items():
        table = _read(path, _GENE_COLUMNS, "ReadsPerGene.out.tab").set_index("gene_id")
        table = table.drop(["N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"], errors="ignore")
        first = next(iter(columns), sample)
        if table.index.has_duplicates or not table.index.equals(columns.get(first, table).index):
            raise InputError(
                f"{path} repeats genes, or lists others than {files[first]}. "
                "It may be truncated, or made with another annotation."
            )
        stranded = table[["forward", "reverse"]].sum()
        strand = str(stranded.idxmax()) if stranded.max() > _STRANDED_SHARE * stranded.sum() else "unstranded"
        columns[sample] = table[strand]
        strands[strand] += 1
    kinds = " and ".join(f"{strand} for {counted(number, 'sample')}" for strand, number in strands.items())
    return pd.DataFrame(columns), f"The gene counts come from STAR's files, read as {kinds}."


def _read(path: Path, columns: tuple[str, ...], kind: str) -> pd.DataFrame:
    data = read_bytes(path, limits.MAX_LONG_ROWS)
    types = dict.fromkeys(columns, pa.uint32()) | {columns[0]: pa.string()}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=columns, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter="\t"),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=[]),
        )
    except pa.ArrowInvalid:
        table = None
    if not table:
        raise InputError(
            f"{path} is not STAR's {kind}, which has {len(columns)} columns between tabs and no header. "
            "It may be truncated. Give the file as STAR wrote it."
        )
    frame = table.to_pandas(use_threads=False).astype(dict.fromkeys(columns[1:], "int64"))
    return frame.assign(**{columns[0]: frame[columns[0]].str.strip()})
