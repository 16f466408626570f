"""The independent implementations predict the original packages' outputs, and hold for unequal groups."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from containers import find_launcher
from containers.contract import MatrixInput
from tests.methods.agreement import (
    INDEPENDENT,
    INPUTS,
    WEIGHTS,
    compare,
    our_weights,
    reference_input,
    tables_of,
    weighted_f_comparison,
    zero_weight_distances,
)
from tests.methods.declared import CATALOGUE, cases, only
from tests.support.containers import request_for
from tests.support.shared import reference_study

pytestmark = pytest.mark.containers


class Tolerance(NamedTuple):
    """Limits on the distance in log10 p, on the share of equal calls and on the distance in log2fc."""

    largest: float
    percentile_99: float = np.inf
    calls: float = 0.0
    log2fc: float = 1e-6


# The weights reach the fold change, for which no limit is set.
WEIGHTED = Tolerance(0.1, 0.005, calls=0.995, log2fc=np.inf)
NBID = Tolerance(0.05, 0.001, log2fc=0.01)
TOLERANCES = {
    "circmeta-dt": Tolerance(1e-10),
    "circmeta-lc": Tolerance(1e-10),
    "deseq2-zw": WEIGHTED,
    "desingle": Tolerance(0.1, 0.03, calls=0.985),
    "edger-zw": WEIGHTED,
    "lncdiff": Tolerance(0.002),
    "mast": Tolerance(1e-4),
    "mast-fixed": Tolerance(1e-4),
    "nbid-dt": NBID,
    "nbid-sc": NBID,
    "poissonseq": Tolerance(0.01),
    "voom-zw": WEIGHTED,
    "voom-zw-fixed": WEIGHTED,
}


launcher = cache(find_launcher)


def requests_for(method):
    weights = our_weights(launcher()) if method.weights else {}
    return {name: request_for(method, reference_input(name, weights.get(name))) for name in INPUTS}


@pytest.mark.parametrize("name", INPUTS)
@pytest.mark.parametrize("method", cases(INDEPENDENT))
def test_method_is_close_to_the_original(tables, method, name):
    tolerance = TOLERANCES[method.id]
    features = compare(tables[name], name, method.id)
    if tolerance is NBID:
        features = features[~features["empty_group"]]

    assert features["log_p"].max() <= tolerance.largest
    assert features["log_p"].quantile(0.99) <= tolerance.percentile_99
    assert features["same_call"].mean() >= tolerance.calls
    assert features["log2fc"].max() <= tolerance.log2fc


@pytest.mark.xdist_group("zinbwave")
@pytest.mark.parametrize("name", INPUTS)
def test_zinbwave_weights_are_close_to_the_original(name):
    counts, weights = reference_study(name).counts, our_weights(launcher())[name]
    distances = zero_weight_distances(launcher(), name)

    assert weights.index.equals(counts.index)
    assert weights.columns.equals(counts.columns)
    assert (weights.to_numpy()[counts.to_numpy() > 0] == 1).all()
    assert np.quantile(distances, 0.99) <= 0.005
    assert distances.mean() <= 0.0005


@pytest.mark.xdist_group("edger")
def test_weighted_f_test_is_exact_on_the_original_weights(runtime):
    assert weighted_f_comparison(runtime)["log_p"].max() <= 1e-8


@only("desingle")
@pytest.mark.parametrize("name", INPUTS)
def test_desingle_ranks_features_as_the_original(tables, name):
    features = compare(tables[name], name, "desingle")

    assert features["ours"].corr(features["theirs"], method="spearman") >= 0.999


@only("poissonseq")
@pytest.mark.parametrize("name", INPUTS)
def test_poissonseq_gives_the_original_fdr(tables, name):
    assert compare(tables[name], name, "poissonseq")["padj"].max() <= 0.005


@only("nbid-dt", "nbid-sc")
def test_nbid_with_an_empty_group_agrees_on_the_whole(tables, method):
    """The original is arbitrary for any one such feature, so the limits are on all of them together."""
    features = pd.concat([compare(tables[name], name, method.id) for name in INPUTS])
    features = features[features["empty_group"]]

    assert features["log_p"].median() <= 0.05
    assert features["same_call"].mean() >= 0.9
    assert features["same_sign"].all()


# The saved outputs have equal, adjacent groups. Below, SciPy's general tools give the answers for others.

IN_B = np.array(list("BABBABBBABAB")) == "B"
CHECKED_FEATURES = range(6)


@cache
def unequal_counts():
    """Overdispersed and zero-inflated, with reads in both groups of every feature."""
    rng = np.random.default_rng(1)
    means = rng.uniform(5, 40, (60, 1)) * rng.uniform(0.6, 1.6, len(IN_B))
    means *= 2 ** np.outer(rng.normal(0, 1, len(means)), IN_B)
    counts = rng.negative_binomial(2, 2 / (2 + means)) * (rng.random(means.shape) > 0.25)
    return counts[counts[:, IN_B].any(axis=1) & counts[:, ~IN_B].any(axis=1)]


def run_on_unequal_groups(runtime, method_id, counts):
    method = CATALOGUE[method_id]
    samples = pd.DataFrame({"condition": np.where(IN_B, "B", "A")}).add_prefix("sample", axis=0)
    frame = pd.DataFrame(counts, columns=samples.index).add_prefix("circ", axis=0)
    jobs = {method_id: (method, MatrixInput(frame, samples))}
    return tables_of(runtime, CATALOGUE.tool_of(method), jobs)[method_id]


def maximise(function, start, bounds=None):
    found = optimize.minimize(lambda point: -function(point), start, bounds=bounds, tol=1e-12)
    return found.x, -found.fun


def nb_log_density(counts, mean, dispersion):
    return stats.nbinom.logpmf(counts, 1 / dispersion, 1 / (1 + dispersion * mean))


@pytest.mark.xdist_group("desingle")
def test_desingle_on_unequal_groups(runtime):
    def best_zinb(y):
        def log_likelihood(point):
            density = np.exp(nb_log_density(y, *np.exp(point[:2])))
            return np.log(point[2] * (y == 0) + (1 - point[2]) * density + 1e-300).sum()

        return maximise(log_likelihood, [np.log(y.mean()), -1, 0.2], [(-3, 7), (-12, 4), (0, 0.99)])[1]

    counts = unequal_counts()
    positive = np.where(counts > 0, counts, np.nan)
    factors = np.nanmedian(positive / np.exp(np.nanmean(np.log(positive), axis=1, keepdims=True)), axis=0)
    working = np.ceil(counts / factors)[CHECKED_FEATURES]
    statistics = [2 * (best_zinb(y[IN_B]) + best_zinb(y[~IN_B]) - best_zinb(y)) for y in working]

    result = run_on_unequal_groups(runtime, "desingle", counts).iloc[CHECKED_FEATURES]

    np.testing.assert_allclose(result["pvalue"], stats.chi2.sf(statistics, 3), rtol=0.01)
    ratios = working[:, IN_B].mean(axis=1) / working[:, ~IN_B].mean(axis=1)
    np.testing.assert_allclose(result["log2fc"], np.log2(ratios))


@pytest.mark.xdist_group("nbid")
def test_nbid_on_unequal_groups(runtime):
    counts, group = unequal_counts(), IN_B.astype(int)
    exposure = counts.sum(axis=0) / counts.sum(axis=0).mean()

    def pvalue_and_log2fc(y):
        def log_likelihood(log_rates, log_dispersions):
            return nb_log_density(y, exposure * np.exp(log_rates), np.exp(log_dispersions[group])).sum()

        full, reached = maximise(lambda x: log_likelihood(x[group], x[2:]), [2, 2, 0, 0], [(-12, 7)] * 4)
        null = maximise(lambda x: log_likelihood(x, full[2:]), [2])[1]
        return stats.chi2.sf(2 * (reached - null), 1), (full[1] - full[0]) / np.log(2)

    result = run_on_unequal_groups(runtime, "nbid-dt", counts).iloc[CHECKED_FEATURES]

    expected = [pvalue_and_log2fc(y) for y in counts[CHECKED_FEATURES]]
    np.testing.assert_allclose(result[["pvalue", "log2fc"]], expected, rtol=0.002, atol=1e-5)


@pytest.mark.xdist_group("mast")
def test_mast_detection_part_on_unequal_groups(runtime):
    """A feature that is absent from one group has no continuous part, so detection alone decides."""
    detected = np.array([IN_B, ~IN_B, IN_B & (np.arange(len(IN_B)) < 6)])

    def fitted_log_likelihood(is_detected, covariate):
        def log_likelihood(x):
            return stats.bernoulli.logpmf(is_detected, special.expit(x[0] + x[1] * covariate)).sum()

        best = maximise(lambda x: log_likelihood(x) + stats.norm.logpdf(x, scale=[10, 2.5]).sum(), [0, 0])[0]
        return log_likelihood(best)

    result = run_on_unequal_groups(runtime, "mast-fixed", np.vstack([7 * detected, unequal_counts()])).head(3)

    gains = [fitted_log_likelihood(y, IN_B - IN_B.mean()) - fitted_log_likelihood(y, 0) for y in detected]
    np.testing.assert_allclose(result["pvalue"], stats.chi2.sf(2 * np.array(gains), 1), rtol=1e-4)
    assert result["log2fc"].isna().all()


@pytest.mark.xdist_group("circmeta")
@pytest.mark.parametrize(
    ("method_id", "z"), [("circmeta-dt", 5 / 2.125**0.5), ("circmeta-lc", 2 / 0.375**0.5)]
)
def test_circmeta_on_unequal_groups(runtime, method_id, z):
    """Means of 4 in four samples and 9 in eight, once the doubled library is scaled down."""
    counts = np.array([np.where(IN_B, 9, 4), np.where(IN_B, 4, 9)])
    counts[:, 0] *= 2

    result = run_on_unequal_groups(runtime, method_id, counts).iloc[0]

    assert result["pvalue"] == pytest.approx(2 * stats.norm.sf(z))
    assert result["log2fc"] == pytest.approx(1)


@pytest.mark.xdist_group("zinbwave")
def test_zinbwave_on_unequal_groups(runtime):
    """Deep, overdispersed counts keep the fit off the Poisson limit, and its sweeps end near the optimum."""
    rng = np.random.default_rng(1)
    means = rng.uniform(20, 200, (40, 1)) * rng.uniform(0.6, 1.6, len(IN_B))
    counts = rng.negative_binomial(1, 1 / (1 + means)) * (rng.random(means.shape) > 0.25)
    features, samples = counts.shape
    y = counts.ravel()
    # The log mean and the logit each have an intercept and an effect per feature, and a term per sample.
    per_feature = np.kron(np.eye(features), np.column_stack([np.ones(samples), IN_B]))
    design = np.hstack([per_feature, np.tile(np.eye(samples), (features, 1))])
    ridge = np.array([[floor, 1] * features + [floor] * samples for floor in (0, 0.001)])

    def evaluate(point):
        size, coefficients = np.exp(point[0]), point[1:].reshape(ridge.shape)
        log_mean, logit = coefficients @ design.T
        mean = np.exp(log_mean)
        counted = special.log_expit(-logit) + nb_log_density(y, mean, 1 / size)
        cells = np.where(y == 0, np.logaddexp(counted, special.log_expit(logit)), counted)
        weights, residual = np.exp(counted - cells), (y - mean) / (size + mean)
        size_score = special.digamma(y + size) - special.digamma(size) - np.log1p(mean / size) - residual
        scores = np.array([weights * size * residual, special.expit(-logit) - weights]) @ design
        gradient = np.append(size * weights @ size_score, scores - ridge * coefficients)
        return (ridge * coefficients**2).sum() / 2 - cells.sum(), -gradient, weights

    start = np.zeros(1 + ridge.size)
    start[1 : 1 + 2 * features : 2] = np.log(counts.mean(axis=1))
    optimum = optimize.minimize(lambda point: evaluate(point)[:2], start, jac=True, method="L-BFGS-B").x
    expected = evaluate(optimum)[2][y == 0]

    weights = run_on_unequal_groups(runtime, WEIGHTS.id, counts).to_numpy()[counts == 0]

    assert np.abs(weights - expected).mean() < 0.05 * expected.mean()
