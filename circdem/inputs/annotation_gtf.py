"""Reading the exons and genes of a GTF file, a block of lines at a time."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from circdem.errors import InputError
from circdem.inputs import limits
from circdem.inputs.opening import require_file

MAX_GTF_BYTES = 5_000_000_000
BLOCK_CHARACTERS = 16_000_000

GENE_KEY = ["chrom", "strand", "gene_id"]
_ATTRIBUTES = ["gene_id", "gene_name", "gene", "transcript_id"]
_VALID_LINE = re.compile(r"\s*|#.*|([^\t]*\t){3}(\d+\t){2}[-+.\deE]*\t[^\t]*\t[.\d]?\t[^\t]*")


class GeneModels(NamedTuple):
    """Tables with ``chrom, start, end, strand, gene_id``. Both ends are 1-based and included.

    A gene runs from the first base of its exons to the last, and has a row for each chromosome and strand
    that it lies on. Its ``gene`` is its symbol, or else its id. A strand is ``+``, ``-`` or empty.
    """

    genes: pd.DataFrame
    transcripts: pd.DataFrame
    exons: pd.DataFrame


def read_gene_models(gtf: Path) -> GeneModels:
    """Return the genes, transcripts and distinct exons that the ``exon`` lines of a GTF file describe."""
    transcripts, exons = [], []
    for first_line, text in _blocks(gtf):
        if len(block := _exon_lines(text, first_line, gtf)):
            transcripts.append(_spans(block, [*GENE_KEY, "transcript_id"]))
            exons.append(block[[*GENE_KEY, "start", "end"]].drop_duplicates())
    if not exons:
        raise InputError(
            f"{gtf} has no exon lines with a gene_id. Give the whole gene annotation in GTF format, "
            "not GFF3 or a list of genes alone."
        )
    spans = _spans(pd.concat(transcripts), [*GENE_KEY, "transcript_id"])
    genes = _spans(spans, GENE_KEY)[["chrom", "start", "end", "strand", "gene_id", "gene"]]
    genes["gene"] = genes["gene"].fillna(genes["gene_id"])
    return GeneModels(
        genes, spans.drop(columns=["gene", "transcript_id"]), pd.concat(exons).drop_duplicates()
    )


def _spans(table: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    groups = table.groupby(key, sort=False, as_index=False)
    return groups.agg(start=("start", "min"), end=("end", "max"), gene=("gene", "first"))


def _blocks(gtf: Path) -> Iterator[tuple[int, str]]:
    """Yield blocks of whole lines, each with the number of its first line."""
    require_file(gtf)
    limits.refuse_past(MAX_GTF_BYTES, gtf.stat().st_size, "bytes", str(gtf))
    line, size = 1, 0
    try:
        with io.TextIOWrapper(pa.input_stream(gtf), encoding="utf-8-sig") as handle:
            while text := handle.read(BLOCK_CHARACTERS) + handle.readline(limits.MAX_LINE_BYTES):
                size += len(text)
                limits.refuse_past(MAX_GTF_BYTES, size, "bytes once unpacked", str(gtf))
                yield line, text
                line += text.count("\n")
                if not text.endswith("\n") and text.rpartition("\n")[2].count('"') % 2:
                    raise InputError(f"{gtf} is truncated: line {line} stops inside a value. Copy it again.")
    except UnicodeDecodeError:
        raise InputError(f"{gtf} is not UTF-8 text. The name of a gzip file must end in .gz.") from None
    except OSError as error:
        raise InputError(f"{gtf} cannot be read, and may be truncated or damaged: {error}") from None


def _exon_lines(text: str, first_line: int, gtf: Path) -> pd.DataFrame:
    import gtfparse  # most runs read no GTF

    try:
        table = gtfparse.parse_gtf_and_expand_attributes(io.StringIO(text), _ATTRIBUTES, features={"exon"})
    except gtfparse.ParsingError:
        table = None
    if table is None or table[["start", "end"]].isna().any(axis=None):
        for number, line in enumerate(text.split("\n"), start=first_line):
            if not _VALID_LINE.fullmatch(line):
                raise InputError(
                    f"{gtf}, line {number} is not a line of a GTF file, which has nine fields between tabs "
                    "and positions in the fourth and fifth. Is the file truncated, or in another format?"
                )
        if re.search(r"^[^#\s]", text, flags=re.MULTILINE):
            raise InputError(f"{gtf} has a number that cannot be read, in line {first_line} or after it.")
        return pd.DataFrame()  # only comments
    named = table.reindex(columns=_ATTRIBUTES, fill_value="").astype(str)
    # NCBI calls the symbol "gene".
    symbols = named["gene_name"].where(named["gene_name"] != "", named["gene"])
    strands = table["strand"].astype(str)
    exons = named[["gene_id", "transcript_id"]].assign(
        chrom=table["seqname"].astype(str),
        start=table["start"],
        end=table["end"],
        strand=strands.where(strands.isin(["+", "-"]), ""),
        gene=symbols.where(symbols != ""),
    )
    return exons[exons["gene_id"] != ""]
