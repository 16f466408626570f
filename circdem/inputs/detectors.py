"""The files that detectors write for one sample: how each is recognised, and what its rows say."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from circdem.core.errors import InputError
from circdem.inputs import limits
from circdem.inputs.calls import Calls, Field, Fields, read_calls
from circdem.inputs.cells import as_number, find_column, header_key, listed
from circdem.inputs.coordinates import BadRow, DccCoordinates, coordinate_columns, dcc_coordinates_path
from circdem.inputs.tables import open_table

FORMATS = (
    *("matrix", "ciri2", "ciri3", "ciriquant", "circexplorer2"),
    *("dcc", "find_circ", "circompara2", "circrna_finder"),
)

# Files that are laid out like counts of back-spliced reads, and that only their names give away.
_NOT_BACKSPLICE_COUNTS = {
    r"LinearCount": "the host genes' linear reads. Give DCC's CircRNACount",
    r"CircSkipJunctions": "reads that skip the circle. Give DCC's CircRNACount",
    r"filteredJunctions_fw\.bed": "linear reads. Give circRNA_finder's s_filteredJunctions.bed",
    r"\.FSJ_Matrix": "linear reads. Give CIRI3's BSJ_Matrix",
    r"\.grouped\.bed": "the number of tools that found each junction. Give a detector's own output",
}
_CIRI_COLUMNS = ("chr", "circrnastart", "circrnaend", "strand", "junctionreads")
_CIRCEXPLORER_NAME = re.compile(r"(circular_RNA|FUSIONJUNC_\d+)/\d+")
_FIND_CIRC_NAME = re.compile(r".*(circ|norm)_\d+")
_FIND_CIRC_KIND = re.compile("(CIRCULAR|LINEAR)")
_COMPARA_ID = re.compile(r"(.+):(\d+)-(\d+)(?::([+.*-]))?")


def refuse_by_name(path: Path) -> None:
    for pattern, content in _NOT_BACKSPLICE_COUNTS.items():
        if re.search(pattern, path.name):
            raise InputError(f"By its name, {path} counts {content}.")


def recognise(cells: list[str]) -> str | None:
    """The format whose header or first row this is."""
    if len(cells) >= 6 and as_number(cells[1]) is not None and as_number(cells[2]) is not None:
        if _CIRCEXPLORER_NAME.fullmatch(cells[3]):
            return "circexplorer2"
        if len(cells) >= 16 and (_FIND_CIRC_NAME.fullmatch(cells[3]) or _FIND_CIRC_KIND.search(cells[-1])):
            return "find_circ"
        return "circrna_finder" if len(cells) == 6 and cells[5] in ("+", "-", ".") else None
    if len(cells) == 9 and cells[1] == "CIRIquant":
        return "ciriquant"
    keys = [header_key(cell) for cell in cells[:20]]
    if set(_CIRI_COLUMNS) <= set(keys):
        return "ciri3" if "score" in keys else "ciri2"
    if keys[:5] == ["chrom", "start", "end", "name", "nreads"]:
        return "find_circ"
    if keys[:3] == ["chr", "start", "end"] and len(keys) == (5 if "strand" in keys else 4):
        return "dcc"
    return "circompara2" if len(keys) == 2 and keys[0] == "circid" else None


class SampleFile:
    """One sample's detector output."""

    def __init__(self, path: Path, file_format: str | None) -> None:
        refuse_by_name(path)
        self.path = path
        self.table = open_table(path, lambda cells, _: bool(recognise(cells)), max_rows=limits.MAX_FEATURES)
        if self.table.lacks_first_name:
            raise InputError(
                f"{self.table.place(self.table.header_line)} has one cell fewer than the lines below it. "
                "Give the file as the detector wrote it."
            )
        self.format = self._checked_format(file_format)
        self._has_header = all(as_number(cell) is None for cell in self.table.header[1:4])

    def _checked_format(self, asked: str | None) -> str:
        found = recognise(self.table.header)
        if found is None:
            raise InputError(
                f"{self.path} is not one sample's output of a detector that circdem knows "
                f"({', '.join(FORMATS[1:])}). It may be empty or have lost its header; it starts with "
                f"{listed(self.table.header, 6)}. A matrix is given with --counts."
            )
        if asked is None and found == "circrna_finder":
            raise InputError(
                f"{self.path} is a BED file, which several tools write with different scores and starts. "
                "If the score counts back-spliced reads and the start is 0-based, "
                "give --format circrna_finder."
            )
        if asked is None and found == "circompara2":
            raise InputError(
                f"{self.path} does not show whether its starts are 0-based. If CirComPara2 wrote it, "
                "give --format circompara2."
            )
        if asked not in (None, found) and {asked, found} != {"ciri2", "ciri3"}:
            raise InputError(f"--format says {asked}, but {self.path} is laid out as {found} output.")
        return found

    def calls(self) -> Iterator[Calls]:
        table = self.table
        for line, cells in table.rows_above():
            if not cells[0].startswith("#") and sum(cell.isdecimal() for cell in cells) >= 3:
                raise InputError(f"{table.place(line)} is not laid out like the rows below it.")
        beside = dcc_coordinates_path(self.path) if self.format == "dcc" else None
        coordinates = DccCoordinates(beside) if beside else None
        total = 0.0
        for calls in read_calls(table, self._fields(), with_header=not self._has_header):
            total += calls.counts.sum()
            yield self._completed(calls, coordinates) if coordinates else calls
        if table.reading.ends_mid_line:
            for line, cells in deque(table.rows(with_header=not self._has_header), maxlen=1):
                if self._is_cut(cells, total):
                    raise InputError(
                        f"{table.place(line)} is truncated. Copy the file again, or rerun the detector."
                    )

    def _completed(self, calls: Calls, coordinates: DccCoordinates) -> Calls:
        try:
            described = list(map(coordinates.complete, calls.junctions))
        except BadRow as error:
            raise InputError(f"{self.path}: {error}") from None
        return calls._replace(
            junctions=[found for found, _ in described], genes=[gene for _, gene in described]
        )

    def _is_cut(self, last_row: list[str], total: float) -> bool:
        """Whether a file that lacks its last line break, but has every column, is provably incomplete."""
        header = self.table.header
        if self.format == "ciri2" and (names := find_column(header, ["junctionreadsid"])) is not None:
            reads = as_number(last_row[[header_key(name) for name in header].index("junctionreads")])
            return last_row[names].count(",") < (reads or 0)  # a comma follows each read's name
        if self.format == "ciriquant":
            stated = [cells[0] for _, cells in self.table.rows_above() if "##Circular_Reads:" in cells[0]]
            return any((as_number(text.partition(":")[2]) or 0) > 2 * total for text in stated)
        if self.format == "circexplorer2" and len(last_row) == 18:
            introns = re.fullmatch(r".+\|None|.+:(\d+)-(\d+)", last_row[17].strip())
            return not introns or int(introns[1] or 0) > int(introns[2] or 0)
        return False

    def _fields(self) -> Fields:
        header = self.table.header
        match self.format:
            case "ciri2" | "ciri3":
                return _ciri_fields(header)
            case "ciriquant":
                return _CIRIQUANT
            case "circexplorer2" if header[3].startswith("FUSIONJUNC"):
                # Its strand column is always "+", which says nothing.
                return replace(_BED, strand=None, count=Field(3, lambda name: name.partition("/")[2]))
            case "circexplorer2" if len(header) < 15:
                raise InputError(
                    f"{self.path} has {len(header)} of CIRCexplorer2's 18 columns. Is it truncated?"
                )
            case "circexplorer2":
                return replace(_BED, count=Field(12), kind=Field(13), gene=Field(14))
            case "dcc":
                return coordinate_fields(header, len(header) - 1, zero_based=False)
            case "find_circ":
                # Old versions have no category column, and tell the two kinds by name alone.
                has_category = header_key(header[-1]) == "category" or _FIND_CIRC_KIND.search(header[-1])
                return replace(_BED, is_circular=Field(len(header) - 1 if has_category else 3, _if_circular))
            case "circompara2":
                chromosome, start, end, strand = map(_compara_part, range(1, 5))
                return Fields(chromosome, start, end, Field(1), zero_based=True, strand=strand)
        return _BED


def coordinate_fields(header: list[str], count: int, *, zero_based: bool) -> Fields:
    """The fields of a table whose header names its coordinates."""
    chromosome, start, end, *strand = map(Field, coordinate_columns(header))
    return Fields(chromosome, start, end, Field(count), zero_based, strand[0] if strand else None)


def _ciri_fields(header: list[str]) -> Fields:
    keys = [header_key(name) for name in header]
    chromosome, start, end, strand, reads = (Field(keys.index(name)) for name in _CIRI_COLUMNS)
    gene = Field(keys.index("geneid"), _ciri_genes) if "geneid" in keys else None
    kind = Field(keys.index("circrnatype")) if "circrnatype" in keys else None
    return Fields(chromosome, start, end, reads, zero_based=False, strand=strand, gene=gene, kind=kind)


def _ciri_genes(text: str) -> str:
    return "" if text == "n/a" else text.strip().rstrip(",")


def _attribute(attributes: str, name: str) -> str:
    return attributes.partition(f" {name} ")[2].partition(";")[0].strip(' "')


def _bsj(attributes: str) -> str:
    if "rnaser_bsj" in attributes:
        raise BadRow("bsj is an estimate corrected for RNase R, not a count. Run CIRIquant without --RNaseR.")
    if not (reads := _attribute(attributes, "bsj")):
        raise BadRow("the attribute bsj is missing. The file may be truncated.")
    return reads


def _if_circular(text: str) -> str:
    kind = _FIND_CIRC_KIND.search(text) or _FIND_CIRC_NAME.fullmatch(text.strip())
    if kind is None:
        raise BadRow("nothing says whether the junction is circular or linear. The file may be truncated.")
    return kind[1] if kind[1] in ("CIRCULAR", "circ") else ""


def _compara_part(group: int) -> Field:
    def part(identifier: str) -> str:
        parts = _COMPARA_ID.fullmatch(identifier.strip())
        if parts is None:
            raise BadRow("the identifier is not of CirComPara2's form chr:start-end.")
        return parts[group] or ""

    return Field(0, part)


_BED = Fields(Field(0), Field(1), Field(2), count=Field(4), zero_based=True, strand=Field(5))
_CIRIQUANT = Fields(
    chromosome=Field(0),
    start=Field(3),
    end=Field(4),
    count=Field(8, _bsj),
    zero_based=False,
    strand=Field(6),
    gene=Field(8, lambda text: _attribute(text, "gene_name") or _attribute(text, "gene_id")),
    kind=Field(8, lambda text: _attribute(text, "circ_type")),
)
