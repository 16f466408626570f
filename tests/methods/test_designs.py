"""With any design, results equal those of a direct call of the package in R, written with a formula."""

import os
import shutil
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import docker
import numpy as np
import pandas as pd
import pytest

from circdem.core.model import Model
from circdem.core.study import detected
from circdem.methods.recipes import recipe_of
from containers.conformance import layers_for, synthetic_layers, synthetic_matrix
from containers.contract import MatrixInput, with_model
from tests.methods.declared import CATALOGUE, cases, methods_of, only
from tests.methods.paired import COUNTS, SAMPLES
from tests.support.containers import request_for
from tests.support.shared import shared_path

FEATURES = 300


class Case(NamedTuple):
    """A hypothesis twice: for R by `formula` with `levels` or the pattern `tested`, and for us by `model`."""

    study: str
    formula: str
    levels: tuple[str, str] = ("A", "B")
    tested: str = ""
    hypothesis: dict = {}
    library_sizes: bool = False

    @property
    def model(self):
        terms = tuple(tuple(term.split(":")) for term in self.formula.removeprefix("~ ").split(" + "))
        return Model(terms, **(self.hypothesis or {"levels": self.levels}))


def of_term(study, formula, pattern, kind, *term):
    return Case(study, formula, ("", ""), pattern, {"kind": kind, "tested": term, "levels": ()})


PAIRED, BY_SEX = "~ subject + condition", "~ covariate_1 + condition + covariate_1:condition"
CASES = {
    "plain": Case("invented", "~ condition"),
    "paired": Case("invented", PAIRED),
    "covariates": Case("invented", "~ covariate_1 + covariate_2 + condition"),
    "sizes": Case("invented", "~ condition", library_sizes=True),
    "together": Case("invented", "~ subject + covariate_1 + condition", library_sizes=True),
    "outlier": Case("outlier", "~ condition"),
    "day 1": Case("wound", PAIRED),
    "day 7": Case("wound", PAIRED, ("A", "C")),
    "day 7 against day 1": Case("wound", PAIRED, ("B", "C")),
    "any day": of_term("wound", PAIRED, "^condition", "any_difference", "condition"),
    "interaction": of_term("ms", BY_SEX, ":", "interaction", "covariate_1", "condition"),
    "slope": of_term("ms", "~ covariate_2 + condition", "covariate_2", "slope", "covariate_2"),
}
INVENTED = ["paired", "covariates", "sizes", "together"]
REAL = ["day 1", "day 7", "day 7 against day 1", "any day", "interaction", "slope"]
DIRECT_CALLS = {
    "edger-dt": [*INVENTED, *REAL],
    "edger-libsize": ["sizes", "together"],
    "edger-ciriquant": ["plain", "paired"],
    "edger4-qlf": ["plain", *INVENTED, *REAL],
    "voom-dt": [*INVENTED, *REAL],
    "deseq2": REAL,
    "deseq2-wat": ["outlier", "covariates"],
    "deseq2-lrt": ["together"],
    "glmgampoi": ["paired", "any day"],
}
DIRECTLY_CALLED = CATALOGUE.select(DIRECT_CALLS)


def real_study(name, groups, columns):
    """Some hundred features of a study, from the most abundant to the barely detected."""
    sheet = pd.read_csv(shared_path("data", name, "samples.csv"), index_col="sample_id")
    sheet = sheet[sheet["condition"].isin(groups)]
    samples = pd.DataFrame(columns(sheet)).assign(
        condition=sheet["condition"].map(dict(zip(groups, "ABC", strict=False)))
    )
    counts = pd.read_csv(shared_path("data", name, "counts.csv.gz"), index_col=0)[samples.index]
    ranked = counts.loc[counts[detected(counts)].sum(axis=1).sort_values(kind="stable").index]
    return pd.concat([ranked.iloc[: -60 : len(ranked) // (FEATURES - 60)], ranked.tail(60)]), samples


@cache
def study(name):
    """Counts, and a sample table in neutral names."""
    if name == "wound":
        groups = ["skin", "wound_day1", "wound_day7"]
        return real_study(
            "wound_course", groups, lambda sheet: {"subject": sheet["subject"].str.replace("donor", "L")}
        )
    if name == "ms":

        def columns(sheet):
            reads = sheet["total_reads"]
            sex = sheet["sex"].map({"female": "L1", "male": "L2"})
            return {"covariate_1": sex, "covariate_2": ((reads - reads.mean()) / reads.std()).round(10)}

        return real_study("ms_leukocyte", ["control", "MS"], columns)
    if name == "outlier":
        # DESeq2 drops the first feature for its outlier, but not the second, whose other group is higher.
        matrix = synthetic_matrix()
        counts = matrix.counts.copy()
        counts.iloc[:2] = [
            [50, 900, 52, 47, 9, 49, 10, 51, 11, 50],
            [3000, 900, 3100, 2900, 9, 3000, 10, 3050, 11, 2950],
        ]
        return counts, matrix.samples
    return COUNTS, SAMPLES


def requests_for(method):
    requests = {}
    for name in DIRECT_CALLS[method.id]:
        case = CASES[name]
        counts, samples = study(case.study)
        columns = [*case.model.variables, *["library_size"] * case.library_sizes]
        matrix = MatrixInput(counts, samples[columns], layers=layers_for(method, counts))
        requests[name] = request_for(method, with_model(matrix, case.model))
    return requests


@cache
def direct_results_of(runtime, tool):
    calls = pd.DataFrame(
        {"name": f"{method.id} {name}", "method": method.id, "below": case.levels[0], "above": case.levels[1]}
        | case._asdict()
        for method in methods_of(tool, DIRECTLY_CALLED)
        for name, case in CASES.items()
        if name in DIRECT_CALLS[method.id]
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copy(Path(__file__).with_name("direct_calls.R"), folder)
        calls.to_csv(folder / "cases.csv")
        for name in calls["study"].unique():
            (folder / name).mkdir()
            for stem, table in zip(["counts", "samples"], study(name), strict=True):
                table.to_csv(folder / name / f"{stem}.csv")
            synthetic_layers()["genes"][SAMPLES.index].to_csv(folder / name / "genes.csv")
        container = docker.from_env().containers.create(
            recipe_of(tool).tag,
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


@pytest.mark.parametrize(
    ("method", "name"),
    [
        pytest.param(*case.values, name, id=f"{case.id}-{name}", marks=case.marks)
        for case in cases(DIRECTLY_CALLED)
        for name in DIRECT_CALLS[case.values[0].id]
    ],
)
def test_results_equal_a_direct_call(runtime, tables, method, name):
    expected = direct_results_of(runtime, CATALOGUE.tool_of(method))[f"{method.id} {name}"]
    table = tables[name].dropna(axis=1, how="all")

    assert list(table) == list(expected.dropna(axis=1, how="all"))
    for column in table:
        # A fold change of zero has no relative error.
        atol = 1e-9 if column == "log2fc" else 0
        np.testing.assert_allclose(table[column], expected[column], rtol=1e-6, atol=atol, err_msg=column)


@only("deseq2-wat")
def test_the_outlier_study_reaches_both_sides_of_cooks_cutoff(tables):
    assert tables["outlier"]["pvalue"].iloc[:2].isna().tolist() == [True, False]
