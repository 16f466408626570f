"""The files that detectors write beside their counts, and those that only their names tell from counts."""

import re
from pathlib import Path

from circdem.errors import InputError
from circdem.inputs.cells import words_of
from circdem.inputs.dcc import dcc_coordinates_path
from circdem.inputs.opening import is_file

_NOT_BACKSPLICE_COUNTS = {
    r"LinearCount": "the host genes' linear reads. Give DCC's CircRNACount",
    r"CircSkipJunctions": "reads that skip the circle. Give DCC's CircRNACount",
    r"filteredJunctions_fw\.bed": "linear reads. Give circRNA_finder's s_filteredJunctions.bed",
    r"FSJ_Matrix": "linear reads. Give CIRI3's BSJ_Matrix",
    r"\.grouped\.bed": "the number of tools that found each junction. Give a detector's own output",
}


def refuse_by_name(path: Path, *, is_matrix: bool) -> None:
    """Refuse a file that is laid out like back-spliced counts, but named like something else."""
    for pattern, content in _NOT_BACKSPLICE_COUNTS.items():
        if re.search(pattern, path.name):
            raise InputError(f"By its name, {path} counts {content}.")
    # One sample's file may be named after a sample called "linear".
    words = set(words_of(path.name)) if is_matrix else set()
    if words & {"linear", "fsj", "linexp"} and not words & {"bsj", "non", "and", "vs", "without"}:
        raise InputError(
            f"By its name, {path} holds linear reads, which belong under --linear. Give back-spliced reads "
            "as the counts. If this file holds them, put 'bsj' in its name."
        )


def linear_path(counts: Path) -> Path | None:
    """The linear counts that DCC, CIRI3 or CirComPara2 wrote with `counts`."""
    name = counts.name.replace("CircRNACount", "LinearCount").replace("BSJ_Matrix", "FSJ_Matrix")
    return _first_file(counts, [counts.with_name(name), *_of_circompara(counts, "ccp_bks_linexp.csv")])


def host_genes_path(counts: Path) -> Path | None:
    """The table of host genes that CIRI3 or CirComPara2 wrote with `counts`."""
    places = ("circ_to_genes.tsv", "../circrna_collection/circrna_gene_annotation/circ_to_genes.tsv")
    of_ciri3 = counts.parent / counts.name.replace(".BSJ_Matrix", "")
    return _first_file(
        counts, [of_ciri3, *(path for place in places for path in _of_circompara(counts, place))]
    )


def companions(counts: Path) -> list[Path]:
    return list(filter(None, [dcc_coordinates_path(counts), linear_path(counts), host_genes_path(counts)]))


def _of_circompara(counts: Path, place: str) -> list[Path]:
    """Its long tables lie one folder below its matrix."""
    return [counts.parent / place, *[counts.parent / ".." / place] * counts.name.startswith("bks.counts")]


def _first_file(counts: Path, paths: list[Path]) -> Path | None:
    return next((path for path in paths if path != counts and is_file(path)), None)
