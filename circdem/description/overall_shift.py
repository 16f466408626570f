"""Whether circRNAs as a whole rise or fall, which normalising by their own counts removes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtrc, fdtrc, stdtrit

from circdem.core.design import Hypothesis
from circdem.core.model import HypothesisKind, Model

ALPHA = 0.05
# Any threshold at or above the detector's will do. Most detectors ask for 2 reads.
MIN_THRESHOLD, MAX_THRESHOLD = 3, 10


@dataclass(frozen=True)
class Shift:
    """A test of back-spliced reads per mapped read.

    `log2fc` and its 95% interval, `lower` to `upper`, are NaN for a joint test of several coefficients.
    The interval and `pvalue` are NaN if the model leaves no degrees of freedom.
    """

    kind: HypothesisKind
    log2fc: float
    lower: float
    upper: float
    pvalue: float


def overall_shift(
    counts: pd.DataFrame,
    library_sizes: pd.Series,
    samples: pd.DataFrame,
    model: Model,
    slope_unit: float = 1.0,
) -> Shift:
    """Fit ``log2(back-spliced reads / library size)`` by least squares, and test the model's hypothesis.

    The reads are those of `comparable_reads`. The residual variance is at least that of Poisson counts.

    Parameters
    ----------
    counts
        Unfiltered, with a column per sample.
    samples
        A neutral sample table.
    slope_unit
        `Design.slope_unit`, to give a slope per unit of the user's column and not per standard deviation.
    """
    reads = comparable_reads(counts)[samples.index].to_numpy()
    response = np.log2(reads / library_sizes[samples.index].to_numpy(float))
    matrix, contrast = model.matrix(samples).to_numpy(), model.contrast(samples).to_numpy()
    inverse = np.linalg.pinv(matrix)
    weights = contrast.T @ inverse
    effects = weights @ response
    log2fc = effects[0] if len(effects) == 1 else np.nan
    margin = pvalue = np.nan
    if (df := len(matrix) - matrix.shape[1]) > 0:
        residual_variance = ((response - matrix @ (inverse @ response)) ** 2).sum() / df
        covariance = max(residual_variance, np.mean(1 / reads) / np.log(2) ** 2) * weights @ weights.T
        pvalue = fdtrc(len(effects), df, effects @ np.linalg.solve(covariance, effects) / len(effects))
        margin = stdtrit(df, 1 - ALPHA / 2) * np.sqrt(covariance[0, 0])
    estimate, lower, upper = (
        float(log2fc + side * margin if side else log2fc) / slope_unit for side in (0, -1, 1)
    )
    return Shift(model.kind, estimate, lower, upper, float(pvalue))


def comparable_reads(counts: pd.DataFrame) -> pd.Series:
    """Return each sample's back-spliced reads, corrected for the detector's threshold up to a common factor.

    A detector drops circRNAs with too few reads, so a shallow sample loses a larger share of its reads, and
    plain sums show a shift where there is only a difference in depth. Each sample is therefore thinned, in
    expectation, until its counts at or above the threshold add up to those of the shallowest, ``T``. If that
    keeps a share ``p`` of its reads, the result is ``T / p``. ``T`` is at least a tenth of the median
    sample's, so that one failed sample does not decide it; a sample below that keeps its own sum.
    """
    histograms = [
        np.unique(column[column > 0].to_numpy(np.int64), return_counts=True) for _, column in counts.items()
    ]
    smallest = min((values[0] for values, _ in histograms if len(values)), default=0)
    threshold = int(np.clip(smallest, MIN_THRESHOLD, MAX_THRESHOLD))
    shares = np.geomspace(1e-5, 1, 200)
    curves = [_reads_after_thinning(*histogram, shares, threshold) for histogram in histograms]
    sums = np.array([curve[-1] for curve in curves])
    target = max(sums.min(), np.median(sums) / 10, 0.5)
    reads = [
        target / np.exp(np.interp(np.log(target), np.log(curve), np.log(shares)))
        if curve[-1] > target
        else max(curve[-1], 0.5)
        for curve in curves
    ]
    return pd.Series(reads, counts.columns)


def _reads_after_thinning(
    values: np.ndarray, frequencies: np.ndarray, shares: np.ndarray, threshold: int
) -> np.ndarray:
    """Return, per share ``p``, the expected sum of the thinned counts that reach the threshold ``t``.

    A count ``y`` gives ``y * p * P(Binomial(y - 1, p) >= t - 1)``.
    """
    values, frequencies = values[values >= threshold], frequencies[values >= threshold]
    return shares * (bdtrc(threshold - 2, values - 1, shares[:, None]) @ (values * frequencies))


def describe(shift: Shift, hypothesis: Hypothesis | None = None) -> str:
    """Return the result as a sentence, in the user's names if the `hypothesis` is given."""
    subject = "Overall, back-spliced reads per mapped read"
    if np.isnan(shift.pvalue):
        return "The overall shift in back-spliced reads per mapped read cannot be tested with so few samples."
    *others, term = hypothesis.term if hypothesis else ("the other variable", "the tested variable")
    first, second = (hypothesis and hypothesis.levels) or ("the reference", "the second group")
    is_significant = shift.pvalue < ALPHA
    figures = f"p = {shift.pvalue:.2g}"
    if not np.isnan(shift.log2fc):
        unit = " per unit" if shift.kind == "slope" else ""
        interval = f"95% interval {shift.lower:.3g} to {shift.upper:.3g}"
        figures = f"log2 fold change {shift.log2fc:.3g}{unit}, {interval}, {figures}"
    differ, change = (
        ("differ", "change") if is_significant else ("do not clearly differ", "do not clearly change")
    )
    if shift.kind == "contrast" and is_significant:
        finding = f"are {2**shift.log2fc:.3g} times as many in {second} as in {first}"
    elif shift.kind == "contrast":
        finding = f"{differ} between {second} and {first}"
    elif shift.kind == "any_difference":
        finding = f"{differ} between the levels of {term}"
    elif shift.kind == "slope":
        finding = f"{change} with {term}"
    else:
        finding = f"{differ} by {' and '.join(others)} in how they change with {term}"
    return f"{subject} {finding} ({figures})."
