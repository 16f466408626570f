"""PyDESeq2 against R's DESeq2, and its use of subjects and covariates.

The two fit one model with the same size factors, but estimate dispersions differently, most of all with few
samples. A fold change depends on the dispersion only through the weights of samples of unequal depth, so it
should barely move. A Wald statistic goes with at most the root of the dispersion, so dispersions within a
factor of 1.5 keep it within about 20%, and leave the order of the features nearly as it is.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from circdem.core.model import Model
from circdem.core.outcome import Status
from containers.conformance import input_for, synthetic_matrix
from containers.contract import MatrixInput
from tests.methods.declared import only
from tests.support.containers import request_for
from tests.support.shared import reference_study, shared_path

INPUTS = ["n03", "n05"]
CHANGED = 10
pytestmark = only("pydeseq2")


def requests_for(method):
    studies = {name: reference_study(name) for name in INPUTS}
    inputs = {name: MatrixInput(each.counts, each.samples[["condition"]]) for name, each in studies.items()}
    matrix = synthetic_matrix()
    three = matrix.samples.assign(condition=list("ABCABCABCA"))
    inputs["joint"] = input_for(method, matrix.counts, three, Model(kind="any_difference", levels=()))
    return {label: request_for(method, each) for label, each in (inputs | five_pairs()).items()}


@pytest.mark.parametrize("name", INPUTS)
def test_agrees_with_deseq2(outcomes, name):
    expected = pd.read_csv(shared_path("reference", "pipelines", name, "deseq2-wat.csv"), index_col=0)
    table = outcomes[name].table
    assert table is not None, outcomes[name].message
    tested = table["pvalue"].notna() & expected["pvalue"].notna()
    ours, theirs = (stats.norm.isf(each.loc[tested, "pvalue"] / 2) for each in (table, expected))

    assert tested.mean() > 0.95
    assert np.quantile(np.abs(table["log2fc"] - expected["log2fc"]), 0.95) < 0.05
    assert np.median(np.abs(ours / theirs - 1)) < 0.2
    assert stats.spearmanr(ours, theirs).statistic > 0.98


@pytest.mark.parametrize("name", INPUTS)
def test_no_feature_is_filtered_before_adjustment(outcomes, name):
    table = outcomes[name].table.dropna(subset="pvalue")

    np.testing.assert_allclose(table["padj"], stats.false_discovery_control(table["pvalue"]))


def five_pairs():
    """Ten features double in B, and every feature varies far more than that between pairs."""
    rng = np.random.default_rng(1)
    level = np.repeat([-2.0, -1.0, 0.0, 1.0, 2.0], 2)
    samples = pd.DataFrame({"condition": list("BA" * 5)}, index=[f"sample{i}" for i in range(10)])
    log2_means = rng.uniform(7, 10, (60, 1)) + np.outer(np.resize([1, -1, 0], 60), level)
    log2_means[:CHANGED] += (samples["condition"] == "B").to_numpy()
    counts = pd.DataFrame(rng.negative_binomial(100, 100 / (100 + 2**log2_means)), columns=samples.index)
    sheets = {
        "plain": samples,
        "paired": samples.assign(subject=np.repeat(["L1", "L2", "L3", "L4", "L5"], 2)),
        "covariate": samples.assign(covariate_1=level),
    }
    return {design: MatrixInput(counts, sheet) for design, sheet in sheets.items()}


@pytest.mark.parametrize("design", ["paired", "covariate"])
def test_adjusting_reveals_changes_that_the_variation_between_pairs_hides(outcomes, design):
    plain, adjusted = (outcomes[each].table.iloc[:CHANGED] for each in ("plain", design))

    assert (plain["padj"] < 0.05).sum() <= CHANGED / 2
    assert (adjusted["padj"] < 0.05).all()
    assert adjusted["log2fc"].median() == pytest.approx(1, abs=0.25)


def test_a_joint_test_is_not_applicable(outcomes):
    assert outcomes["joint"].status is Status.NOT_APPLICABLE
    assert "joint test" in outcomes["joint"].message
