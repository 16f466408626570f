"""The files that detectors write for one sample: how each is recognised, and what its rows say."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from circdem.errors import InputError
from circdem.inputs import limits
from circdem.inputs.cells import CountValues, NotACount, as_number, find_column, header_key, listed
from circdem.inputs.coordinates import (
    BadRow,
    DccCoordinates,
    Junction,
    coordinate_columns,
    dcc_coordinates_path,
    junction,
)
from circdem.inputs.tables import open_table

FORMATS = (
    *("matrix", "ciri2", "ciri3", "ciriquant", "circexplorer2"),
    *("dcc", "find_circ", "circompara2", "circrna_finder"),
)

# A junction, the text of its count, its gene and its type.
Call = tuple[Junction, str, str, str]
RowReader = Callable[[list[str]], Call | None]

# Files that are laid out like counts of back-spliced reads, and that only their names give away.
_NOT_BACKSPLICE_COUNTS = {
    r"LinearCount": "the host genes' linear reads. Give DCC's CircRNACount",
    r"CircSkipJunctions": "reads that skip the circle. Give DCC's CircRNACount",
    r"filteredJunctions_fw\.bed": "linear reads. Give circRNA_finder's s_filteredJunctions.bed",
    r"\.FSJ_Matrix": "linear reads. Give CIRI3's BSJ_Matrix",
    r"\.grouped\.bed": "the number of tools that found each junction. Give a detector's own output",
}
_CIRI_COLUMNS = ("chr", "circrnastart", "circrnaend", "strand", "junctionreads")
_GTF_ATTRIBUTE = re.compile(r'(\w+) +"?([^";]*)"? *(?:;|\Z)')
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
        self.linear_rows = 0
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

    def calls(self) -> Iterator[tuple[int, Junction, float, str, str]]:
        """The line, junction, count, gene and type of each circular row."""
        table = self.table
        for line, cells in table.rows_above():
            if not cells[0].startswith("#") and sum(cell.isdecimal() for cell in cells) >= 3:
                raise InputError(f"{table.place(line)} is not laid out like the rows below it.")
        read = self._row_reader()
        values = CountValues()
        line, cells, total = table.header_line, [], 0.0
        for line, cells in table.rows(with_header=not self._has_header):
            try:
                if call := read(cells):
                    total += (count := values[call[1]])
                    yield line, call[0], count, call[2].strip(), call[3].strip()
                else:
                    self.linear_rows += 1
            except (BadRow, NotACount) as error:
                raise InputError(f"{table.place(line)}: {error}") from None
        if cells and table.reading.ends_mid_line and self._is_cut(cells, total):
            raise InputError(
                f"{self.path} is truncated in line {line}. Copy it again, or rerun the detector."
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

    def _row_reader(self) -> RowReader:
        header = self.table.header
        if self.format in ("ciri2", "ciri3"):
            return _ciri_reader(header)
        if self.format == "dcc":
            return _dcc_reader(header, dcc_coordinates_path(self.path))
        if self.format == "circexplorer2":
            is_parsed = header[3].startswith("FUSIONJUNC")
            if not is_parsed and len(header) < 15:
                raise InputError(
                    f"{self.path} has {len(header)} of CIRCexplorer2's 18 columns. Is it truncated?"
                )
            return _circexplorer_parse if is_parsed else _circexplorer_annotate
        return {
            "ciriquant": _ciriquant,
            "find_circ": _find_circ,
            "circompara2": _circompara,
            "circrna_finder": _bed,
        }[self.format]


def _ciri_reader(header: list[str]) -> RowReader:
    keys = [header_key(name) for name in header]
    chromosome, start, end, strand, reads = map(keys.index, _CIRI_COLUMNS)
    gene, kind = find_column(header, ["geneid"]), find_column(header, ["circrnatype"])

    def read(cells: list[str]) -> Call:
        genes = "" if gene is None else cells[gene].strip().rstrip(",")
        return (
            junction(cells[chromosome], cells[start], cells[end], cells[strand]),
            cells[reads],
            "" if genes == "n/a" else genes,
            "" if kind is None else cells[kind],
        )

    return read


def _dcc_reader(header: list[str], coordinates_path: Path | None) -> RowReader:
    columns = coordinate_columns(header)
    coordinates = DccCoordinates(coordinates_path) if coordinates_path else None

    def read(cells: list[str]) -> Call:
        counted = junction(*(cells[column] for column in columns))
        stranded, gene = coordinates.complete(counted) if coordinates else (counted, "")
        return stranded, cells[-1], gene, ""

    return read


def _ciriquant(cells: list[str]) -> Call:
    attributes = dict(_GTF_ATTRIBUTE.findall(cells[8]))
    if "rnaser_bsj" in attributes:
        raise BadRow("bsj is an estimate corrected for RNase R, not a count. Run CIRIquant without --RNaseR.")
    if "bsj" not in attributes:
        raise BadRow("the attribute bsj is missing. The file may be truncated.")
    gene = attributes.get("gene_name") or attributes.get("gene_id", "")
    return (
        junction(cells[0], cells[3], cells[4], cells[6]),
        attributes["bsj"],
        gene,
        attributes.get("circ_type", ""),
    )


def _circexplorer_annotate(cells: list[str]) -> Call:
    return junction(cells[0], cells[1], cells[2], cells[5], zero_based=True), cells[12], cells[14], cells[13]


def _circexplorer_parse(cells: list[str]) -> Call:
    # Its strand column is always "+", which says nothing.
    return junction(cells[0], cells[1], cells[2], zero_based=True), cells[3].partition("/")[2], "", ""


def _find_circ(cells: list[str]) -> Call | None:
    # Old versions have no category column, and tell the two kinds by name alone.
    kind = _FIND_CIRC_KIND.search(cells[-1]) or _FIND_CIRC_NAME.fullmatch(cells[3].strip())
    if kind is None:
        raise BadRow("neither the name nor the category says whether the junction is circular.")
    return _bed(cells) if kind[1] in ("CIRCULAR", "circ") else None


def _circompara(cells: list[str]) -> Call:
    parts = _COMPARA_ID.fullmatch(cells[0].strip())
    if parts is None:
        raise BadRow("the identifier is not of CirComPara2's form chr:start-end.")
    return junction(parts[1], parts[2], parts[3], parts[4] or "", zero_based=True), cells[1], "", ""


def _bed(cells: list[str]) -> Call:
    return junction(cells[0], cells[1], cells[2], cells[5], zero_based=True), cells[4], "", ""
