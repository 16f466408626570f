"""Reading count matrices, detector output and sample sheets. ``docs/reference/inputs.md`` says what is accepted."""

from circdem.inputs.counts import CountMatrix
from circdem.inputs.design import with_design
from circdem.inputs.detectors import FORMATS
from circdem.inputs.reader import input_files, read_matrix, read_study, study_from_frames

__all__ = [
    "FORMATS",
    "CountMatrix",
    "input_files",
    "read_matrix",
    "read_study",
    "study_from_frames",
    "with_design",
]
