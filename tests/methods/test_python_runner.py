"""The Python base's runner records each kind of failure, and the next job is unharmed."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from circdem.core.limits import Limits
from circdem.core.outcome import Status
from circdem.methods.catalogue import read_tools
from circdem.methods.recipes import recipe_of
from containers import find_launcher
from containers.contract import MatrixInput
from tests.support.containers import PUBLISHED_SEED, run_in_one_container
from tests.support.shared import REPOSITORY

(TOOL,) = read_tools(REPOSITORY / "tests" / "tools" / "faulty-python")
METHODS = {method.id: method for method in TOOL.declaration.methods}
pytestmark = pytest.mark.xdist_group(TOOL.name)

SAMPLES = pd.DataFrame({"condition": list("BABA")}, index=list("wxyz"))
COUNTS = pd.DataFrame(
    [[5, 1, 7, 2], [0, 3, 1, 9], [2, 2, 4, 4]], index=["chr1:10|20", "NA", "a_b"], columns=SAMPLES.index
)
WEIGHTS = COUNTS / 16
UNFINISHED = {
    "py-raises": (Status.ERROR, "ValueError: a deliberate error"),
    "py-hangs": (Status.TIMEOUT, "Ran for more than 6 seconds."),
    "py-segfaults": (Status.ERROR, "The method's process crashed."),
    "py-hoards": (Status.OUT_OF_MEMORY, "Used more than 200 MB of memory."),
    "py-declines": (Status.NOT_APPLICABLE, "not on this matrix"),
    "py-forgets": (Status.ERROR, "TypeError: run_method must return a DataFrame, not NoneType."),
}


def without_proc(tool):
    """Return the tool's recipe with a runner that finds no /proc, as on macOS."""
    recipe = recipe_of(tool)
    runner = recipe.parent.files["runner.py"]
    assert runner.count(b'"/proc') == 1
    files = recipe.parent.files | {"runner.py": runner.replace(b'"/proc', b'"/absent')}
    return replace(recipe, parent=replace(recipe.parent, files=files))


@pytest.fixture(
    scope="module", params=[pytest.param("container", marks=pytest.mark.containers), "host without /proc"]
)
def outcomes(request):
    matrix = MatrixInput(COUNTS, SAMPLES, WEIGHTS)
    jobs = {}
    for method_id in UNFINISHED:
        jobs[method_id] = METHODS[method_id], matrix
        jobs["after", method_id] = METHODS["py-works"], matrix
    jobs["py-halves"] = METHODS["py-halves"], matrix
    limits = Limits(seconds=6, memory_mb=200)
    if request.param == "container":
        return run_in_one_container(request.getfixturevalue("runtime"), TOOL, jobs, limits)
    with patch("tests.support.containers.recipe_of", without_proc):
        return run_in_one_container(find_launcher("host"), TOOL, jobs, limits)


@pytest.mark.parametrize("method_id", UNFINISHED)
def test_a_job_without_a_result_is_recorded_with_its_cause(outcomes, method_id):
    outcome = outcomes[method_id]

    assert (outcome.status, outcome.message) == UNFINISHED[method_id]
    assert outcome.table is None


@pytest.mark.parametrize("method_id", UNFINISHED)
def test_the_next_job_gets_its_own_seed_input_and_memory(outcomes, method_id):
    seeded = np.random.RandomState(PUBLISHED_SEED).uniform(size=3)
    expected = pd.DataFrame({"pvalue": seeded, "padj": np.nan, "log2fc": [9, -11, -np.inf]}, COUNTS.index)

    outcome = outcomes["after", method_id]

    pd.testing.assert_frame_equal(outcome.table, expected)
    assert outcome.cpu_seconds > 0
    assert 0 < outcome.peak_memory_mb < 200 < outcomes["py-hoards"].peak_memory_mb


def test_weights_go_in_and_come_out(outcomes):
    pd.testing.assert_frame_equal(outcomes["py-halves"].table, WEIGHTS / 2)
