"""One sample's detector output: which format it has, and its junctions."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path

from circdem.errors import InputError
from circdem.inputs import limits
from circdem.inputs.calls import Calls, read_calls
from circdem.inputs.cells import Content, listed, quoted
from circdem.inputs.columns import EXAMPLE, Columns
from circdem.inputs.dcc import dcc_coordinates_path, with_dcc_strands
from circdem.inputs.detectors import DETECTORS, Detector, named_detector, recognise
from circdem.inputs.tables import open_table


def no_circrna(path: Path, sample: str) -> InputError:
    return InputError(
        f"{path} lists no circRNA, so {quoted(sample)} has no reads at all. "
        "Check that the detector ran, or take the sample out of the sheet."
    )


class SampleFile:
    def __init__(self, path: Path, sample: str, file_format: str | None, columns: Columns | None) -> None:
        self.path = path
        is_known = columns.recognises if columns else recognise
        table = open_table(path, lambda cells, _: bool(is_known(cells)), max_rows=limits.MAX_FEATURES)
        if not table.score and all(cells[0].startswith("#") for _, cells in table.reading.preview if cells):
            raise no_circrna(path, sample)
        self.table = table
        # R's row names shift the columns, which does no harm where they are found by their headings.
        first_row = table.with_first_row_as_data() if table.lacks_first_name or columns else table
        self.detector = (
            columns.as_detector() if columns else self._checked_detector(first_row.header, file_format)
        )
        self.fields = self.detector.fields(first_row)
        if not self.fields.has_header:
            self.table = first_row
        elif table.lacks_first_name:
            if not self.detector.recognises(table.header):
                raise InputError(
                    f"{table.place(table.header_line)} has one cell fewer than the lines below it. "
                    "Give the file as the detector wrote it."
                )
            self.fields = self.detector.fields(table)

    def _checked_detector(self, header: list[str], file_format: str | None) -> Detector:
        found, asked = recognise(header), named_detector(file_format)
        if found is None:
            raise InputError(
                f"{self.path} is not one sample's output of a detector that circdem knows "
                f"({', '.join(DETECTORS)}), or it has lost its header; it starts with {listed(header, 6)}. "
                f"For another detector, name the columns by position or heading, as in {EXAMPLE}. "
                "A matrix is given with --counts."
            )
        if file_format is None and found.doubt:
            raise InputError(
                f"{self.path} {found.doubt}, give --format {found.name}. "
                "Otherwise name its columns with --columns."
            )
        if file_format is not None and (asked is None or asked.kin != found.kin):
            raise InputError(
                f"--format says {file_format}, but {self.path} is laid out as {found.name} output."
            )
        return found

    def calls(self, content: Content) -> Iterator[Calls]:
        table = self.table
        for line, cells in table.rows_above():
            numbers = 0 if cells[0].startswith("#") else sum(cell.isdecimal() for cell in cells)
            if numbers >= (2 if len(cells) == len(table.header) else 3):
                raise InputError(f"{table.place(line)} is not laid out like the rows below it.")
        parts = read_calls(table, self.fields, content)
        if self.detector is DETECTORS["dcc"] and (beside := dcc_coordinates_path(self.path)):
            parts = self._with_strands(list(parts), beside)
        total = 0.0
        for calls in parts:
            total += calls.counts.sum()
            yield calls
        if table.reading.ends_mid_line:
            for line, cells in deque(table.rows(with_header=not self.fields.has_header), maxlen=1):
                if self.detector.is_cut(table, cells, total):
                    raise InputError(
                        f"{table.place(line)} is truncated. Copy the file again, or rerun the detector."
                    )

    def _with_strands(self, parts: list[Calls], beside: Path) -> Iterator[Calls]:
        counted = [found for calls in parts for found in calls.junctions]
        stranded, genes = with_dcc_strands(counted, beside, str(self.path))
        end = 0
        for calls in parts:
            start, end = end, end + len(calls.junctions)
            yield calls._replace(junctions=stranded[start:end], texts={"gene": genes[start:end]})
