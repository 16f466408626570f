"""The benchmark: its last task, and the two ways to start it."""

import atexit
import sys
from functools import cached_property
from pathlib import Path
from typing import Any

import luigi

from circdem.commands.benchmark_plan import BenchmarkPlan, read_plan
from circdem.core.errors import CircdemError, explain
from circdem.core.files import write_csv
from circdem.core.keys import key_of
from circdem.core.locations import DEFAULT_CONFIG, DEFAULT_OUTDIR
from circdem.evaluation import summarise
from circdem.execution.progress import Monitor
from circdem.store.manifest import describe_run, final_key
from circdem.store.output_folder import REPORT, OutputFolder
from tasks.graph import JobGraph
from tasks.luigi_setup import choose_scheduler
from tasks.scoring import Describe, description_key, gather_descriptions, gather_scores
from tasks.session import RunOptions, Session
from tasks.step import Step, Uncached

OUTPUTS = ("runs.csv", "summary.csv", REPORT)


class WriteReport(Step):
    plan: BenchmarkPlan

    @cached_property
    def graph(self) -> JobGraph:
        return JobGraph(self.workspace, self.plan.trials)

    def requires(self) -> list[luigi.Task]:
        descriptions = [
            Describe(
                workspace=self.workspace, name=f"{source.name}, {description_key(source)[:12]}", source=source
            )
            for source in self.plan.sources
        ]
        return [*self.graph.scores(diagnostics=True), *descriptions]

    def _key(self) -> str:
        return final_key(_settings(self.plan, self.workspace.folder), self.plan.jobs, self.workspace.store)

    def complete(self) -> bool:
        return self.workspace.folder.is_published(self._key())

    def work(self) -> None:
        # Matplotlib is slow to import, and only this task draws.
        from circdem.report.benchmark import BenchmarkResults, write_benchmark_report
        from circdem.report.fidelity import fidelity_section
        from circdem.report.source_description import sources_section

        plan, folder, store = self.plan, self.workspace.folder, self.workspace.store
        self.show("Writing the report")
        self.workspace.channel.send("status", "writing the report")
        manifest = {
            "key": self._key(),
            "results_key": plan.results_key,
            "configuration": plan.configuration.as_written_in(folder.path),
        } | describe_run(plan.sources, plan.jobs, store)
        tables = gather_scores(plan.trials, True, store)
        published = plan.configuration.published_definitions
        data_sections = [
            sources_section(gather_descriptions(plan.sources, store), published),
            fidelity_section(tables),
        ]
        results = BenchmarkResults(
            tables=tables,
            methods=plan.methods,
            notes=plan.notes,
            published_definitions=published,
            manifest=manifest,
            data_sections=data_sections,
        )
        with folder.publishing(manifest) as staging:
            write_csv(tables["runs"], staging / "runs.csv")
            write_csv(summarise(tables["runs"]), staging / "summary.csv")
            write_benchmark_report(staging, results)


def _settings(plan: BenchmarkPlan, folder: OutputFolder) -> object:
    """What the final files depend on, beside the jobs."""
    return plan.configuration.as_written_in(folder.path), [source.file_hashes for source in plan.sources]


def benchmark_folder(outdir: Path) -> OutputFolder:
    return OutputFolder(outdir.resolve(), "benchmark")


def _begin(plan: BenchmarkPlan, outdir: Path, options: RunOptions) -> tuple[Session, WriteReport]:
    folder = benchmark_folder(outdir)
    session = Session(folder, OUTPUTS, plan.configuration, options)
    for note in plan.notes:
        session.say(note)
    name = key_of(plan.results_key, _settings(plan, folder))[:12]
    return session, WriteReport(workspace=session.workspace, name=name, plan=plan)


def run_benchmark(plan: BenchmarkPlan, outdir: Path, options: RunOptions) -> Path:
    """Run to the end, and return the report's path."""
    session, report = _begin(plan, outdir, options)
    if options.retry_failed or not report.complete():
        session.run("Benchmark", report.graph, [report])
    return session.workspace.folder.path / REPORT


class RunBenchmark(luigi.WrapperTask, metaclass=Uncached):
    """Simulate from real counts, run the methods, score them and write the report."""

    config = luigi.Parameter(
        default=str(DEFAULT_CONFIG), description="A configuration, or a run's manifest.json"
    )
    outdir = luigi.Parameter(default=str(DEFAULT_OUTDIR), description="The output folder")
    retry_failed = luigi.BoolParameter(significant=False, description="Run recorded failures again")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        from_command_line = luigi.cmdline_parser.CmdlineParser.get_instance() is not None
        try:
            plan = read_plan(Path(self.config))
            session, self._report = _begin(
                plan, Path(self.outdir), RunOptions(retry_failed=self.retry_failed)
            )
            pending = session.admit(plan.jobs)
        except (CircdemError, OSError) as error:
            if from_command_line:
                sys.exit(f"Error: {explain(error)}")
            raise
        # Runs from different folders may share a scheduler and the same relative paths.
        self.task_id = self._report.task_id.replace(self._report.task_family, self.task_family, 1)
        choose_scheduler()
        monitor = session.monitor("Benchmark", plan.jobs, pending, print_errors=True).__enter__()
        # Luigi has no hook for the end of a run in which another worker ran the last task.
        atexit.register(_conclude, monitor, self._report)

    def requires(self) -> luigi.Task:
        return self._report


def _conclude(monitor: Monitor, report: WriteReport) -> None:
    monitor.__exit__()
    if not monitor.errors and report.complete():
        print(f"Report: {report.workspace.folder.path / REPORT}")
