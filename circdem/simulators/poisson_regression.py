"""Many small Poisson regressions at once, with the stopping and failure rules of R's ``glm``.

SPsimSeq's histograms are so sparse that the maximum-likelihood estimate often does not exist. Those rules
then decide the result, which is why a general regression library cannot stand in.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

EPSILON = float(np.finfo(float).eps)
MAX_ITERATIONS = 25
DEVIANCE_TOLERANCE = 1e-8
ALIAS_TOLERANCE = 1e-11


@dataclass(frozen=True, eq=False)
class PoissonFits:
    """One entry per regression. A fit that neither failed nor is good had an aliased column."""

    failed: np.ndarray
    good: np.ndarray
    means: np.ndarray
    coefficients: np.ndarray
    triangles: np.ndarray

    def wald_ratios(self) -> np.ndarray:
        """Return coefficients over their standard errors; 0 for fits that are not good."""
        ratios = np.zeros_like(self.coefficients)
        standard_errors = np.linalg.norm(np.linalg.inv(self.triangles[self.good]), axis=2)
        ratios[self.good] = self.coefficients[self.good] / standard_errors
        return ratios


@np.errstate(over="ignore", invalid="ignore")
def fit_poisson(counts: np.ndarray, design: np.ndarray, offsets: np.ndarray, used: np.ndarray) -> PoissonFits:
    """Fit by iteratively reweighted least squares.

    `counts`, `offsets` and `used` are fits by observations, and `used` is false on padding. `design` is
    terms by fits by observations.
    """
    terms, fits, _ = design.shape
    result = PoissonFits(
        failed=np.ones(fits, dtype=bool),
        good=np.zeros(fits, dtype=bool),
        means=np.zeros(counts.shape),
        coefficients=np.zeros((fits, terms)),
        triangles=np.zeros((fits, terms, terms)),
    )
    running = np.arange(fits)
    means = counts + 0.1
    predictors = np.log(means)
    previous = _deviance(counts, means, used)
    for _ in range(MAX_ITERATIONS):
        response = predictors - offsets + (counts - means) / means
        root_weights = np.sqrt(means) * used
        coefficients, triangles, aliased = _least_squares(design * root_weights, response * root_weights)
        predictors = np.where(used, np.einsum("tfo,ft->fo", design, coefficients) + offsets, 0)
        means = np.maximum(np.exp(predictors), EPSILON)
        deviance = _deviance(counts, means, used)

        finite = np.isfinite(deviance) & np.isfinite(coefficients).all(axis=1)
        converged = finite & (np.abs(deviance - previous) / (0.1 + np.abs(deviance)) < DEVIANCE_TOLERANCE)
        succeeded = converged & (means >= 10 * EPSILON).all(axis=1)
        done = running[succeeded]
        result.failed[done] = False
        result.good[done] = ~aliased[succeeded]
        result.means[done] = (means * used)[succeeded]
        result.coefficients[done] = coefficients[succeeded]
        result.triangles[done] = triangles[succeeded]

        go_on = finite & ~converged
        if not go_on.any():
            break
        design = design[:, go_on]
        running, counts, offsets, used, means, predictors, previous = (
            array[go_on] for array in (running, counts, offsets, used, means, predictors, deviance)
        )
    return result


def _deviance(counts: np.ndarray, means: np.ndarray, used: np.ndarray) -> np.ndarray:
    return 2 * (xlogy(counts, counts / means) - (counts - means)).sum(axis=1, where=used)


def _least_squares(columns: np.ndarray, response: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the coefficients, the R of the QR factorisation, and whether a column was aliased.

    Modified Gram-Schmidt is used, because the columns are raw powers: the normal equations would lose
    every digit. The inputs are overwritten.
    """
    terms, fits, _ = columns.shape
    own_norms = np.sqrt(np.vecdot(columns, columns))
    triangles = np.zeros((fits, terms, terms))
    projections = np.zeros((fits, terms))
    any_aliased = np.zeros(fits, dtype=bool)
    for term in range(terms):
        norm = np.sqrt(np.vecdot(columns[term], columns[term]))
        aliased = (norm < ALIAS_TOLERANCE * own_norms[term]) | (norm == 0)
        any_aliased |= aliased
        triangles[:, term, term] = np.where(aliased, 1, norm)
        unit = columns[term] / np.where(aliased, np.inf, norm)[:, None]
        for later in range(term + 1, terms):
            triangles[:, term, later] = np.vecdot(unit, columns[later])
            columns[later] -= triangles[:, term, later, None] * unit
        projections[:, term] = np.vecdot(unit, response)
        response -= projections[:, term, None] * unit

    coefficients = np.zeros((fits, terms))
    for term in reversed(range(terms)):
        explained = np.vecdot(triangles[:, term], coefficients)
        coefficients[:, term] = (projections[:, term] - explained) / triangles[:, term, term]
    return coefficients, triangles, any_aliased
