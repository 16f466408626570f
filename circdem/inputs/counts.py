"""The matrix that every reader ends in, and the checks that it holds raw counts."""

from dataclasses import dataclass, field

import numpy as np
import numpy.typing as npt
import pandas as pd

from circdem.core.names import counted
from circdem.errors import InputError
from circdem.inputs.cells import listed
from circdem.inputs.summary_rows import refuse_unnamed_summary, summary_names

_CELLS_AT_A_TIME = 1_000_000
# Fewer cells than this can all be 0 or 1 by chance.
_MIN_CELLS_TO_JUDGE = 20


@dataclass(eq=False)
class RawMatrix:
    """A table as it was read, before any check of the whole.

    Attributes
    ----------
    source
        What messages call it.
    linear
        Linear reads that stood beside the counts, shaped like `values`. `linear_source` says where, and
        `linear_problem` why there are none although some files have them.
    gene_ids, mapped_reads
        What CIRIquant states for each feature and for each sample.
    """

    source: str
    values: npt.NDArray[np.float64]
    features: list[str]
    samples: list[str]
    annotations: dict[str, list[str]]
    notes: list[str]
    linear: npt.NDArray[np.float64] | None = None
    linear_source: str = ""
    linear_problem: str = ""
    gene_ids: list[str] = field(default_factory=list)
    mapped_reads: dict[str, float] = field(default_factory=dict)

    def keep_rows(self, rows: list[int]) -> None:
        """Keep `rows`, which ascend, without a second copy of the values."""
        for block in self._blocks(len(rows)):
            self.values[block] = self.values[rows[block]]
        self.values = self.values[: len(rows)]
        self.linear = None if self.linear is None else self.linear[rows]
        self.features = [self.features[row] for row in rows]
        self.annotations = {name: [texts[row] for row in rows] for name, texts in self.annotations.items()}
        self.gene_ids = self.gene_ids and [self.gene_ids[row] for row in rows]

    def skip_summary_rows(self) -> None:
        if skipped := summary_names(self.features):
            self.notes.append(skipped_rows_note(skipped, self.source))
            names = set(skipped)
            self.keep_rows([row for row, name in enumerate(self.features) if name not in names])
        if not self.features:
            raise InputError(f"{self.source} has no rows of counts.")

    def as_integers(self, index_name: str) -> tuple[pd.DataFrame, int]:
        """Return the values rounded half to even, in the same memory, and the number that were not whole."""
        whole = self.values.view(np.int64)
        fractions = 0
        for block in self._blocks(len(whole)):
            rounded = np.rint(self.values[block])
            fractions += int(np.count_nonzero(rounded != self.values[block]))
            whole[block] = rounded
        index = pd.Index(self.features, name=index_name, dtype=str)
        return pd.DataFrame(whole, index=index, columns=self.samples, copy=False), fractions

    def _blocks(self, rows: int) -> list[slice]:
        step = max(1, _CELLS_AT_A_TIME // len(self.samples))
        return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def skipped_rows_note(names: list[str], source: str) -> str:
    return f"Skipped the row{'s' * (len(names) > 1)} {listed(names)} of {source}: a summary is no feature."


def repeats_note(rows: int) -> str:
    return f"Skipped {counted(rows, 'row')} that repeated a junction with the same reads, as isoforms do."


def checked_counts(matrix: RawMatrix) -> pd.DataFrame:
    """Return the back-spliced counts of `matrix`, which gives up its values and gains notes."""
    matrix.skip_summary_rows()
    largest = matrix.values.max()
    counts, halves = matrix.as_integers("feature_id")
    if halves and largest <= 1:
        raise InputError(
            f"{matrix.source} holds only values from 0 to 1, which look like ratios. Give raw counts."
        )
    totals = checked_totals(counts, matrix.source)
    if largest == 1 and counts.size >= _MIN_CELLS_TO_JUDGE:
        raise InputError(
            f"Every count in {matrix.source} is 0 or 1, so it records presence and not abundance. "
            "Give counts of reads. CIRIquant writes such values when it cannot parse the reads' names."
        )
    refuse_unnamed_summary(counts, totals, matrix.source)
    if halves:
        matrix.notes.append(
            f"Rounded {counted(halves, 'count')} ending in .5 to the even neighbour, as R does."
        )
    return counts


def checked_totals(counts: pd.DataFrame, source: str) -> npt.NDArray[np.int64]:
    """Return each sample's reads, unless a sample has none or the values are counts per million."""
    values = counts.to_numpy()
    totals = values.sum(axis=0)
    if empty := list(counts.columns[totals == 0]):
        raise InputError(
            f"{source} has no reads at all for {listed(empty)}. Check that the run worked, "
            "or take the sample out of the sheet."
        )
    # Raw counts can lie near a million too, but not this near, and they include single reads.
    gap = np.abs(totals / 1e6 - 1).max()
    if len(totals) > 1 and (gap < 0.0005 or (gap < 0.05 and (values == 1).any(axis=0).mean() < 0.5)):
        raise InputError(
            f"Every sample of {source} sums to about a million, so it holds normalised values (CPM or TPM) "
            "that were rounded. Give raw counts."
        )
    return totals
