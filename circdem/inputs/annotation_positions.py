"""The positions of circRNAs, and the check that a file of annotations is for their genome."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from circdem.core.dataset import Dataset
from circdem.errors import InputError
from circdem.inputs.cells import find_column, quoted
from circdem.inputs.coordinates import BadRow, Junction, coordinate_columns, junction

# Another genome build matches almost nothing, and the right one most circRNAs.
MIN_MATCHED_SHARE = 0.1

_POSITION = re.compile(r"([^\s:|]+?)[:_|](\d+)[-|_:](\d+)(?:[:_|( ]*([-+.*])\)?)?")


def parse_position(text: str) -> Junction | None:
    """Return the junction that an id such as ``chr1:100-200:+`` or ``chr1:100|200`` spells, or None."""
    found = _POSITION.fullmatch(text.strip())
    try:
        return junction(*found.groups("")) if found else None
    except BadRow:
        return None


def position_table(junctions: Iterable[Junction]) -> pd.DataFrame:
    """Return ``chrom, start, end, strand``, where the start is the lower position."""
    ordered = [(chrom, min(ends), max(ends), strand) for chrom, *ends, strand in junctions]
    table = pd.DataFrame(ordered, columns=["chrom", "start", "end", "strand"])
    return table.astype({"chrom": str, "start": "int64", "end": "int64", "strand": str})


def circle_positions(dataset: Dataset) -> pd.DataFrame:
    """Return the `position_table` of the features that have a position, with ``row``, their row's number.

    A position comes from the feature's id or else from its annotation columns, as does the strand.
    """
    annotations = dataset.annotations.reindex(dataset.counts.index).fillna("").astype(str)
    header = list(annotations.columns)
    from_columns = annotations.iloc[:, coordinate_columns(header)[:3]].to_numpy().tolist()
    strand_column = find_column(header, ["strand"])
    strands = [""] * len(annotations) if strand_column is None else annotations.iloc[:, strand_column]
    found = {}
    for row, (name, cells, strand) in enumerate(zip(annotations.index, from_columns, strands, strict=True)):
        if position := parse_position(str(name)) or parse_position(":".join(cells)):
            found[row] = (*position[:3], position[3] or (strand if strand in ("+", "-") else ""))
    if not found:
        raise InputError(
            f"The circRNAs cannot be annotated, because ids such as {quoted(str(annotations.index[0]))} give "
            "no position. Use ids like chr1:100-200, or add the columns chr, start and end to the counts."
        )
    return position_table(found.values()).assign(row=list(found))


def strands_agree(pairs: pd.DataFrame) -> pd.Series:
    """Return whether ``strand`` equals ``strand_file`` in each row. An unknown strand agrees with both."""
    return (pairs["strand"] == pairs["strand_file"]) | (pairs["strand"] == "") | (pairs["strand_file"] == "")


def share_of(matched: int, total: int) -> str:
    return f"{matched:,} of {total:,} circRNAs ({matched / total:.1%})"


def wrong_genome(circles: pd.DataFrame, listed: pd.DataFrame, path: Path, finding: str) -> InputError:
    """Return the error for a file that matches too few circles. `finding` says how many it matches."""
    is_absent = ~circles["chrom"].isin(listed["chrom"].unique())
    if is_absent.mean() < 0.5:
        return InputError(
            f"{finding} It may be for another genome build or species, or be incomplete. "
            "Give a file for the genome that the reads were aligned to."
        )
    ours, theirs = (quoted(table["chrom"].mode()[0]) for table in (circles[is_absent], listed))
    return InputError(
        f"{finding} Chromosomes are named like {ours} in the counts, which {path} lacks; it has names like "
        f"{theirs}. Give a file for the genome that the reads were aligned to, with the same names."
    )
