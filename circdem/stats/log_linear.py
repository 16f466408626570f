"""Negative binomial regressions of many features on one design, with normal priors on the coefficients.

The log mean of a cell is ``log(depth) + columns @ coefficients + the effect of the sample's block``.
Counts are features by samples. NaN is an unknown count, and 0 means fewer reads than the threshold.
"""

from dataclasses import dataclass, replace

import numpy as np

from circdem.stats.negative_binomial import below_threshold, information, log_density

MAX_ITERATIONS = 12
STEP_TOLERANCE = 0.02
LONGEST_STEP = 2.0
FEATURES_FOR_PRIORS = 600
PRIOR_ROUNDS = 5
VARIANCE_BOUNDS = (1e-3, 9.0)


@dataclass(frozen=True, eq=False)
class LogLinearFit:
    """A row per feature. Variances are those of the posterior.

    Where the threshold hides a count, `counts` has its expected value and `count_variances` is above 0.
    """

    coefficients: np.ndarray
    variances: np.ndarray
    block_effects: np.ndarray
    block_variances: np.ndarray
    counts: np.ndarray
    count_variances: np.ndarray
    means: np.ndarray
    leverages: np.ndarray
    dispersion: float

    @property
    def residual_df(self) -> np.ndarray:
        """Each cell's share of the residual degrees of freedom."""
        return np.where(np.isnan(self.counts), 0, 1 - self.leverages)

    @property
    def residuals(self) -> np.ndarray:
        """Count minus mean, and 0 where the count is unknown."""
        return np.nan_to_num(self.counts - self.means)

    @property
    def pearson(self) -> np.ndarray:
        """Each cell's expected squared residual over its variance."""
        return (self.residuals**2 + self.count_variances) / (self.means * (1 + self.dispersion * self.means))


@dataclass(frozen=True, eq=False)
class LogLinearModel:
    """The design and priors that all features share.

    Attributes
    ----------
    columns
        Samples by coefficients. The first column is the intercept.
    blocks
        Samples by blocks, with a 1 in each row, or no columns. Blocks cost less than as many `columns`.
    prior_variances, block_variance
        Of the coefficients' normal priors, which have mean 0.
    """

    columns: np.ndarray
    blocks: np.ndarray
    depths: np.ndarray
    threshold: int
    prior_variances: np.ndarray
    block_variance: float = 1.0
    dispersion: float = 0.2

    @property
    def all_columns(self) -> np.ndarray:
        return np.hstack([self.columns, self.blocks])

    def fit(self, counts: np.ndarray) -> LogLinearFit:
        """Return each feature's posterior mode, by Fisher scoring with the blocks eliminated."""
        columns, blocks = self.columns, self.blocks
        (samples, width), features = columns.shape, len(counts)
        products = (columns[:, :, None] * columns[:, None, :]).reshape(samples, -1)
        by_block = (blocks[:, :, None] * columns[:, None, :]).reshape(samples, -1)
        known, censored = ~np.isnan(counts), (counts == 0) & (self.threshold > 1)
        filled, hidden_variances = np.nan_to_num(counts).astype(float), np.zeros(counts.shape)
        coefficients, effects = np.zeros((features, width)), np.zeros((features, blocks.shape[1]))
        coefficients[:, 0] = np.log((filled.sum(axis=1) + 0.1) / (known @ self.depths + 1e-3))

        def current_means() -> np.ndarray:
            return np.exp(coefficients @ columns.T + effects @ blocks.T) * self.depths

        for _ in range(MAX_ITERATIONS):
            means = current_means()
            _, filled[censored], hidden_variances[censored] = below_threshold(
                means[censored], self.dispersion, self.threshold
            )
            damping = known / (1 + self.dispersion * means)
            weights, scores = (means - hidden_variances * damping) * damping, (filled - means) * damping
            block_information = weights @ blocks + 1 / self.block_variance
            shared = (weights @ by_block).reshape(features, -1, width)
            centres = shared / block_information[:, :, None]
            precision = (weights @ products).reshape(features, width, width) - shared.mT @ centres
            covariance = np.linalg.inv(precision + np.diag(1 / self.prior_variances))
            block_scores = scores @ blocks - effects / self.block_variance
            gradient = scores @ columns - coefficients / self.prior_variances
            step = np.einsum(
                "fpq,fq->fp", covariance, gradient - np.einsum("fb,fbp->fp", block_scores, centres)
            )
            block_step = block_scores / block_information - np.einsum("fbp,fp->fb", centres, step)
            longest = np.abs(step @ columns.T + block_step @ blocks.T).max(axis=1, keepdims=True)
            # A feature that has converged stays put, so that its fit does not depend on the other rows.
            length = (longest > STEP_TOLERANCE) * LONGEST_STEP / np.maximum(longest, LONGEST_STEP)
            if not length.any():
                break
            coefficients += length * step
            effects += length * block_step

        centred = columns - blocks @ centres
        own_block = (1 / block_information) @ blocks.T
        return LogLinearFit(
            coefficients,
            np.diagonal(covariance, axis1=1, axis2=2),
            effects,
            1 / block_information + np.vecdot(centres @ covariance, centres),
            np.where(known, filled, np.nan),
            hidden_variances,
            current_means(),
            weights * (own_block + np.vecdot(centred @ covariance, centred)),
            self.dispersion,
        )

    def adjusted_profile(self, counts: np.ndarray, fit: LogLinearFit, grid: np.ndarray) -> np.ndarray:
        """Return each feature's log-likelihood at each dispersion of `grid`, up to a constant of its own.

        The means stay as fitted. The Cox-Reid term, half the log determinant of the information, is taken
        to first order: half the sum over cells of leverage times log information.
        """
        profile = np.empty((len(counts), len(grid)))
        if not len(grid):
            return profile
        known, censored, values = ~np.isnan(counts), counts == 0, np.nan_to_num(counts)
        distinct = np.unique_inverse(values)
        for point, dispersion in enumerate(grid):
            cells = log_density(values, fit.means, dispersion, distinct)
            cells[censored] = below_threshold(fit.means[censored], dispersion, self.threshold)[0]
            cells -= fit.leverages * np.log(information(fit.means, dispersion)) / 2
            profile[:, point] = np.vecdot(cells, known)
        return profile

    def with_fitted_priors(self, counts: np.ndarray, shrunk: np.ndarray) -> "LogLinearModel":
        """Return the model with the dispersion, and the variances of blocks and `shrunk` columns, fitted.

        A variance is the sum of squared effects over their effective number (MacKay 1992). The dispersion
        makes Pearson's statistic equal to its degrees of freedom. Some hundred features suffice for both.
        """
        counts, model = counts[:: max(1, len(counts) // FEATURES_FOR_PRIORS)], self
        for _ in range(PRIOR_ROUNDS):
            fit = model.fit(counts)
            weights = information(fit.means, model.dispersion)
            excess = ((fit.pearson - fit.residual_df) * weights).sum()
            change = excess / ((fit.residual_df * weights**2).sum() + 1)
            variances = _prior_variance(fit.coefficients, fit.variances, model.prior_variances)
            block_variance = _prior_variance(
                fit.block_effects.ravel(), fit.block_variances.ravel(), model.block_variance
            )
            model = replace(
                model,
                prior_variances=np.where(shrunk, variances, model.prior_variances),
                block_variance=float(block_variance),
                dispersion=float(np.clip(model.dispersion + change, model.dispersion / 3, 10)),
            )
        return model


def _prior_variance(effects: np.ndarray, variances: np.ndarray, prior: np.ndarray | float) -> np.ndarray:
    effective_number = np.maximum((1 - variances / prior).sum(axis=0), 1e-6)
    return np.clip((effects**2).sum(axis=0) / effective_number, *VARIANCE_BOUNDS)
