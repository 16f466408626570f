"""Running methods in their real containers, without Luigi."""

import tempfile
from pathlib import Path

from circdem.core.limits import Limits
from circdem.core.model import Model
from circdem.methods.recipes import recipe_of
from containers.batch import Request, run_batch
from containers.contract import with_model

PUBLISHED_SEED = 12345


def request_for(method, matrix, seed=PUBLISHED_SEED):
    """A method that takes contrasts and is given none tests B against A, adjusted for the other columns."""
    if "contrasts" in method.supports and matrix.design is None:
        adjusted_for = matrix.samples.columns.difference(["condition", "library_size"], sort=False)
        matrix = with_model(matrix, Model(tuple((name,) for name in [*adjusted_for, "condition"])))
    return Request(method, str(id(matrix)), lambda: matrix, seed)


def run_requests(runtime, tool, requests, limits=None):
    """The Outcome of each Request, from one container."""
    recipe = recipe_of(tool)
    runtime.provide(recipe)
    with tempfile.TemporaryDirectory() as scratch:
        return dict(run_batch(runtime, recipe, requests, limits or Limits(seconds=600), Path(scratch)))


def run_in_one_container(runtime, tool, jobs, limits=None, seed=PUBLISHED_SEED):
    """`jobs` maps any label to (Method, MatrixInput); the answer maps each label to its Outcome."""
    requests = {label: request_for(method, matrix, seed) for label, (method, matrix) in jobs.items()}
    finished = run_requests(runtime, tool, list(requests.values()), limits)
    return {label: finished[request] for label, request in requests.items()}
