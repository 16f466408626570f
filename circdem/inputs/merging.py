"""Joining lists of junctions, one per sample, into a matrix."""

import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from circdem.errors import InputError
from circdem.inputs import limits
from circdem.inputs.cells import CountValues, NotACount, counted, find_column, listed, quoted
from circdem.inputs.coordinates import BadRow, Junction, coordinate_columns, junction
from circdem.inputs.counts import CountMatrix, count_matrix
from circdem.inputs.detectors import SampleFile
from circdem.inputs.names import match_samples
from circdem.inputs.sheets import Sheet
from circdem.inputs.tables import Table

_CONVENTION = "Features are named chr:start-end:strand, with both ends 1-based."


class _Calls:
    """The junctions seen so far, and each sample's counts of them. Zeros take no room until the end."""

    def __init__(self, source: str, sample_count: int) -> None:
        self.source = source
        self.sample_count = sample_count
        self.numbers: dict[Junction, int] = {}
        self.annotations: dict[str, list[str]] = {"gene": [], "type": []}
        self.by_sample: dict[str, tuple[array[int], array[float]]] = defaultdict(
            lambda: (array("i"), array("d"))
        )

    def add(self, sample: str, found: Junction, count: float, gene: str = "", kind: str = "") -> None:
        number = self.numbers.get(found)
        if number is None:
            number = self.numbers[found] = len(self.numbers)
            limits.check_shape(len(self.numbers), self.sample_count, self.source)
            self.annotations["gene"].append(gene)
            self.annotations["type"].append(kind)
        elif gene and not self.annotations["gene"][number]:
            self.annotations["gene"][number] = gene
        numbers, counts = self.by_sample[sample]
        numbers.append(number)
        counts.append(count)

    def matrix(self, samples: dict[str, str], notes: list[str]) -> CountMatrix:
        """`samples` gives the sheet's name for each sample to keep. Rows are in the genome's order."""
        seen = list(self.numbers)
        used = np.zeros(len(seen), dtype=bool)
        for sample in samples:
            used[np.asarray(self.by_sample[sample][0])] = True
        same_as = _strands_filled_in([seen[number] for number in np.flatnonzero(used)], notes)
        chromosomes = sorted({found.chromosome for found in same_as}, key=_natural_order)
        rank = {chromosome: position for position, chromosome in enumerate(chromosomes)}
        kept = sorted(set(same_as.values()), key=lambda found: (rank[found.chromosome], found))
        row_of = {found: row for row, found in enumerate(kept)}
        rows = np.array([row_of[same_as[found]] if found in same_as else -1 for found in seen], dtype=np.intp)

        values = np.zeros((len(kept), len(samples)))
        for column, sample in enumerate(samples):
            numbers, counts = map(np.asarray, self.by_sample[sample])
            if repeated := np.flatnonzero(np.bincount(rows[numbers]) > 1).tolist():
                raise InputError(
                    f"{self.source} repeats the junction {kept[repeated[0]]} for {quoted(sample)}."
                )
            values[rows[numbers], column] = counts
        annotations = {
            name: [texts[self.numbers[found]] for found in kept]
            for name, texts in self.annotations.items()
            if any(texts) and name not in samples.values()
        }
        features = list(map(str, kept))
        return count_matrix(values, features, list(samples.values()), annotations, notes, self.source)


def _natural_order(chromosome: str) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", chromosome)] + [
        chromosome
    ]


def _strands_filled_in(junctions: list[Junction], notes: list[str]) -> dict[Junction, Junction]:
    """Each junction's row: its own, or, without a strand, that of the one stranded junction at its place."""
    same_as = {found: found for found in junctions}
    on_both = sum(found.strand == "+" and (*found[:3], "-") in same_as for found in junctions)
    joined = 0
    for found in junctions:
        if not found.strand:
            stranded = [other for strand in "+-" if (other := Junction(*found[:3], strand)) in same_as]
            if len(stranded) == 1:
                same_as[found] = stranded[0]
                joined += 1
    if joined:
        notes.append(f"Took the strand of {counted(joined, 'junction')} from the samples that give one.")
    if on_both:
        notes.append(f"Kept a row per strand for {counted(on_both, 'junction')} reported on both.")
    return same_as


def merge_files(files: dict[str, Path], file_format: str | None, sheet_name: str) -> CountMatrix:
    calls = _Calls(f"The merge of the files in {sheet_name}", len(files))
    formats: dict[str, None] = {}
    prefixed: dict[bool, Path] = {}
    notes = []
    linear_rows = 0
    for sample, path in files.items():
        file = SampleFile(path, file_format)
        lines: dict[Junction, int] = {}
        for line, found, count, gene, kind in file.calls():
            if lines.setdefault(found, line) != line:
                raise InputError(
                    f"{file.table.place(line)} repeats the junction {found} of line {lines[found]}. "
                    "Were several samples' files joined?"
                )
            calls.add(sample, found, count, gene, kind)
        if not lines:
            raise InputError(
                f"{path} lists no circRNA, so {quoted(sample)} has no reads at all. "
                "Check that the detector ran, or take the sample out of the sheet."
            )
        prefixed.setdefault(any(found.chromosome.startswith("chr") for found in lines), path)
        if len(prefixed) > 1:
            raise InputError(
                f"Chromosomes are named like 'chr1' in {prefixed[True]} but like '1' in {prefixed[False]}, "
                "so no junction would match. Use one reference genome for all samples."
            )
        formats[file.format] = None
        linear_rows += file.linear_rows
        notes.extend(file.table.ending_notes())
    notes.insert(0, f"Merged {counted(len(files), 'file')} of {' and '.join(formats)} output. {_CONVENTION}")
    if len(formats) > 1:
        notes.append("The files come from different detectors, whose differences can pass for biology.")
    if linear_rows:
        notes.append(f"Skipped {counted(linear_rows, 'row')} of linear junctions.")
    return calls.matrix({sample: sample for sample in files}, notes)


def long_columns(header: Sequence[str]) -> list[int]:
    """In CirComPara2's long table, the positions of the sample, count and coordinates; else empty."""
    sample, count = find_column(header, ["sampleid"]), find_column(header, ["readcount"])
    if sample is None or count is None or not (coordinates := coordinate_columns(header)):
        return []
    return [sample, count, *coordinates]


def read_long(table: Table, sheet: Sheet) -> CountMatrix:
    """Read a table with a row per sample and junction."""
    sample_column, count_column, *coordinates = long_columns(table.header)
    calls = _Calls(table.name, len(sheet.rows))
    values = CountValues()
    for line, cells in table.rows():
        try:
            found = junction(*[cells[column] for column in coordinates], zero_based=True)
            calls.add(cells[sample_column].strip(), found, values[cells[count_column]])
        except (BadRow, NotACount) as error:
            raise InputError(f"{table.place(line)}: {error}") from None
        limits.refuse_past(limits.MAX_SAMPLES, len(calls.by_sample), "samples", table.name)
    names = list(calls.by_sample)
    matched, notes = match_samples(list(sheet.rows.index), names, sheet.name, table.name)
    if ignored := [name for position, name in enumerate(names) if position not in matched]:
        notes.append(f"Ignored {counted(len(ignored), 'other sample')} of {table.name}: {listed(ignored)}.")
    notes.extend(table.ending_notes())
    notes = [*table.notes(), f"Read {table.name} as CirComPara2's long table. {_CONVENTION}", *notes]
    return calls.matrix({names[position]: sample for position, sample in matched.items()}, notes)
