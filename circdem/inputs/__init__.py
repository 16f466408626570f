"""Reading counts, detector output and sample sheets, as ``docs/reference/inputs.md`` describes."""

from circdem.inputs.annotation import annotate, read_genes
from circdem.inputs.counts import CountMatrix
from circdem.inputs.depths import library_sizes
from circdem.inputs.detectors import FORMATS
from circdem.inputs.groups import order_groups
from circdem.inputs.levels import order_levels
from circdem.inputs.reader import input_files, read_dataset, read_matrix, read_study, study_from_frames

__all__ = [
    "FORMATS",
    "CountMatrix",
    "annotate",
    "input_files",
    "library_sizes",
    "order_groups",
    "order_levels",
    "read_dataset",
    "read_genes",
    "read_matrix",
    "read_study",
    "study_from_frames",
]
