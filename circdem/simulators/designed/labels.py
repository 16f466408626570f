"""The tested labels of a pilot: what they add to the model matrix, and how they can be reassigned."""

import numpy as np
import pandas as pd

from circdem.core.model import RANK_TOLERANCE, Model, is_factor, levels_of

CANDIDATES = 48
# Assignments whose scores lie this near the best are drawn alike, so that simulations differ.
SCORE_TOLERANCE = 0.03
HUBER_ITERATIONS = 20


class Labels:
    """The values of one tested variable, which samples of the same block can exchange.

    Attributes
    ----------
    name
        The variable. Of an interaction's variables, it is the one that most samples can exchange.
    columns
        Samples by directions: all that the labels add to the model matrix, in main effects and interactions.
        The directions are orthogonal, and two equal groups lie 1 apart.
    other_columns
        The model matrix if all samples that take part had the same, average label.
    """

    def __init__(self, model: Model, samples: pd.DataFrame) -> None:
        options = {name: _exchange_blocks(model, samples, name) for name in reversed(model.tested)}
        exchangeable = {name: _exchangeable(samples[name], blocks).sum() for name, blocks in options.items()}
        self.name = max(options, key=exchangeable.__getitem__)
        self._blocks = options[self.name]
        values = samples[self.name]
        # The model matrix is linear in these codes: one per level, or the weights of 0 and 1 in a number.
        settings = levels_of(values) if is_factor(values) else [0.0, 1.0]
        self._codes = np.column_stack(
            [values == level for level in settings] if is_factor(values) else [1 - values, values]
        ).astype(float)
        stacked = pd.concat([samples.assign(**{self.name: setting}) for setting in settings])
        self._rows = model.matrix(stacked).to_numpy().reshape(len(settings), len(samples), -1)

        taking_part = self._blocks >= 0
        average = np.where(taking_part[:, None], self._codes[taking_part].mean(axis=0), self._codes)
        self.other_columns = np.einsum("sv,vsp->sp", average, self._rows)
        added = np.einsum("sv,vsp->sp", self._codes, self._rows) - self.other_columns
        _, lengths, axes = np.linalg.svd(added, full_matrices=False)
        kept = lengths > RANK_TOLERANCE * lengths[0]
        self._axes = axes[kept].T / lengths[kept] * np.sqrt(taking_part.sum()) / 2
        self.columns = added @ self._axes

    def columns_if(self, sources: np.ndarray, label_sources: np.ndarray) -> np.ndarray:
        """Return `columns` for the samples at `sources`, had they the labels of those at `label_sources`."""
        matrix = np.einsum("sv,vsp->sp", self._codes[label_sources], self._rows[:, sources])
        return (matrix - self.other_columns[sources]) @ self._axes

    def effect_on(self, log_sizes: np.ndarray) -> np.ndarray:
        """Return the coefficients of `columns` in a regression of a size per sample on the whole model.

        Residuals count up to 2-fold (Huber's estimate), so that one failed library does not set its group's.
        """
        design = np.hstack([self.columns, self.other_columns])
        solver = np.linalg.pinv(design, rtol=RANK_TOLERANCE)
        coefficients = solver @ log_sizes
        for _ in range(HUBER_ITERATIONS):
            coefficients += solver @ (log_sizes - design @ coefficients).clip(-np.log(2), np.log(2))
        return coefficients[: self.columns.shape[1]]

    def reassign(self, sources: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return an order of `sources` in which each takes the label of the sample whose place it has.

        Of some random orders within blocks, it is one with nearly the lowest score. The score is the mean
        squared canonical correlation of new and real labels once the other columns are fitted, plus the
        squared log ratio of the information in the two, so that a confounded design stays as confounded.
        """
        others = _basis(self.other_columns[sources])

        def residual(columns: np.ndarray) -> np.ndarray:
            return columns - others @ (others.T @ columns)

        real = residual(self.columns[sources])
        real_basis, blocks = _basis(real), self._blocks[sources]
        orders, scores = np.tile(np.arange(len(sources)), (CANDIDATES + 1, 1)), []
        for block in np.unique(blocks[blocks >= 0]):
            orders[1:, blocks == block] = rng.permuted(orders[1:, blocks == block], axis=1)
        for order in orders:
            new = np.empty_like(real)
            new[order] = self.columns_if(sources[order], sources)
            new = residual(new)
            basis = _basis(new)
            if basis.shape != real_basis.shape:
                scores.append(np.inf)
                continue
            correlation = ((basis.T @ real_basis) ** 2).sum() / basis.shape[1]
            scores.append(correlation + np.log((new**2).sum() / (real**2).sum()) ** 2)
        return orders[rng.choice(np.flatnonzero(np.array(scores) <= min(scores) + SCORE_TOLERANCE))]


def _basis(columns: np.ndarray) -> np.ndarray:
    """Return orthonormal columns with the same span."""
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, lengths > RANK_TOLERANCE]


def _exchange_blocks(model: Model, samples: pd.DataFrame, name: str) -> np.ndarray:
    """Return a block number per sample, and -1 for the samples of groups that a contrast leaves out.

    Samples of a block agree in all other factors. If fewer than half could then exchange labels, the
    factors with the fewest levels are given up in turn, and stay with their samples as numbers do.
    """
    taking_part = (
        samples[name].isin(model.levels) if model.kind == "contrast" else np.ones(len(samples), bool)
    )
    factors = [other for other in model.variables if other != name and is_factor(samples[other])]
    factors.sort(key=lambda other: samples[other].nunique())
    for first in range(len(factors)):
        blocks = np.where(taking_part, samples.groupby(factors[first:]).ngroup(), -1)
        if 2 * _exchangeable(samples[name], blocks).sum() >= taking_part.sum() or factors[first] == "subject":
            return blocks
    return np.where(taking_part, 0, -1)


def _exchangeable(values: pd.Series, blocks: np.ndarray) -> np.ndarray:
    """Return whether each sample's block holds another value than its own."""
    return (values.groupby(blocks).transform("nunique").to_numpy() > 1) & (blocks >= 0)
