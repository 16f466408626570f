"""DCC's ``CircCoordinates``, which holds the strands and genes of the rows of its count files."""

import re
from collections.abc import Sequence
from pathlib import Path

from circdem.errors import InputError
from circdem.inputs import limits
from circdem.inputs.calls import Field, Fields, read_calls
from circdem.inputs.cells import find_column
from circdem.inputs.coordinates import Junction, coordinate_columns, junction_name
from circdem.inputs.opening import is_file
from circdem.inputs.tables import open_table

_OPPOSITE = {"+": "-", "-": "+", "": ""}


def dcc_coordinates_path(counts: Path) -> Path | None:
    """The ``CircCoordinates`` file that DCC wrote beside a ``CircRNACount`` or ``LinearCount`` file."""
    beside = counts.parent / re.sub("CircRNACount|LinearCount", "CircCoordinates", counts.name)
    return beside if beside != counts and is_file(beside) else None


def with_dcc_strands(
    counted: Sequence[Junction], path: Path, source: str
) -> tuple[list[Junction], list[str]]:
    """Return the stranded junction and the gene of each row of a count file, from the file at `path`.

    The files pair by the order of their rows, since a locus can be listed once for each strand. The count
    file may have dropped rows, and under DCC's ``-ss`` all its strands are the wrong way round.
    """
    described, genes = _read(path)
    rows = _paired_rows(counted, described)
    if len(rows) < len(counted):
        swapped = _paired_rows([(*found[:3], _OPPOSITE[found[3]]) for found in counted], described)
        rows = max(rows, swapped, key=len)
    if len(rows) < len(counted):
        raise InputError(
            f"{source} lists {junction_name(counted[len(rows)])}, which has no row in {path}. "
            "Both files must come from one run."
        )
    return [described[row] for row in rows], [genes[row] for row in rows]


def _paired_rows(counted: Sequence[Junction], described: list[Junction]) -> list[int]:
    """The row in `described` of each of `counted`, up to the first that has none."""
    rows: list[int] = []
    for row, found in enumerate(described):
        if len(rows) == len(counted):
            break
        wanted = counted[len(rows)]
        if found[:3] == wanted[:3] and wanted[3] in ("", found[3]):
            rows.append(row)
    return rows


def _read(path: Path) -> tuple[list[Junction], list[str]]:
    table = open_table(path, lambda cells, _: len(coordinate_columns(cells)), max_rows=limits.MAX_FEATURES)
    place, gene = coordinate_columns(table.header), find_column(table.header, ["gene"])
    if not table.score and len(table.header) == 6:  # without -an, DCC writes no header
        place, gene = [0, 1, 2, 5], 3
    if len(place) < 4 or gene is None:
        raise InputError(f"{path} lacks the columns Chr, Start, End, Gene and Strand that DCC writes.")
    fields = Fields(
        tuple(map(Field, place)),
        count=Field(0, lambda _: "0"),
        texts={"gene": Field(gene, lambda text: "" if text.strip() == "." else text)},
        has_header=bool(table.score),
    )
    parts = list(read_calls(table, fields))
    genes = [name for calls in parts for name in calls.texts["gene"]]
    return [found for calls in parts for found in calls.junctions], genes
