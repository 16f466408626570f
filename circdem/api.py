"""The commands as functions; docs/guide/python.md shows them in use. The command line calls these too."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from circdem import inputs
from circdem.commands import advice_wording
from circdem.commands import advise as advising
from circdem.commands import analyse as analysing
from circdem.commands import power as planning
from circdem.commands import qc as checking
from circdem.commands.advice_plan import plan_advice
from circdem.commands.advice_record import advice_record
from circdem.commands.benchmark_plan import read_plan
from circdem.commands.experiment import Data, Experiment, FilePath, Inputs, load_experiment
from circdem.commands.planner import Planner
from circdem.commands.results import folder_of
from circdem.core.declarations import Declared, validate
from circdem.core.locations import DEFAULT_CONFIG, DEFAULT_OUTDIR
from circdem.core.names import Names, as_names
from circdem.core.study import Study
from circdem.errors import CircdemError, did_you_mean
from circdem.execution.estimates import estimate
from circdem.execution.progress import duration
from circdem.execution.settings import Execution, RunOptions
from circdem.inputs.design import DesignOptions
from circdem.store.jobs import Job, jobs_of
from circdem.store.output_folder import REPORT, OutputFolder
from containers import shared_temporary_folder

Model = TypeVar("Model", bound=Declared)

# The options that set a key of `Execution`, each with its block there, if any, and the key.
_EXECUTION_KEYS = {
    "time_limit": ("limits", "seconds"),
    "memory_limit": ("limits", "memory_mb"),
    "partition": ("slurm", "partition"),
    "account": ("slurm", "account"),
    "slurm_minutes": ("slurm", "time_minutes"),
    "slurm_memory": ("slurm", "memory_mb"),
}


class Tables(dict[str, pd.DataFrame]):
    """What `analyse` found: each table under its method's id or, with several tests, under ``<test>/<id>``.

    `summary` is the content of ``summary.csv``, and `failed` says whether a method failed.
    """

    summary: pd.DataFrame
    failed: bool


@dataclass(frozen=True, eq=False)
class Advice:
    """What `advise` found.

    Attributes
    ----------
    method, results
        The advised id and its table for the first test; both None if no method is adequate.
    evidence
        The content of ``advice.json``.
    tables
        The advised method's table for each test, by the test's name.
    """

    method: str | None
    results: pd.DataFrame | None = field(repr=False)
    evidence: dict[str, Any] = field(repr=False)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False)


class _Options:
    """Deals keyword arguments out to the types that own them. None stands for the default."""

    def __init__(self, given: dict[str, Any], *owners: Any) -> None:
        known = {name for owner in owners for name in _names_of(owner)}
        for name in given.keys() - known:
            raise TypeError(f"There is no option {name!r}.{did_you_mean(name, known)}")
        self._given = {name: value for name, value in given.items() if value is not None}
        self.run = RunOptions(**self._of(RunOptions))

    def _of(self, owner: Any) -> dict[str, Any]:
        return {name: value for name, value in self._given.items() if name in _names_of(owner)}

    def validated(self, model: type[Model]) -> Model:
        return validate(model, self._of(model), "The options")

    def inputs(self, counts: Data | None, samples: Data) -> Inputs:
        return Inputs(counts, samples, **self._of(Inputs))

    def experiment(self, counts: Data | None, samples: Data) -> Experiment:
        return load_experiment(self.inputs(counts, samples), self.validated(DesignOptions))

    def overrides(self) -> dict[str, Any]:
        """Return the options that replace settings of `Execution`."""
        given, overrides = (
            self._given,
            dict[str, Any](runtime=self._given.get("runtime"), limits={}, slurm={}),
        )
        for name, (block, key) in _EXECUTION_KEYS.items():
            overrides[block][key] = given.get(name)
        if tools := given.get("tools"):
            overrides["tools"] = list(map(_path, tools if isinstance(tools, list | tuple) else [tools]))
        return overrides | {"images_lock": given.get("images_lock") and _path(given["images_lock"])}

    def planner(self) -> Planner:
        return Planner(Execution().overridden(self.overrides()), assume_engine=self.run.dry_run)

    def say(self, *lines: object) -> None:
        if not self.run.quiet:
            print(*lines, sep="\n")

    def say_cost(self, jobs: Sequence[Job], folder: OutputFolder, planner: Planner) -> None:
        folder.check([])
        self.say(*planner.notes, estimate(jobs, folder.store, planner.execution.limits))


def _names_of(owner: Any) -> set[str]:
    if owner is Execution:
        return {"runtime", "tools", "images_lock", *_EXECUTION_KEYS}
    return set(owner.model_fields) if issubclass(owner, Declared) else {each.name for each in fields(owner)}


def _path(path: FilePath) -> Path:
    return Path(path).expanduser().resolve()


@contextmanager
def _folder(outdir: FilePath | None, command: str, options: _Options) -> Iterator[OutputFolder]:
    """Yield the user's folder, and at the end say where its report is; or else yield a temporary one."""
    if outdir is None:
        with shared_temporary_folder() as path:
            yield OutputFolder(path, command, is_kept=False)
        return
    yield OutputFolder(_path(outdir), command)
    if not options.run.dry_run:
        options.say(f"Report: {_path(outdir) / REPORT}")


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
    tables = Inputs(counts, samples).sources("counts", "samples")
    return inputs.read_study(
        **tables, reference=reference, compare=as_names(compare) or None, file_format=file_format
    )


def qc(counts: Data | None, samples: Data, *, outdir: FilePath | None = None, **options: Any) -> pd.DataFrame:
    """Check the samples, and return the table of ``samples.csv``. It needs no container engine.

    The keyword arguments are the input and design options of ``circdem qc``, and `quiet`.
    """
    given = _Options(options | {"keep_shallow": True}, Inputs, DesignOptions, RunOptions)
    with _folder(outdir, "qc", given) as folder:
        table, lines = checking.qc(given.inputs(counts, samples), given.validated(DesignOptions), folder)
        given.say(*lines)
    return table


def analyse(
    counts: Data | None,
    samples: Data,
    method: Names | None = None,
    *,
    outdir: FilePath | None = None,
    null_check: bool = True,
    **options: Any,
) -> Tables:
    """Run methods on real counts, and return their tables. The default method needs no container engine.

    The keyword arguments are the options of ``circdem analyse``, and `quiet`. Files are kept only with
    `outdir`. A method that fails is left out with a warning; if all fail, `CircdemError` is raised.
    """
    given = _Options(options, Inputs, DesignOptions, Execution, RunOptions)
    if given.run.dry_run:
        raise TypeError("analyse has no option 'dry_run'.")
    experiment = given.experiment(counts, samples)
    with _folder(outdir, "analyse", given) as folder:
        analysis = analysing.analyse(
            experiment, as_names(method), folder, given.planner(), given.run, null_check
        )
        given.say(*analysis.summary(with_paths=folder.is_kept))
    results = {analysis.name_of(result): result for result in analysis.results}
    tables = Tables({name: result.table for name, result in results.items() if result.table is not None})
    tables.summary = analysing.summary_table(analysis.summary_rows)
    tables.failed = any(result.outcome.status.failed for result in results.values())
    failures = " ".join(
        f"{name} gave no result: {results[name].failure}" for name in results if name not in tables
    )
    if not tables:
        raise CircdemError(failures)
    superseded = (
        f"{m.id} is superseded by {m.successor}. {m.defect}" for m in analysis.methods if m.successor
    )
    for message in filter(None, [failures, *superseded]):
        warnings.warn(message, stacklevel=2)
    return tables


def advise(
    counts: Data | None,
    samples: Data,
    *,
    outdir: FilePath | None = None,
    methods: Names = "shortlist",
    seed: int = 1,
    **options: Any,
) -> Advice:
    """Find the method to trust for these counts and this design by simulating from them, then run it.

    The keyword arguments are the options of ``circdem advise``, and `quiet`. Only with `outdir` is the report
    kept, and can an interrupted call resume. If the advised method fails, `CircdemError` is raised.
    """
    given = _Options(options, Inputs, DesignOptions, Execution, RunOptions)
    plan = plan_advice(given.experiment(counts, samples), as_names(methods), given.planner(), seed)
    with _folder(outdir, "advise", given) as folder:
        if given.run.dry_run:
            given.say(f"Methods: {len(plan.methods)}. This is an upper estimate, as if no test ended early.")
            given.say_cost(plan.costliest_jobs(), folder, plan.planner)
            usual = estimate(plan.usual_jobs(), folder.store, plan.planner.execution.limits).cpu_seconds
            given.say(f"With one long test, as is usual: {duration(usual)} of CPU time")
            return Advice(None, None, {})
        findings = advising.advise(plan, folder, given.run)
        given.say(*advice_wording.summary(findings))
        for result in findings.results if folder.is_kept and not findings.failed else ():
            given.say(
                f"Results: {folder.path / folder_of(plan.experiment, result.hypothesis) / advising.RESULTS}"
            )
    if findings.failed:
        raise CircdemError(advice_wording.real_result(findings))
    tables = {result.hypothesis.name: result.table for result in findings.results if result.table is not None}
    return Advice(
        findings.race.decision.advised, next(iter(tables.values()), None), advice_record(findings), tables
    )


def power(
    counts: Data | None,
    samples: Data,
    method: str | None = None,
    *,
    outdir: FilePath | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Simulate larger and deeper studies of this design, and return the table of ``power.csv``.

    The keyword arguments are the options of ``circdem power``, and `quiet`.
    """
    given = _Options(options, Inputs, DesignOptions, planning.PowerOptions, Execution, RunOptions)
    grid = given.validated(planning.PowerOptions)
    plan = planning.plan_power(given.experiment(counts, samples), as_names(method), grid, given.planner())
    with _folder(outdir, "power", given) as folder:
        if given.run.dry_run:
            given.say_cost(jobs_of(plan.trials), folder, plan.planner)
            return pd.DataFrame()
        study = planning.power(plan, folder, given.run)
        given.say(*study.summary())
    return study.table


def benchmark(
    config: FilePath = DEFAULT_CONFIG, outdir: FilePath = DEFAULT_OUTDIR, **options: Any
) -> pd.DataFrame:
    """Run the benchmark of a configuration or a manifest, and return the table of ``summary.csv``.

    The keyword arguments are the options of ``circdem benchmark``, and `quiet`.
    """
    # Only the benchmark needs Luigi.
    from tasks.benchmark import run_benchmark

    given = _Options(options, Execution, RunOptions)
    plan = read_plan(Path(config).expanduser(), given.overrides(), assume_engine=given.run.dry_run)
    with _folder(outdir, "benchmark", given) as folder:
        if given.run.dry_run:
            given.say_cost(plan.jobs, folder, plan.planner)
            return pd.DataFrame()
        run_benchmark(plan, folder, given.run)
    return pd.read_csv(folder.path / "summary.csv", dtype={"source": str, "samples_per_group": str})
