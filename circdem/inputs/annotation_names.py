"""Names of circRNAs, such as circBase's, from a BED file or a table."""

import re
from pathlib import Path

import pandas as pd

from circdem.errors import InputError
from circdem.inputs import limits
from circdem.inputs.annotation_positions import (
    MIN_MATCHED_SHARE,
    parse_position,
    position_table,
    share_of,
    strands_agree,
    wrong_genome,
)
from circdem.inputs.cells import as_number, find_column, header_key, is_missing, listed, quoted
from circdem.inputs.coordinates import BadRow, Junction, coordinate_columns, junction
from circdem.inputs.tables import Table, open_table

_NAME_HEADINGS = ("name", "circname", "circrnaname", "circbaseid", "circbase", "circrnaid", "circid", "id")
# How well a row shows where the table starts.
_ABOVE_IDS, _BED_LINE, _COORDINATE_HEADER = 1, 2, 3


def circle_names(circles: pd.DataFrame, path: Path, total: int) -> tuple[pd.DataFrame, list[str]]:
    """Return ``name`` for the circles that the file lists, indexed by ``row``, and notes.

    Both ends must match, and the strands where both are known. The starts may differ by one base, which
    must be the same for the whole file. Several names of one circle are joined by commas.
    `total` is the number of features, including those without a position.
    """
    table = open_table(path, _start_score, max_rows=limits.MAX_FEATURES)
    named = _read_names(table)
    pairs = circles.merge(named, on=["chrom", "end"], suffixes=("", "_file"))
    shifts = pairs["start"] - pairs["start_file"]
    pairs = pairs[shifts == max((0, 1, -1), key=lambda shift: (shifts == shift).sum())]
    on_strand = pairs[strands_agree(pairs)]
    matched = on_strand["row"].nunique()
    # A short list of known circRNAs is no mistake, so the share is that of the smaller side.
    needed = MIN_MATCHED_SHARE * min(len(circles), len(named))
    if matched < needed:
        finding = f"Only {share_of(matched, total)} are among the {len(named):,} that {path} names."
        if pairs["row"].nunique() >= needed:
            raise InputError(f"{finding} Others match on the opposite strand. Check the strands of both.")
        raise wrong_genome(circles, named, path, finding)
    names = on_strand.drop_duplicates(["row", "name"]).groupby("row")["name"].agg(",".join).to_frame()
    return names, [f"Found a name in {path} for {share_of(matched, total)}.", *table.ending_notes()]


def _coordinate_headings(header: list[str]) -> list[int]:
    """Return `coordinate_columns`, also for UCSC's ``chromStart`` and CIRI's ``circRNA_start``."""
    return coordinate_columns([re.sub("^(chrom|circrna)(?=start|end)", "", header_key(h)) for h in header])


def _start_score(cells: list[str], below: list[str]) -> int:
    if _coordinate_headings(cells):
        return _COORDINATE_HEADER
    # One number is enough in a row as wide as the next, or a damaged first line would pass for a title.
    numbers = sum(as_number(text) is not None for text in cells[1:3]) + (len(cells) == len(below))
    if len(cells) >= 3 and numbers >= 2 and not any(map(parse_position, cells[:3])):
        return _BED_LINE
    is_header = len(cells) >= len(below) - 1 and not any(map(parse_position, cells))
    return _ABOVE_IDS if is_header and len(below) > 1 and any(map(parse_position, below)) else 0


def _read_names(table: Table) -> pd.DataFrame:
    """Return the `position_table` of the rows that have a name, with ``name``."""
    position, strand, name = _columns(table)
    junctions: list[Junction] = []
    names = []
    for line, cells in table.rows(with_header=table.score == _BED_LINE):
        if is_missing(cells[name]) or cells[name].strip() in (".", "-"):
            continue
        try:
            junctions.append(_junction([cells[at] for at in position], cells[strand[0]] if strand else ""))
        except BadRow as error:
            raise InputError(f"{table.place(line)}: {error}") from None
        names.append(cells[name].strip())
    if not names:
        raise InputError(f"{table.name} names no circRNA.")
    return position_table(junctions).assign(name=names)


def _junction(position: list[str], strand: str) -> Junction:
    if len(position) == 3:
        return junction(position[0], position[1].strip(), position[2].strip(), strand)
    if not (found := parse_position(position[0])):
        raise BadRow(f"{quoted(position[0])} is not a position like chr1:100-200.")
    return junction(found[0], str(found[1]), str(found[2]), found[3] or strand)


def _columns(table: Table) -> tuple[list[int], list[int], int]:
    """Return the columns of the position (one or three), of the strand (one or none) and of the name."""
    columns = range(len(table.header))
    if table.score == _BED_LINE:
        position = [0, 1, 2]
        values = [{table.header[at], *table.first_values(at)} - {"."} for at in columns]
        strand = [at for at in columns if values[at] and values[at] <= {"+", "-"}]
        if not (others := [at for at in columns[3:] if at not in strand]):
            raise InputError(f"{table.name} has no names. A BED file has them in its fourth column.")
        return position, strand, others[0]

    ids = [at for at in columns if any(map(parse_position, table.first_values(at)[:1]))]
    if not (position := _coordinate_headings(table.header)[:3] or ids[:1]):
        raise InputError(
            f"{table.name} gives no positions. Give a BED file, or a table with a header, a column 'name', "
            "and either the columns chr, start and end or a column of ids like chr1:100-200."
        )
    strand = [at for at in columns if header_key(table.header[at]) == "strand"]
    genes = [at for at in columns if "gene" in header_key(table.header[at])]
    taken = {*position, *strand, *ids, *genes}
    others = [at for at in columns if at not in taken and not table.is_padding(at)]
    headings = [table.header[at] for at in others]
    name = 0 if len(others) == 1 else find_column(headings, _NAME_HEADINGS)
    if name is None:
        raise InputError(
            f"Cannot tell which column of {table.name} holds the names, among {listed(table.header)}. "
            "Call it 'name'."
        )
    return position, strand, others[name]
