"""Reading counts, detector output and sample sheets, as ``docs/reference/inputs.md`` describes."""

from circdem.inputs.annotation import annotate
from circdem.inputs.depths import library_size_column, library_sizes
from circdem.inputs.design import with_design
from circdem.inputs.detectors import FORMATS
from circdem.inputs.genes import with_host_counts
from circdem.inputs.groups import order_groups
from circdem.inputs.levels import order_levels
from circdem.inputs.reader import input_files, read_dataset, read_matrix, read_study, study_from_frames
from circdem.inputs.sample_checks import check_samples
from circdem.inputs.star import junction_files, read_junctions

__all__ = [
    "FORMATS",
    "annotate",
    "check_samples",
    "input_files",
    "junction_files",
    "library_size_column",
    "library_sizes",
    "order_groups",
    "order_levels",
    "read_dataset",
    "read_junctions",
    "read_matrix",
    "read_study",
    "study_from_frames",
    "with_design",
    "with_host_counts",
]
