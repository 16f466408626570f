"""The commands as functions, for notebooks; docs/guide/python.md shows them in use."""

import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from circdem import inputs
from circdem.commands.advice_plan import plan_advice
from circdem.commands.advice_record import advice_record
from circdem.commands.advice_wording import real_result, summary
from circdem.commands.configuration import Execution
from circdem.commands.experiment import Design
from circdem.commands.sources import Source, hash_files
from circdem.core.errors import CircdemError
from circdem.core.names import Names, as_names
from circdem.core.study import MIN_DETECTIONS, Study
from tasks.advice import run_advice
from tasks.analysis import run_analysis
from tasks.session import RunOptions

FilePath = str | PathLike[str]
Data = pd.DataFrame | FilePath


@dataclass(frozen=True, eq=False)
class Advice:
    """What `advise` found.

    Attributes
    ----------
    method, results
        The advised id and its table for the real counts; both None if no method is adequate.
    evidence
        The content of ``advice.json``.
    """

    method: str | None
    results: pd.DataFrame | None = field(repr=False)
    evidence: dict[str, Any] = field(repr=False)


def _path_or_frame(data: Data) -> Any:
    return data if isinstance(data, pd.DataFrame) else Path(data).expanduser()


def read_study(
    counts: Data | None,
    samples: Data,
    *,
    reference: str | None = None,
    compare: Names | None = None,
    file_format: str | None = None,
) -> Study:
    """Read and check two groups of samples as the commands do, without filtering.

    Parameters
    ----------
    counts
        A matrix with features in rows, or None if the sheet's ``file`` column names detector output.
    samples
        The sample sheet. In a data frame, identifiers may be in the index or in a column.
    reference, compare, file_format
        As ``--reference``, ``--compare`` and ``--format``.
    """
    sheet, groups = _path_or_frame(samples), as_names(compare) or None
    if isinstance(counts, pd.DataFrame):
        return inputs.study_from_frames(counts, sheet, reference=reference, compare=groups)
    path = None if counts is None else _path_or_frame(counts)
    return inputs.read_study(path, sheet, reference=reference, compare=groups, file_format=file_format)


def _source(counts: Data | None, samples: Data, **reading: Any) -> Source:
    study = read_study(counts, samples, **reading)
    if isinstance(counts, pd.DataFrame) or isinstance(samples, pd.DataFrame):
        return Source("study", study)
    files = inputs.input_files(None if counts is None else _path_or_frame(counts), _path_or_frame(samples))
    return Source("study", study, hash_files(files))


def _execution(runtime: str | None, tools: Sequence[FilePath], **limits: float | None) -> Execution:
    folders = [tools] if isinstance(tools, str | PathLike) else tools
    paths = [Path(folder).expanduser().resolve() for folder in folders]
    return Execution().overridden({"runtime": runtime, "tools": paths, "limits": limits})


@contextmanager
def _folder(outdir: FilePath | None) -> Iterator[Path]:
    if outdir is not None:
        yield Path(outdir).expanduser()
        return
    with tempfile.TemporaryDirectory(prefix="circdem-") as name:
        yield Path(name)


def analyse(
    counts: Data | None,
    samples: Data,
    method: Names,
    *,
    outdir: FilePath | None = None,
    reference: str | None = None,
    compare: Names | None = None,
    file_format: str | None = None,
    paired: bool = False,
    covariates: Names = (),
    library_sizes: bool = False,
    min_samples: int = MIN_DETECTIONS,
    workers: int | None = None,
    runtime: str | None = None,
    tools: Sequence[FilePath] = (),
    time_limit: float | None = None,
    memory_limit: int | None = None,
    quiet: bool = False,
) -> dict[str, pd.DataFrame]:
    """Run methods on real counts, and give each one's table under its id.

    The arguments are those of `read_study` and of ``circdem analyse``. Files are kept only with `outdir`.
    A method that fails is left out with a warning; if all fail, `CircdemError` is raised.
    """
    source = _source(counts, samples, reference=reference, compare=compare, file_format=file_format)
    design = Design(paired, as_names(covariates), library_sizes, min_samples)
    execution = _execution(runtime, tools, seconds=time_limit, memory_mb=memory_limit)
    with _folder(outdir) as folder:
        options = RunOptions(workers, quiet=quiet)
        analysis = run_analysis(source, as_names(method), design, folder, execution, options)
    failures = " ".join(
        f"{name} gave no result ({outcome.status.replace('_', ' ')}): {outcome.message}"
        for name, outcome in analysis.outcomes.items()
        if outcome.table is None
    )
    if not analysis.tables:
        raise CircdemError(failures)
    if failures:
        warnings.warn(failures, stacklevel=2)
    for chosen in analysis.methods:
        if chosen.successor:
            warnings.warn(f"{chosen.id} is superseded by {chosen.successor}. {chosen.defect}", stacklevel=2)
    if not quiet:
        prepared = analysis.prepared
        print(*prepared.study.notes, prepared.direction, prepared.filtering, sep="\n")
    return analysis.tables


def advise(
    counts: Data | None,
    samples: Data,
    *,
    outdir: FilePath | None = None,
    methods: Names = "default",
    seed: int = 1,
    reference: str | None = None,
    compare: Names | None = None,
    file_format: str | None = None,
    paired: bool = False,
    covariates: Names = (),
    library_sizes: bool = False,
    min_samples: int = MIN_DETECTIONS,
    workers: int | None = None,
    runtime: str | None = None,
    tools: Sequence[FilePath] = (),
    time_limit: float | None = None,
    memory_limit: int | None = None,
    quiet: bool = False,
) -> Advice:
    """Find the method to trust for these counts by simulating from them, then run it.

    The arguments are those of `read_study` and of ``circdem advise``. Only with `outdir` is the report
    kept, and can an interrupted call resume. If the advised method fails, `CircdemError` is raised.
    """
    plan = plan_advice(
        _source(counts, samples, reference=reference, compare=compare, file_format=file_format),
        as_names(methods),
        Design(paired, as_names(covariates), library_sizes, min_samples),
        _execution(runtime, tools, seconds=time_limit, memory_mb=memory_limit),
        seed,
    )
    with _folder(outdir) as folder:
        findings = run_advice(plan, folder, RunOptions(workers, quiet=quiet))
    if findings.failed:
        raise CircdemError(real_result(findings))
    if not quiet:
        print(*summary(findings), sep="\n")
    return Advice(findings.race.decision.advised, findings.results, advice_record(findings))
