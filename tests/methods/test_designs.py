"""With pairing, covariates or library sizes, results equal those of a direct call of the package in R."""

import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

import docker
import numpy as np
import pandas as pd
import pytest

from circdem.core.outcome import RESULT_COLUMNS
from circdem.methods.recipes import recipe_of
from containers.conformance import synthetic_matrix
from containers.contract import MatrixInput
from tests.methods.declared import CATALOGUE, cases, methods_of
from tests.support.containers import run_in_one_container

MATRIX = synthetic_matrix()
# Four pairs; the conditions run B A B B A B A B A B.
SAMPLES = MATRIX.samples.iloc[[0, 1, 3, 4, 5, 6, 7, 8]].assign(
    subject=["L1", "L2", "L3", "L1", "L2", "L4", "L4", "L3"],
    covariate_1=[0.3, -1.2, 0.8, 1.9, -0.4, 0.1, -0.9, 0.6],
    covariate_2=["L1", "L1", "L2", "L2", "L1", "L2", "L2", "L1"],
)
COUNTS = MATRIX.counts[SAMPLES.index].iloc[::2]

DESIGNS = {
    "plain": ([], "~ condition"),
    "paired": (["subject"], "~ subject + condition"),
    "covariates": (["covariate_1", "covariate_2"], "~ covariate_1 + covariate_2 + condition"),
    "sizes": (["library_size"], "~ condition"),
    "together": (["subject", "covariate_1", "library_size"], "~ subject + covariate_1 + condition"),
}
DIRECT_CALLS = {
    "edger-dt": ["paired", "covariates", "sizes", "together"],
    "edger-libsize": ["sizes", "together"],
    "edger4-qlf": list(DESIGNS),
    "voom-dt": ["paired", "covariates", "sizes", "together"],
    "deseq2-wat": ["paired", "covariates", "sizes"],
    "deseq2-lrt": ["together"],
}
DIRECTLY_CALLED = CATALOGUE.select(DIRECT_CALLS)
COLUMN_FOR = {"paired": "subject", "covariates": "covariate_1", "library_sizes": "library_size"}
SUPPORTING = [method for method in CATALOGUE if method.supports]


def input_with(columns):
    return MatrixInput(COUNTS, SAMPLES[["condition", *columns]])


def columns_tried_for(method):
    """All that the method supports, then all but each in turn. None stands for leaving nothing out."""
    supported = [COLUMN_FOR[capability] for capability in method.supports]
    optional = [column for column in supported if column != "library_size" or not method.needs_library_sizes]
    return {omitted: [column for column in supported if column != omitted] for omitted in [None, *optional]}


@cache
def outcomes_of(runtime, tool):
    jobs = {}
    for method in methods_of(tool, SUPPORTING):
        for design in DIRECT_CALLS.get(method.id, []):
            jobs[method.id, design] = method, input_with(DESIGNS[design][0])
        for omitted, columns in columns_tried_for(method).items():
            jobs[method.id, "without", omitted] = method, input_with(columns)
    return run_in_one_container(runtime, tool, jobs)


@cache
def direct_results_of(runtime, tool):
    recipe = recipe_of(tool)
    runtime.provide(recipe)
    calls = pd.DataFrame(
        [
            (f"{method.id} {design}", method.id, DESIGNS[design][1], "library_size" in DESIGNS[design][0])
            for method in methods_of(tool, DIRECTLY_CALLED)
            for design in DIRECT_CALLS[method.id]
        ],
        columns=["name", "method", "formula", "library_sizes"],
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copy(Path(__file__).with_name("direct_calls.R"), folder)
        for name, table in {"counts": COUNTS, "samples": SAMPLES, "cases": calls}.items():
            table.to_csv(folder / f"{name}.csv")
        container = docker.from_env().containers.create(
            recipe.tag,
            entrypoint=["Rscript", "/direct/direct_calls.R", "/direct"],
            volumes=[f"{folder}:/direct"],
            user=f"{os.getuid()}:{os.getgid()}",
            network_mode="none",
        )
        try:
            container.start()
            assert container.wait()["StatusCode"] == 0, container.logs().decode()
        finally:
            container.remove(force=True)
        return {name: pd.read_csv(folder / f"{name}.csv") for name in calls["name"]}


@pytest.mark.parametrize("method", cases(DIRECTLY_CALLED))
def test_results_equal_a_direct_call(runtime, method):
    tool = CATALOGUE.tool_of(method)
    for design in DIRECT_CALLS[method.id]:
        outcome = outcomes_of(runtime, tool)[method.id, design]
        expected = direct_results_of(runtime, tool)[f"{method.id} {design}"]

        assert outcome.table is not None, outcome.message
        np.testing.assert_allclose(outcome.table[RESULT_COLUMNS], expected, rtol=1e-6, err_msg=design)


@pytest.mark.parametrize("method", cases(SUPPORTING))
def test_every_supported_column_changes_the_result(runtime, method):
    outcomes = outcomes_of(runtime, CATALOGUE.tool_of(method))
    pvalues = {}
    for omitted in columns_tried_for(method):
        outcome = outcomes[method.id, "without", omitted]
        assert outcome.table is not None, f"without {omitted}: {outcome.message}"
        pvalues[omitted] = outcome.table["pvalue"]

    with_all = pvalues.pop(None)
    for omitted, without in pvalues.items():
        assert (with_all - without).abs().max() > 0.01, f"{omitted} is ignored"
