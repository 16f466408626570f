"""On a degenerate matrix, every declared method gives a result or says why it cannot."""

import re
from dataclasses import replace

import numpy as np
import pytest

from circdem.core.outcome import Status
from containers.conformance import input_for, synthetic_matrix
from tests.methods.declared import CATALOGUE, cases
from tests.support.containers import request_for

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


def requests_for(method):
    inputs = {case: input_for(method, counts, MATRIX.samples) for case, counts in COUNTS.items()}
    if "linear" in method.layers:
        whole = input_for(method, MATRIX.counts.iloc[::2], MATRIX.samples)
        linear = whole.layers["linear"]
        rows, columns = np.indices(linear.shape)
        unknown = {
            "unknown-feature": rows == 3,
            "unknown-sample": columns == 2,
            "unknown-group": (MATRIX.samples["condition"] == "A").to_numpy()[columns],
            "all-unknown": rows >= 0,
        }
        inputs |= {
            case: replace(whole, layers={"linear": linear.mask(cells)}) for case, cells in unknown.items()
        }
    return {case: request_for(method, matrix) for case, matrix in inputs.items()}


@pytest.mark.parametrize("method", cases(CATALOGUE))
def test_method_gives_a_result_or_a_readable_cause(outcomes):
    for case, outcome in outcomes.items():
        said = f"{case}: {outcome.message}"
        assert outcome.status in (Status.OK, Status.ERROR, Status.NOT_APPLICABLE), said
        if outcome.status is Status.OK:
            assert outcome.table["padj"].notna().any(), case
        else:
            assert len(outcome.message.split()) >= 3, said
            assert not CRYPTIC.search(outcome.message), said


@pytest.mark.parametrize("method", cases(CATALOGUE.select(["all"], "ratio")))
def test_a_feature_without_linear_counts_is_not_tested(outcomes):
    table = outcomes["unknown-feature"].table

    assert table.iloc[3].isna().all()
    assert table["pvalue"].notna().mean() > 0.9
