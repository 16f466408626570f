"""On a degenerate matrix, every declared method gives a result or says why it cannot."""

import re
from functools import cache

import numpy as np
import pytest

from circdem.core.limits import Limits
from circdem.core.outcome import Status
from containers.conformance import input_for, synthetic_matrix
from tests.methods.declared import CATALOGUE, cases, methods_of
from tests.support.containers import run_in_one_container

# What R and Python say when code trips over a value that it did not expect. None of it names a cause.
CRYPTIC = re.compile(
    r"missing value where|subscript|non-conformable|foreign function call|length zero|not found"
    r"|differing number of rows|replacement has|incorrect number of dimensions|must be an array"
    r"|is not TRUE|are not all TRUE|non-numeric argument|infinite or missing values|process crashed"
    r"|IndexError|KeyError|TypeError|ZeroDivisionError"
)


def degenerate_counts(matrix):
    counts = matrix.counts.iloc[::2]
    rows, columns = np.indices(counts.shape)
    in_a = (matrix.samples["condition"] == "A").to_numpy()[columns]
    return {
        "no-zero-free-feature": counts.mask(rows % counts.shape[1] == columns, 0),
        "all-zero-feature": counts.mask(rows == 3, 0),
        "features-absent-from-a-group": counts.mask(((rows == 3) & in_a) | ((rows == 4) & ~in_a), 0),
        "all-zero-group": counts.mask(in_a, 0),
        "20-features": counts.iloc[::3].head(20),
    }


MATRIX = synthetic_matrix()
COUNTS = degenerate_counts(MATRIX)


@cache
def outcomes_of(runtime, tool):
    jobs = {
        (method.id, case): (method, input_for(method, counts, MATRIX.samples))
        for method in methods_of(tool)
        for case, counts in COUNTS.items()
    }
    return run_in_one_container(runtime, tool, jobs, Limits(seconds=300))


@pytest.mark.parametrize("case", COUNTS)
@pytest.mark.parametrize("method", cases(CATALOGUE))
def test_method_gives_a_result_or_a_readable_cause(runtime, method, case):
    outcome = outcomes_of(runtime, CATALOGUE.tool_of(method))[method.id, case]

    assert outcome.status in (Status.OK, Status.ERROR, Status.NOT_APPLICABLE), outcome.message
    if outcome.status is Status.OK:
        assert outcome.table["padj"].notna().any()
    else:
        assert len(outcome.message.split()) >= 3, outcome.message
        assert not CRYPTIC.search(outcome.message), outcome.message
