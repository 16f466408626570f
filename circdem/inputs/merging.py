"""Joining lists of junctions, one per sample, into a matrix."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import numpy.typing as npt
import pandas as pd

from circdem.core.errors import InputError
from circdem.inputs import limits
from circdem.inputs.calls import Calls, Field, read_calls
from circdem.inputs.cells import counted, find_column, listed, quoted
from circdem.inputs.coordinates import Junction, coordinate_columns, junction_name
from circdem.inputs.counts import CountMatrix, count_matrix
from circdem.inputs.detectors import SampleFile, coordinate_fields
from circdem.inputs.names import match_samples
from circdem.inputs.sheets import Sheet
from circdem.inputs.tables import Table

_CONVENTION = "Features are named chr:start-end:strand, with both ends 1-based."


class _Merge:
    """The junctions seen so far, and each sample's counts of them. Zeros take no room until the end."""

    def __init__(self, source: str, sample_count: int) -> None:
        self.source = source
        self.sample_count = sample_count
        self.numbers: dict[Junction, int] = defaultdict(count().__next__)
        self.genes: list[str] = []
        self.kinds: list[str] = []
        self.by_sample: dict[str, list[tuple[npt.NDArray[np.int32], npt.NDArray[np.float64]]]] = defaultdict(
            list
        )

    def number(self, calls: Calls) -> npt.NDArray[np.int32]:
        """Each call's junction as a number. A junction keeps the annotation that it first came with."""
        known = len(self.numbers)
        numbers = np.array(list(map(self.numbers.__getitem__, calls.junctions)), dtype=np.int32)
        limits.check_shape(len(self.numbers), self.sample_count, self.source)
        distinct, first_rows = np.unique(numbers, return_index=True)
        new_rows = first_rows[distinct >= known].tolist()
        self.genes.extend(calls.genes[row] for row in new_rows)
        self.kinds.extend(calls.kinds[row] for row in new_rows)
        return numbers

    def matrix(self, samples: dict[str, str], origins: dict[str, str], notes: list[str]) -> CountMatrix:
        """`samples` gives the sheet's name for each sample to keep, and `origins` its file."""
        seen = list(self.numbers)
        used = np.zeros(len(seen), dtype=bool)
        for sample in samples:
            for numbers, _ in self.by_sample[sample]:
                used[numbers] = True
        joins = self._strands_filled_in(seen, used, notes)
        used[list(joins)] = False
        kept = _in_genome_order(seen, np.flatnonzero(used).tolist())
        features = [junction_name(seen[number]) for number in kept]
        row_of = np.zeros(len(seen), dtype=np.intp)
        row_of[kept] = np.arange(len(kept))
        row_of[list(joins)] = row_of[list(joins.values())]

        values = np.zeros((len(kept), len(samples)))
        for column, sample in enumerate(samples):
            numbers, counts = map(np.concatenate, zip(*self.by_sample[sample], strict=True))
            for row in np.flatnonzero(np.bincount(row_of[numbers]) > 1):
                raise InputError(
                    f"{origins[sample]} repeats the junction {features[row]} for {quoted(samples[sample])}. "
                    "Were several files joined?"
                )
            values[row_of[numbers], column] = counts
        annotations = {
            name: [texts[number] for number in kept]
            for name, texts in (("gene", self.genes), ("type", self.kinds))
            if any(texts) and name not in samples.values()
        }
        return count_matrix(values, features, list(samples.values()), annotations, notes, self.source)

    def _strands_filled_in(
        self, seen: list[Junction], used: npt.NDArray[np.bool], notes: list[str]
    ) -> dict[int, int]:
        """For each junction without a strand, the stranded one at its place, if there is just one."""

        def at_place(found: Junction, strands: str) -> list[int]:
            numbers = [self.numbers.get((*found[:3], strand)) for strand in strands]
            return [number for number in numbers if number is not None and used[number]]

        joins = {}
        on_both = 0
        for number in np.flatnonzero(used).tolist():
            found = seen[number]
            if found[3] == "+":
                on_both += len(at_place(found, "-"))
            elif not found[3] and len(stranded := at_place(found, "+-")) == 1:
                joins[number] = stranded[0]
        if joins:
            notes.append(
                f"Took the strand of {counted(len(joins), 'junction')} from the samples that give one."
            )
        if on_both:
            notes.append(f"Kept a row per strand for {counted(on_both, 'junction')} reported on both.")
        return joins


def _in_genome_order(seen: list[Junction], numbers: list[int]) -> list[int]:
    by_chromosome = defaultdict(list)
    for number in numbers:
        by_chromosome[seen[number][0]].append(number)
    return [
        number
        for chromosome in sorted(by_chromosome, key=_natural_order)
        for number in sorted(by_chromosome[chromosome], key=seen.__getitem__)
    ]


def _natural_order(chromosome: str) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", chromosome)] + [
        chromosome
    ]


def merge_files(files: dict[str, Path], file_format: str | None, sheet_name: str) -> CountMatrix:
    merge = _Merge(f"The merge of the files in {sheet_name}", len(files))
    formats: dict[str, None] = {}
    prefixed: dict[bool, Path] = {}
    notes = []
    linear_rows = 0
    for sample, path in files.items():
        file = SampleFile(path, file_format)
        chromosomes: set[str] = set()
        for calls in file.calls():
            merge.by_sample[sample].append((merge.number(calls), calls.counts))
            chromosomes.update(found[0] for found in calls.junctions)
            linear_rows += calls.linear_rows
        if not chromosomes:
            raise InputError(
                f"{path} lists no circRNA, so {quoted(sample)} has no reads at all. "
                "Check that the detector ran, or take the sample out of the sheet."
            )
        prefixed.setdefault(any(name.startswith("chr") for name in chromosomes), path)
        if len(prefixed) > 1:
            raise InputError(
                f"Chromosomes are named like 'chr1' in {prefixed[True]} but like '1' in {prefixed[False]}, "
                "so no junction would match. Use one reference genome for all samples."
            )
        formats[file.format] = None
        notes.extend(file.table.ending_notes())
    notes.insert(0, f"Merged {counted(len(files), 'file')} of {' and '.join(formats)} output. {_CONVENTION}")
    if len(formats) > 1:
        notes.append("The files come from different detectors, whose differences can pass for biology.")
    if linear_rows:
        notes.append(f"Skipped {counted(linear_rows, 'row')} of linear junctions.")
    origins = {sample: str(path) for sample, path in files.items()}
    return merge.matrix({sample: sample for sample in files}, origins, notes)


def long_columns(header: Sequence[str]) -> list[int]:
    """In CirComPara2's long table, the positions of the sample and the count; in any other, nothing."""
    sample, reads = find_column(header, ["sampleid"]), find_column(header, ["readcount"])
    return [] if sample is None or reads is None or not coordinate_columns(header) else [sample, reads]


def read_long(table: Table, sheet: Sheet) -> CountMatrix:
    """Read a table with a row per sample and junction."""
    sample_column, count_column = long_columns(table.header)
    fields = replace(
        coordinate_fields(table.header, count_column, zero_based=True), sample=Field(sample_column)
    )
    merge = _Merge(table.name, len(sheet.rows))
    for calls in read_calls(table, fields):
        numbers = merge.number(calls)
        codes, distinct = pd.factorize(np.array(calls.samples, dtype=object))
        for code, sample in enumerate(distinct):
            rows = codes == code
            merge.by_sample[sample].append((numbers[rows], calls.counts[rows]))
            limits.refuse_past(limits.MAX_SAMPLES, len(merge.by_sample), "samples", table.name)
    names = list(merge.by_sample)
    matched, notes = match_samples(list(sheet.rows.index), names, sheet.name, table.name)
    if ignored := [name for position, name in enumerate(names) if position not in matched]:
        notes.append(f"Ignored {counted(len(ignored), 'other sample')} of {table.name}: {listed(ignored)}.")
    notes.extend(table.ending_notes())
    notes = [*table.notes(), f"Read {table.name} as CirComPara2's long table. {_CONVENTION}", *notes]
    samples = {names[position]: sample for position, sample in matched.items()}
    return merge.matrix(samples, dict.fromkeys(samples, table.name), notes)
