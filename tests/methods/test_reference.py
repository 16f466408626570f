"""Pipelines that call the original packages give the reference outputs on two real matrices."""

import numpy as np
import pandas as pd
import pytest

from containers.contract import MatrixInput
from tests.methods.declared import CATALOGUE, cases
from tests.support.containers import request_for
from tests.support.shared import reference_study, shared_path

INPUTS = ["n03", "n05"]
CORRECTIONS = {method.successor for method in CATALOGUE}
# Given the saved weights, nothing in a weighted pipeline is approximate.
EXACT_METHODS = [
    method
    for method in CATALOGUE
    if (method.paper or method.id in CORRECTIONS) and (method.implementation == "upstream" or method.weights)
]
# The published fold changes of these are wrong, and they have no second id.
FOLD_CHANGE_FILES = {"desingle": "desingle-fixed", "monocle": "monocle-fixed"}


def read_reference(name, stem):
    return pd.read_csv(shared_path("reference", "pipelines", name, f"{stem}.csv"), index_col="feature_id")


def requests_for(method):
    requests = {}
    for name in INPUTS:
        study = reference_study(name)
        weights = read_reference(name, "zinbwave-weights") if method.weights else None
        requests[name] = request_for(method, MatrixInput(study.counts, study.samples[["condition"]], weights))
    return requests


@pytest.mark.parametrize("name", INPUTS)
@pytest.mark.parametrize("method", cases(EXACT_METHODS))
def test_method_gives_the_reference_output(outcomes, method, name):
    expected = read_reference(name, method.id)
    expected["log2fc"] = read_reference(name, FOLD_CHANGE_FILES.get(method.id, method.id))["log2fc"]

    outcome = outcomes[name]

    assert outcome.table is not None, outcome.message
    assert list(outcome.table.index) == list(expected.index)
    # assert_allclose also demands missing values and infinities in the same places.
    for column in ["pvalue", "padj"] if method.has_pvalues else ["padj"]:
        np.testing.assert_allclose(
            outcome.table[column], expected[column], rtol=1e-6, atol=1e-300, err_msg=column
        )
    # A fold change of zero has no relative error.
    np.testing.assert_allclose(outcome.table["log2fc"], expected["log2fc"], rtol=1e-6, atol=1e-9)
