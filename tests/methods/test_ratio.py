"""The ratio tests against saved outputs of the original packages, and DEBKS against a plain calculation."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from circdem.core.model import Model
from circdem.core.outcome import Status
from containers.contract import MatrixInput
from tests.methods.declared import only
from tests.methods.ratio_references import MODELS, circtest_distances, ratio_input, read
from tests.support.containers import request_for

UPSTREAM = ["edger-pair-lrt", "edger-pair-qlf", "edger-pair-tmm", "deseq2-pair", "limma-logratio"]
IN_B = np.array(list("BABBABA")) == "B"
# A rise, a fall, a rise with an empty and an unknown cell, a rise from the lowest fraction, and an eightfold
# rise that stays under 0.05.
CIRCULAR = np.array(
    [
        [30, 9, 41, 28, 12, 35, 8],
        [5, 22, 9, 4, 17, 8, 25],
        [14, 0, 11, 90, 3, 16, 5],
        [9, 0, 12, 8, 1, 10, 0],
        [80, 10, 80, 80, 10, 80, 10],
    ]
)
LINEAR = np.array(
    [
        [100, 110, 120, 90, 130, 95, 105],
        [60, 70, 80, 55, 50, 75, 65],
        [40, 0, 35, np.nan, 50, 45, 60],
        [200, 400, 210, 190, 380, 220, 410],
        [4000] * 7,
    ]
)


def requests_for(method):
    if method.id == "debks":
        samples = pd.DataFrame({"condition": np.where(IN_B, "B", "A")})
        return {
            "invented": request_for(
                method, MatrixInput(pd.DataFrame(CIRCULAR), samples, layers={"linear": pd.DataFrame(LINEAR)})
            )
        }
    inputs = {name: ratio_input(name) for name in MODELS}
    inputs["last group"] = ratio_input("fly_3groups", Model(levels=("A", "C")))
    return {name: request_for(method, matrix) for name, matrix in inputs.items()}


@pytest.mark.parametrize("name", MODELS)
@only(*UPSTREAM)
def test_method_gives_the_reference_output(tables, method, name):
    expected, table = read(name, method.id), tables[name]

    np.testing.assert_allclose(table[["pvalue", "padj"]], expected[["pvalue", "padj"]], rtol=1e-6)
    if name == "fly_3groups":
        assert table["log2fc"].isna().all()
        table = tables["last group"]
    np.testing.assert_allclose(table["log2fc"], expected["log2fc"], rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize(("name", "close"), [("covid_5v5", 294), ("fly_3groups", 98)])
@only("circtest")
def test_circtest_is_as_close_to_the_original_as_an_exact_fit_can_be(outcomes, name, close):
    """The package's optimiser often stops short. The reference has the true maxima beside its own."""
    features = circtest_distances(outcomes[name].table, name)

    assert features.notna().all(axis=None)
    assert (features["package"] <= 0.05).sum() >= close
    assert features.loc[features["converged"], "package"].max() <= 0.025
    assert features["search"].max() <= 0.025


@only("circtest")
def test_circtest_gives_the_fitted_odds_ratio(outcomes):
    difference = (
        outcomes["covid_5v5"].table["log2fc"] * np.log(2) - read("covid_5v5", "circtest")["logit_difference"]
    )

    assert difference.abs().median() < 0.01


@only("circtest")
def test_circtest_refuses_pairs(outcomes):
    assert outcomes["wound_paired"].status is Status.NOT_APPLICABLE
    assert "without pairs" in outcomes["wound_paired"].message


def best(function, lower, upper):
    return optimize.minimize_scalar(lambda x: -function(x), bounds=(lower, upper), options={"xatol": 1e-8}).x


def rmats_likelihoods(circular, linear, fraction):
    """One group's penalised and marginal log-likelihoods, a sample at a time and with numerical curvature."""
    used = circular + linear > 0
    circular, linear = circular[used] + 1, linear[used] + 1
    deviation = np.sqrt(max(10 * np.var(circular / (circular + linear / 2)), 0.01))
    total = np.zeros(2)
    for reads, others in zip(circular, linear, strict=True):

        def penalised(logit, reads=reads, others=others):
            psi = special.expit(logit)
            share = psi / (psi + 2 * (1 - psi))
            penalty = ((logit - special.logit(fraction)) / deviation) ** 2 / 2
            return reads * np.log(share) + others * np.log(1 - share) - penalty

        mode = best(penalised, *special.logit([0.01, 0.99]))
        curvature = (2 * penalised(mode) - penalised(mode - 1e-3) - penalised(mode + 1e-3)) / 1e-6
        total += penalised(mode), penalised(mode) - np.log(curvature) / 2
    return total


def rmats_pvalue(circular, linear):
    def of(group, fraction):
        return rmats_likelihoods(circular[group], linear[group], fraction)

    a, b = (best(lambda x, group=group: of(group, x)[1], 0.01, 0.99) for group in (~IN_B, IN_B))
    if abs(a - b) <= 0.05:
        return 1
    low, high = (~IN_B, IN_B) if a < b else (IN_B, ~IN_B)
    lower = best(lambda x: of(low, x)[1] + of(high, x + 0.05)[1], 0.01, 0.94)
    loss = of(~IN_B, a)[0] + of(IN_B, b)[0] - of(low, lower)[0] - of(high, lower + 0.05)[0]
    return stats.chi2.sf(2 * abs(loss), 1)


@only("debks")
def test_debks_follows_its_definition(tables):
    expected = [rmats_pvalue(*row) for row in zip(CIRCULAR, LINEAR, strict=True)]

    np.testing.assert_allclose(tables["invented"]["pvalue"], expected, rtol=0.01)
    assert [p == 1 for p in expected] == [False, False, False, False, True]
    assert tables["invented"]["log2fc"].iloc[-1] == pytest.approx(np.log2(81 / 11))
