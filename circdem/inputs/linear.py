"""The linear layer: reads of the linear transcript at each circle, from the first source that has them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import numpy.typing as npt
import pandas as pd

from circdem.core.dataset import Dataset
from circdem.errors import InputError
from circdem.inputs.alignment import matching_rows
from circdem.inputs.cells import listed, quoted
from circdem.inputs.companions import linear_path
from circdem.inputs.count_tables import CountTable
from circdem.inputs.counts import RawMatrix
from circdem.inputs.merging import merge_files
from circdem.inputs.sheets import Sheet
from circdem.inputs.star import junction_files, linear_from_junctions

LINEAR_NOTE = "The linear counts come from"
# Fewer known cells than this can all be 0 in a sound sample.
_MIN_KNOWN = 10

# Values shaped like the counts, and where they came from.
_Found = tuple[npt.NDArray[np.float64], str]


def with_given_linear(dataset: Dataset, sheet: Sheet, source: Path | pd.DataFrame) -> Dataset:
    """Return `dataset` with the linear counts of `source`. Any mismatch is an `InputError`."""
    return with_linear(dataset, *_aligned(CountTable(source, "linear").read(sheet), dataset))


def with_found_linear(dataset: Dataset, sheet: Sheet, matrix: RawMatrix, files: list[Path]) -> Dataset:
    """Return `dataset` with the detector's linear counts, or else those of the sheet's STAR junctions.

    Nobody asked for these, so a mismatch goes into ``layer_problems``. `files` are those of the counts.
    """
    sources: list[Callable[[], _Found | None]] = [
        lambda: _within(matrix),
        lambda: _beside(dataset, sheet, files),
        lambda: _from_star(dataset),
    ]
    for source in sources:
        try:
            if found := source():
                return with_linear(dataset, *found)
        except InputError as problem:
            dataset = with_problem(dataset, "linear", problem)
    return dataset


def with_problem(dataset: Dataset, layer: str, problem: InputError) -> Dataset:
    note = f"The {layer.removesuffix('s')} counts were not used. {problem}"
    problems = {layer: str(problem), **dataset.layer_problems}
    return replace(dataset, layer_problems=problems, notes=tuple(dict.fromkeys([*dataset.notes, note])))


def with_linear(dataset: Dataset, values: npt.NDArray[np.float64], source: str) -> Dataset:
    """Return `dataset` with `values` as its linear layer, if they can be linear counts."""
    counts = dataset.counts
    known = ~np.isnan(values)
    without_reads = ~(values > 0).any(axis=0)
    if not without_reads.all():
        without_reads &= known.sum(axis=0) >= _MIN_KNOWN
    if without_reads.any():
        raise InputError(
            f"There is no linear read for {listed(list(counts.columns[np.flatnonzero(without_reads)]))} in "
            f"{source}. Check that the detector counted them: CIRIquant does not under --no-fsj."
        )
    if ((values == counts.to_numpy()) | ~known).all():
        raise InputError(
            f"The linear counts in {source} equal the back-spliced counts. Is it the right file?"
        )
    unknown = known.size - np.count_nonzero(known)
    gaps = f"; {unknown:,} of {known.size:,} are unknown" if unknown else ""
    notes = [note for note in dataset.notes if not note.startswith(LINEAR_NOTE)]
    layer = pd.DataFrame(np.rint(values, out=values), index=counts.index, columns=counts.columns, copy=False)
    return replace(
        dataset,
        layers={**dataset.layers, "linear": layer},
        layer_problems={name: text for name, text in dataset.layer_problems.items() if name != "linear"},
        notes=(*notes, f"{LINEAR_NOTE} {source}{gaps}."),
    )


def _within(matrix: RawMatrix) -> _Found | None:
    if matrix.linear_problem:
        raise InputError(matrix.linear_problem)
    return None if matrix.linear is None else (matrix.linear, matrix.linear_source)


def _beside(dataset: Dataset, sheet: Sheet, files: list[Path]) -> _Found | None:
    paths = list(filter(None, map(linear_path, files)))
    if len(files) == len(paths) and len(set(paths)) == 1:
        return _aligned(CountTable(paths[0], "linear").read(sheet), dataset)
    if 1 < len(set(paths)) == len(files):
        matrix = merge_files(dict(zip(sheet.rows.index, paths, strict=True)), sheet.name, "linear")
        matrix.source = f"the {paths[0].name} file of each sample"
        return _aligned(matrix, dataset)
    if paths and len(paths) < len(files):
        raise InputError(f"{paths[0]} holds one sample's linear counts, but others have no such file.")
    return None


def _from_star(dataset: Dataset) -> _Found | None:
    files = junction_files(dataset)
    return (linear_from_junctions(dataset, files), "STAR's spliced junctions") if files else None


def _aligned(matrix: RawMatrix, dataset: Dataset) -> _Found:
    matrix.skip_summary_rows()
    features = dataset.counts.index
    rows = matching_rows(features, matrix.features)
    if (rows < 0).all():
        raise InputError(
            f"No feature of the counts, such as {quoted(features[0])}, is in {matrix.source}, which has "
            f"{listed(matrix.features, 3)}. Both must name the same junctions. Gene counts go under --genes."
        )
    values = matrix.values[np.ix_(rows, pd.Index(matrix.samples).get_indexer(dataset.counts.columns))]
    values[rows < 0] = np.nan
    return values, matrix.source
