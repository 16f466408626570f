"""Running methods in their real containers, without Luigi."""

import tempfile
from pathlib import Path

from circdem.core.limits import Limits
from circdem.methods.recipes import recipe_of
from containers.batch import Request, run_batch

PUBLISHED_SEED = 12345


def run_in_one_container(runtime, tool, jobs, limits=None, seed=PUBLISHED_SEED):
    """`jobs` maps any label to (Method, MatrixInput); the answer maps each label to its Outcome."""
    recipe = recipe_of(tool)
    runtime.provide(recipe)
    labels = {
        Request(method, str(id(matrix)), lambda matrix=matrix: matrix, seed): label
        for label, (method, matrix) in jobs.items()
    }
    with tempfile.TemporaryDirectory() as scratch:
        finished = run_batch(runtime, recipe, list(labels), limits or Limits(seconds=600), Path(scratch))
        return {labels[request]: outcome for request, outcome in finished}
