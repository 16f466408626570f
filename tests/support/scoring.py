"""A benchmark's scores without its report, which is most of the cost of a small run."""

from circdem.commands.benchmark_plan import read_plan
from tasks.benchmark import benchmark_folder
from tasks.session import RunOptions, Session
from tests.support.commands import without_usage


def scores_of(config, outdir, workers=1, retry_failed=False):
    plan = read_plan(config)
    options = RunOptions(workers, retry_failed=retry_failed, quiet=True)
    session = Session(benchmark_folder(outdir), [], plan.configuration, options)
    return without_usage(session.score("Test", plan.trials)["runs"])
