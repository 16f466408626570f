"""A benchmark's plan, and its scores without the report, which is most of the cost of a small run."""

from circdem.commands.benchmark_plan import read_plan
from circdem.commands.session import Session
from circdem.execution.settings import RunOptions
from circdem.store.output_folder import OutputFolder
from tests.support.commands import without_usage


def plan_of(config, overrides=None):
    return read_plan(config, overrides, assume_engine=True)


def scores_of(config, outdir, workers=1, retry_failed=False):
    plan = read_plan(config)
    options = RunOptions(workers, retry_failed=retry_failed, quiet=True)
    session = Session(OutputFolder(outdir.resolve(), "benchmark"), [], plan.planner, options)
    return without_usage(session.score("Test", plan.trials)["runs"])
