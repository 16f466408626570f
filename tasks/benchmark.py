"""The two ways to start the benchmark's graph: from circdem, and from the luigi command."""

import atexit
import multiprocessing
import sys
import threading
from functools import cached_property

import luigi

from circdem.commands.benchmark import OUTPUTS, is_finished
from circdem.commands.benchmark_plan import BenchmarkPlan, read_plan
from circdem.commands.session import Session
from circdem.core.locations import DEFAULT_CONFIG, DEFAULT_OUTDIR
from circdem.errors import EXPECTED_ERRORS, MachineryError, explain
from circdem.execution.batches import PRESUMED_WORKERS
from circdem.execution.progress import Channel, Monitor
from circdem.execution.settings import RunOptions
from circdem.store.output_folder import REPORT, OutputFolder
from tasks.graph import last_task
from tasks.luigi_setup import Workers, has_central_scheduler
from tasks.step import Step, Uncached


def _session(plan: BenchmarkPlan, folder: OutputFolder, options: RunOptions, forks: bool) -> Session:
    session = Session(
        folder, OUTPUTS, plan.planner, options, Channel(multiprocessing.SimpleQueue() if forks else None)
    )
    for note in plan.notes:
        session.say(note)
    return session


def run_benchmark(plan: BenchmarkPlan, folder: OutputFolder, options: RunOptions) -> None:
    """Run to the end.

    Luigi's workers are processes, which are safe only if forked from the main thread. Elsewhere, and for
    Slurm, an executor runs the methods first, and leaves Luigi the rest of the graph.
    """
    on_main_thread = threading.current_thread() is threading.main_thread()
    start_method = (
        multiprocessing.get_start_method(allow_none=True) or multiprocessing.get_all_start_methods()[0]
    )
    forks = on_main_thread and start_method == "fork"
    session = _session(plan, folder, options, forks)
    if is_finished(plan, folder) and not options.retry_failed:
        return
    central = on_main_thread and has_central_scheduler()
    report = last_task(plan, folder, session.workspace, PRESUMED_WORKERS if central else session.workers)
    with session.begin("Benchmark", plan.jobs) as monitor:
        if options.slurm or not forks:
            session.execute(plan.jobs, [trial.matrix for trial in plan.trials])
        factory = Workers(keep_alive=central, no_install_shutdown_handler=not on_main_thread)
        luigi.build([report], factory, workers=session.workers if forks else 1, local_scheduler=not central)
    if monitor.errors or not report.complete():
        raise MachineryError(next(iter(monitor.errors), "The run stopped before it was complete."))


class RunBenchmark(luigi.WrapperTask, metaclass=Uncached):
    """Simulate from real counts, run the methods, score them and write the report."""

    # Absolute, since runs from different folders may share a scheduler and the same relative paths.
    config = luigi.PathParameter(
        default=DEFAULT_CONFIG, absolute=True, description="A configuration, or a run's manifest.json"
    )
    outdir = luigi.PathParameter(default=DEFAULT_OUTDIR, absolute=True, description="The output folder")
    retry_failed = luigi.BoolParameter(significant=False, description="Run recorded failures again")

    def requires(self) -> luigi.Task:
        return self._report

    @cached_property
    def _report(self) -> Step:
        folder = OutputFolder(self.outdir.resolve(), "benchmark")
        try:
            plan = read_plan(self.config)
            session = _session(plan, folder, RunOptions(retry_failed=self.retry_failed), forks=True)
            monitor = session.begin("Benchmark", plan.jobs).__enter__()
        except EXPECTED_ERRORS as error:
            if luigi.cmdline_parser.CmdlineParser.get_instance():
                sys.exit(f"Error: {explain(error)}")
            raise
        # Luigi has no hook for the end of a run in which another worker ran the last task.
        atexit.register(_conclude, monitor, plan, folder)
        return last_task(plan, folder, session.workspace)


def _conclude(monitor: Monitor, plan: BenchmarkPlan, folder: OutputFolder) -> None:
    monitor.__exit__()
    if monitor.errors:
        print(f"Error: {monitor.errors[0]}", file=sys.stderr)
    elif is_finished(plan, folder):
        print(f"Report: {folder.path / REPORT}")
