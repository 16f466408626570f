"""The report of a benchmark."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from circdem.methods.catalogue import Method
from circdem.report.answer import answer_section, overview_section
from circdem.report.blocks import Section, notes_section
from circdem.report.comparison import ranks_section, similarity_section
from circdem.report.false_calls import calibration_section, false_positive_section
from circdem.report.page import write_page
from circdem.report.power import change_section, definitions_section, performance_section, recall_section
from circdem.report.record import cost_section, failure_section, methods_section, provenance_section
from circdem.report.scores import Scores


@dataclass(frozen=True, eq=False)
class BenchmarkResults:
    """Everything that the report shows.

    Attributes
    ----------
    tables
        The tables of `circdem.evaluation.score_matrix` over all matrices, each led by the columns
        ``source, simulator, samples_per_group, kind, replicate``.
    methods
        The methods in those tables. The published ranks break ties in this order.
    notes
        Skipped cells and caveats, shown last.
    published_definitions
        Whether to show the published form of each metric beside the sound one.
    manifest
        Has ``circdem_version``, ``configuration``, ``inputs`` and ``images``.
    data_sections
        Ready-made sections on the sources and on the simulators' fidelity.
    group_sizes
        The mean number of samples per group for each label of ``samples_per_group``, which orders them.
        Labels without one follow as they first appear.
    """

    tables: dict[str, pd.DataFrame]
    methods: list[Method]
    notes: list[str]
    published_definitions: bool
    manifest: dict[str, Any]
    data_sections: list[Section]
    group_sizes: Mapping[str, float] = field(default_factory=dict)


def benchmark_sections(results: BenchmarkResults) -> list[Section]:
    scores = Scores(results.tables, results.methods, results.published_definitions, results.group_sizes)
    return [
        answer_section(scores),
        overview_section(scores),
        change_section(scores),
        *results.data_sections,
        false_positive_section(scores),
        performance_section(scores),
        calibration_section(scores),
        recall_section(scores),
        definitions_section(scores),
        similarity_section(scores),
        ranks_section(scores),
        cost_section(scores),
        failure_section(scores),
        methods_section(scores),
        provenance_section(results.manifest),
        notes_section(results.notes),
    ]


def write_benchmark_report(folder: Path, results: BenchmarkResults) -> None:
    write_page(
        folder, "Benchmark of differential-expression methods for circRNAs", benchmark_sections(results)
    )
