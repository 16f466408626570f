"""Joining lists of junctions, one per sample, into a matrix."""

import re
from collections import defaultdict
from collections.abc import Collection
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from circdem.core.names import counted
from circdem.errors import InputError
from circdem.inputs import limits
from circdem.inputs.calls import UNREADABLE, Calls, Fields
from circdem.inputs.cells import Content, listed, quoted
from circdem.inputs.columns import Columns
from circdem.inputs.coordinates import Junction, junction_name
from circdem.inputs.counts import RawMatrix, repeats_note
from circdem.inputs.detectors import Detector, stated_number
from circdem.inputs.sample_files import SampleFile, no_circrna

_ANNOTATIONS = ("gene", "type", "gene_id")


class Part(NamedTuple):
    """Some of one sample's junctions, by their numbers in a `Merge`."""

    numbers: npt.NDArray[np.int32]
    counts: npt.NDArray[np.float64]
    linear: npt.NDArray[np.float64] | None

    def where(self, rows: npt.NDArray[np.bool]) -> "Part":
        return Part(self.numbers[rows], self.counts[rows], None if self.linear is None else self.linear[rows])


class Merge:
    """The junctions seen so far, and each sample's counts of them. Zeros take no room until the end."""

    def __init__(self, source: str, sample_count: int, content: Content) -> None:
        self.source = source
        self.sample_count = sample_count
        self.content = content
        self.numbers: dict[Junction, int] = defaultdict(count().__next__)
        self.annotations: dict[str, list[str]] = {name: [] for name in _ANNOTATIONS}
        self.by_sample: dict[str, list[Part]] = defaultdict(list)

    def number(self, calls: Calls) -> Part:
        """The calls with each junction as a number. A junction keeps its first annotation."""
        known = len(self.numbers)
        numbers = np.array(list(map(self.numbers.__getitem__, calls.junctions)), dtype=np.int32)
        limits.check_shape(len(self.numbers), self.sample_count, self.source)
        distinct, first_rows = np.unique(numbers, return_index=True)
        new_rows = first_rows[distinct >= known].tolist()
        for name, so_far in self.annotations.items():
            texts = calls.texts.get(name)
            so_far.extend([texts[row] for row in new_rows] if texts else [""] * len(new_rows))
        return Part(numbers, calls.counts, calls.linear)

    def keep(self, numbers: Collection[int]) -> None:
        is_kept = np.zeros(len(self.numbers), dtype=bool)
        is_kept[list(numbers)] = True
        for parts in self.by_sample.values():
            parts[:] = [part.where(is_kept[part.numbers]) for part in parts]

    def matrix(
        self,
        samples: dict[str, str],
        origins: dict[str, str],
        notes: list[str],
        *,
        with_isoforms: Collection[str] = (),
    ) -> RawMatrix:
        """`samples` gives the sheet's name for each sample to keep, and `origins` its file.

        The samples of `with_isoforms` may repeat a junction with the same count.
        """
        seen = list(self.numbers)
        used = np.zeros(len(seen), dtype=bool)
        for sample in samples:
            for part in self.by_sample[sample]:
                used[part.numbers] = True
        joins = self._strands_filled_in(seen, used, notes)
        used[list(joins)] = False
        kept = _in_genome_order(seen, np.flatnonzero(used).tolist())
        features = [junction_name(seen[number]) for number in kept]
        row_of = np.zeros(len(seen), dtype=np.intp)
        row_of[kept] = np.arange(len(kept))
        row_of[list(joins)] = row_of[list(joins.values())]

        shape = (len(kept), len(samples))
        values = np.full(shape, np.nan) if self.content == "linear" else np.zeros(shape)
        annotations = {
            name: [texts[number] for number in kept]
            for name, texts in self.annotations.items()
            if any(texts) and name not in samples.values()
        }
        gene_ids = annotations.pop("gene_id", [])
        matrix = RawMatrix(
            self.source, values, features, list(samples.values()), annotations, notes, gene_ids=gene_ids
        )
        rows = {
            sample: np.concatenate([row_of[part.numbers] for part in self.by_sample[sample]])
            for sample in samples
        }
        repeats = 0
        for column, (sample, at) in enumerate(rows.items()):
            values[at, column] = counts = np.concatenate([part.counts for part in self.by_sample[sample]])
            repeated = np.bincount(at)[at] > 1
            if sample in with_isoforms:
                repeats += int(repeated.sum()) - len(set(at[repeated]))
                repeated &= values[at, column] != counts
            for row in at[repeated]:
                raise InputError(
                    f"{origins[sample]} repeats the junction {features[row]} for {quoted(samples[sample])}. "
                    "Were several files joined?"
                )
        if repeats:
            notes.append(repeats_note(repeats))
        self._add_linear(matrix, rows, origins)
        return matrix

    def _add_linear(
        self, matrix: RawMatrix, rows: dict[str, npt.NDArray[np.intp]], origins: dict[str, str]
    ) -> None:
        """A junction that a sample's list lacks has no back-spliced read, and unknown linear reads."""
        parts = {
            sample: [part.linear for part in self.by_sample[sample] if part.linear is not None]
            for sample in rows
        }
        if without := [sample for sample in rows if not parts[sample]]:
            if len(without) < len(rows):
                matrix.linear_problem = (
                    f"The files of {listed(without)} have no linear counts, unlike the others."
                )
            return
        linear = np.full(matrix.values.shape, np.nan)
        for column, (sample, at) in enumerate(rows.items()):
            linear[at, column] = counts = np.concatenate(parts[sample])
            for row in at[counts == UNREADABLE]:
                matrix.linear_problem = (
                    f"In {origins[sample]}, the linear count of {matrix.features[row]} "
                    "is not a whole number of reads. Give the file as the detector wrote it."
                )
                return
        matrix.linear = linear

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


def naming_note(fields: Fields, *, is_base_known: bool = True) -> str:
    if len(fields.place) == 1:
        return "Features keep their identifiers."
    positions = "both ends 1-based" if is_base_known else "the positions as they were written"
    return f"Features are named chr:start-end:strand, with {positions}."


def merge_files(
    files: dict[str, Path],
    sheet_name: str,
    content: Content,
    file_format: str | None = None,
    columns: Columns | None = None,
) -> RawMatrix:
    merge = Merge(f"The merge of the files in {sheet_name}", len(files), content)
    detectors: dict[str, Detector] = {}
    mapped_reads: dict[str, float] = {}
    prefixed: dict[bool, Path] = {}
    notes = []
    skipped_rows = 0
    for sample, path in files.items():
        file = SampleFile(path, sample, file_format, columns)
        chromosomes: set[str] = set()
        for calls in file.calls(content):
            merge.by_sample[sample].append(merge.number(calls))
            chromosomes.update(found[0] for found in calls.junctions)
            skipped_rows += calls.skipped_rows
        if not chromosomes:
            raise no_circrna(path, sample)
        prefixed.setdefault(any(name.startswith("chr") for name in chromosomes), path)
        if len(prefixed) > 1:
            raise InputError(
                f"Chromosomes are named like 'chr1' in {prefixed[True]} but like '1' in {prefixed[False]}, "
                "so no junction would match. Use one reference genome for all samples."
            )
        detectors[sample] = file.detector
        if mapped := stated_number(file.table, "Mapped_Reads"):
            mapped_reads[sample] = mapped
        notes.extend(file.table.ending_notes())
    names = list(dict.fromkeys(detector.name for detector in detectors.values()))
    kind = "as --columns describes them" if columns else f"of {' and '.join(names)} output"
    naming = naming_note(file.fields, is_base_known=not columns or columns.zero_based)
    notes.insert(0, f"Merged {counted(len(files), 'file')} {kind}. {naming}")
    if len(names) > 1:
        notes.append("The files come from different detectors, whose differences can pass for biology.")
    if skipped_rows:
        notes.append(f"Skipped {counted(skipped_rows, 'row')} of linear junctions.")
    matrix = merge.matrix(
        {sample: sample for sample in files},
        {sample: str(path) for sample, path in files.items()},
        notes,
        with_isoforms={sample for sample, detector in detectors.items() if detector.repeats_isoforms},
    )
    matrix.mapped_reads, matrix.linear_source = mapped_reads, f"the files {kind}"
    if matrix.linear is not None and len({detector.kin for detector in detectors.values()}) > 1:
        matrix.linear, matrix.linear_problem = None, f"{' and '.join(names)} count linear reads differently."
    return matrix
