"""A method uses each optional column that it declares."""

import pytest

from containers.conformance import layers_for
from containers.contract import MatrixInput
from tests.methods.declared import CATALOGUE, cases
from tests.methods.paired import COUNTS, SAMPLES
from tests.support.containers import request_for

COLUMN_FOR = {"paired": "subject", "covariates": "covariate_1", "library_sizes": "library_size"}


def optional_columns(method):
    supported = [COLUMN_FOR[capability] for capability in method.supports if capability in COLUMN_FOR]
    return [column for column in supported if column != "library_size" or not method.needs_library_sizes]


def requests_for(method):
    """None of the optional columns, then each alone."""
    needed = ["condition", "library_size"] if method.needs_library_sizes else ["condition"]
    sheets = {None: SAMPLES[needed]} | {name: SAMPLES[[*needed, name]] for name in optional_columns(method)}
    layers = layers_for(method, COUNTS)
    return {
        name: request_for(method, MatrixInput(COUNTS, sheet, layers=layers)) for name, sheet in sheets.items()
    }


@pytest.mark.parametrize("method", cases(filter(optional_columns, CATALOGUE)))
def test_every_supported_column_changes_the_result(tables, method):
    for column in optional_columns(method):
        assert (tables[column]["pvalue"] - tables[None]["pvalue"]).abs().max() > 0.01, f"{column} is ignored"
