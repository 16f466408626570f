"""The detectors whose files circdem knows: how each is recognised, and what its columns hold."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from circdem.errors import InputError, did_you_mean
from circdem.inputs.calls import Field, Fields
from circdem.inputs.cells import as_number, header_key, quoted
from circdem.inputs.coordinates import BadRow, coordinate_columns
from circdem.inputs.tables import Table


@dataclass(frozen=True)
class Detector:
    """One format of files with a row per junction of one sample.

    Attributes
    ----------
    recognises
        Whether these cells are the format's header or, if it has none, one of its rows.
    fields
        Where a recognised table keeps each fact.
    is_cut
        Whether a file without a last line break is provably incomplete, from its last row and its reads.
    family
        Formats of one family count alike, and ``--format`` may name either.
    doubt
        Why content alone does not identify the format, so that ``--format`` is needed.
    matrix_file
        The detector's matrix of several samples, if it writes one.
    is_matrix_too
        Whether that matrix has the layout of one sample's file.
    repeats_isoforms
        Whether a junction has a row, with all its reads, for each isoform.
    """

    name: str
    recognises: Callable[[list[str]], bool]
    fields: Callable[[Table], Fields]
    is_cut: Callable[[Table, list[str], float], bool] = lambda _table, _row, _reads: False
    family: str = ""
    doubt: str = ""
    matrix_file: str = ""
    is_matrix_too: bool = False
    repeats_isoforms: bool = False

    @property
    def kin(self) -> str:
        return self.family or self.name


def recognise(cells: list[str]) -> Detector | None:
    return next((detector for detector in DETECTORS.values() if detector.recognises(cells)), None)


def named_detector(file_format: str | None) -> Detector | None:
    """The detector that ``--format`` names; None for ``matrix``."""
    if file_format is not None and file_format.casefold() not in FORMATS:
        raise InputError(
            f"There is no format {quoted(file_format)}; the formats are {', '.join(FORMATS)}."
            f"{did_you_mean(file_format, FORMATS)} For another detector, name its columns with --columns."
        )
    return DETECTORS.get((file_format or "").casefold())


def stated_number(table: Table, name: str) -> float | None:
    """The number in a line such as CIRIquant's ``##Mapped_Reads: 93671342`` above the table."""
    lines = (cells[0] for _, cells in table.rows_above())
    return next((as_number(line.partition(":")[2]) for line in lines if line.startswith(f"##{name}:")), None)


def host_gene(text: str) -> str:
    """A detector's host gene, or empty text for its ways to say that there is none."""
    genes = text.strip().rstrip(",")
    return "" if genes in ("n/a", "/n/a", "N/A", "NA", ".", "not_annotated") else genes


def _keys(cells: list[str]) -> list[str]:
    # R's read.delim turns #junction_reads into X.junction_reads.
    return [header_key(cell.removeprefix("X.")) for cell in cells[:20]]


def _is_bed(cells: list[str]) -> bool:
    return len(cells) >= 6 and as_number(cells[1]) is not None and as_number(cells[2]) is not None


_BED = Fields(tuple(map(Field, (0, 1, 2, 5))), count=Field(4), zero_based=True, has_header=False)

# CIRI, CIRI2 and CIRI3

_CIRI_PLACE = ("chr", "circrnastart", "circrnaend", "strand")


def _is_ciri(cells: list[str]) -> bool:
    return {*_CIRI_PLACE[:3], "junctionreads"} <= set(_keys(cells))


def _ciri_fields(table: Table) -> Fields:
    keys = _keys(table.header)
    texts = {"gene": Field(keys.index("geneid"), host_gene)} if "geneid" in keys else {}
    if "circrnatype" in keys:
        texts["type"] = Field(keys.index("circrnatype"))
    return Fields(
        tuple(Field(keys.index(key)) for key in _CIRI_PLACE if key in keys),
        count=Field(keys.index("junctionreads")),
        linear=Field(keys.index("nonjunctionreads")) if "nonjunctionreads" in keys else None,
        texts=texts,
    )


def _ciri2_is_cut(table: Table, last_row: list[str], _reads: float) -> bool:
    cells = dict(zip(_keys(table.header), last_row, strict=False))
    # A comma follows each read's name.
    return "junctionreadsid" in cells and (
        cells["junctionreadsid"].count(",") < (as_number(cells["junctionreads"]) or 0)
    )


# CIRIquant


def _attribute(attributes: str, name: str) -> str:
    return attributes.partition(f" {name} ")[2].partition(";")[0].strip(' "')


def _bsj(attributes: str) -> str:
    if "rnaser_bsj" in attributes:
        raise BadRow("bsj is an estimate corrected for RNase R, not a count. Run CIRIquant without --RNaseR.")
    if not (reads := _attribute(attributes, "bsj")):
        raise BadRow("the attribute bsj is missing. The file may be truncated.")
    return reads


_CIRIQUANT = Fields(
    tuple(map(Field, (0, 3, 4, 6))),
    count=Field(8, _bsj),
    linear=Field(8, lambda text: _attribute(text, "fsj")),
    texts={
        "gene": Field(8, lambda text: _attribute(text, "gene_name") or _attribute(text, "gene_id")),
        "type": Field(8, lambda text: _attribute(text, "circ_type")),
        "gene_id": Field(8, lambda text: _attribute(text, "gene_id")),
    },
    has_header=False,
)

# CIRCexplorer2

_CIRCEXPLORER_NAME = re.compile(r"(circular_RNA|FUSIONJUNC_\d+)/\d+")


def _circexplorer_fields(table: Table) -> Fields:
    row = table.header
    if row[3].startswith("FUSIONJUNC"):
        # Its strand column is always "+", which says nothing.
        return replace(_BED, place=_BED.place[:3], count=Field(3, lambda name: name.partition("/")[2]))
    if len(row) < 15:
        raise InputError(f"{table.name} has {len(row)} of CIRCexplorer2's 18 columns. Is it truncated?")
    if as_number(row[13]) is not None:
        raise InputError(
            f"{table.place(table.header_line)} does not have CIRCexplorer2's 18 columns in their places. "
            "A spreadsheet may have split it at commas. Give the file as the detector wrote it."
        )
    return replace(_BED, count=Field(12), texts={"gene": Field(14), "type": Field(13)})


def _circexplorer_is_cut(_table: Table, last_row: list[str], _reads: float) -> bool:
    if len(last_row) != 18:
        return False
    introns = re.fullmatch(r".+\|None|.+:(\d{1,15})-(\d{1,15})", last_row[17].strip())
    return not introns or int(introns[1] or 0) > int(introns[2] or 0)


# find_circ

_FIND_CIRC_NAME = re.compile(r".*(circ|norm)_\d+")
_FIND_CIRC_KIND = re.compile("(CIRCULAR|LINEAR)")


def _is_find_circ(cells: list[str]) -> bool:
    if len(cells) >= 16 and _is_bed(cells):
        return bool(_FIND_CIRC_NAME.fullmatch(cells[3]) or _FIND_CIRC_KIND.search(cells[-1]))
    return len(cells) >= 6 and _keys(cells[:5]) == ["chrom", "start", "end", "name", "nreads"]


def _find_circ_fields(table: Table) -> Fields:
    row = table.header
    # Old versions have no category column, and tell the two kinds by name alone.
    has_category = header_key(row[-1]) == "category" or _FIND_CIRC_KIND.search(row[-1])
    is_circular = Field(len(row) - 1 if has_category else 3, _if_circular)
    return replace(_BED, is_circular=is_circular, has_header=not _is_bed(row))


def _if_circular(text: str) -> str:
    kind = _FIND_CIRC_KIND.search(text) or _FIND_CIRC_NAME.fullmatch(text.strip())
    if kind is None:
        raise BadRow("nothing says whether the junction is circular or linear. The file may be truncated.")
    return kind[1] if kind[1] in ("CIRCULAR", "circ") else ""


# DCC


def _is_dcc(cells: list[str]) -> bool:
    keys = _keys(cells)
    return keys[:3] == ["chr", "start", "end"] and len(keys) == (5 if "strand" in keys else 4)


def _dcc_fields(table: Table) -> Fields:
    return Fields(tuple(map(Field, coordinate_columns(table.header))), count=Field(len(table.header) - 1))


# CirComPara2

_COMPARA_ID = re.compile(r"(.+):(\d+)-(\d+)(?::([+.*-]))?")


def _compara_part(group: int) -> Field:
    def part(identifier: str) -> str:
        parts = _COMPARA_ID.fullmatch(identifier.strip())
        if parts is None:
            raise BadRow("the identifier is not of CirComPara2's form chr:start-end.")
        return parts[group] or ""

    return Field(0, part)


DETECTORS = {
    detector.name: detector
    for detector in (
        Detector(
            "ciri2",
            lambda cells: _is_ciri(cells) and "score" not in _keys(cells),
            _ciri_fields,
            _ciri2_is_cut,
            family="ciri",
        ),
        Detector("ciri3", _is_ciri, _ciri_fields, family="ciri", matrix_file="BSJ_Matrix file"),
        Detector(
            "ciriquant",
            lambda cells: len(cells) == 9 and cells[1] == "CIRIquant",
            lambda _: _CIRIQUANT,
            lambda table, _, reads: (stated_number(table, "Circular_Reads") or 0) > 2 * reads,
            matrix_file="count matrix from prep_CIRIquant",
        ),
        Detector(
            "circexplorer2",
            lambda cells: _is_bed(cells) and bool(_CIRCEXPLORER_NAME.fullmatch(cells[3])),
            _circexplorer_fields,
            _circexplorer_is_cut,
            repeats_isoforms=True,
        ),
        Detector("dcc", _is_dcc, _dcc_fields, matrix_file="CircRNACount file", is_matrix_too=True),
        Detector("find_circ", _is_find_circ, _find_circ_fields),
        Detector(
            "circompara2",
            lambda cells: len(cells) == 2 and header_key(cells[0]) == "circid",
            lambda _: Fields(tuple(map(_compara_part, range(1, 5))), count=Field(1), zero_based=True),
            doubt="does not show whether its starts are 0-based. If CirComPara2 wrote it",
            matrix_file="reliable_circexp.csv",
            is_matrix_too=True,
        ),
        Detector(
            "circrna_finder",
            lambda cells: len(cells) == 6 and _is_bed(cells) and cells[5] in ("+", "-", "."),
            lambda _: _BED,
            doubt="is a BED file, which several tools write with different scores and starts. "
            "If the score counts back-spliced reads and the start is 0-based",
        ),
    )
}
FORMATS = ("matrix", *DETECTORS)
