"""The values over which a feature's likelihood is averaged.

A *shape* is a negative binomial dispersion with a dropout probability. A *variant* is a shape with a way to
change. Where there are dropouts, a change may move them or leave them as they are. For ratios, whose cells
weigh differently in each feature, a change is tried at three levels of the feature's mean.
"""

from dataclasses import dataclass

import numpy as np

PLAIN_DISPERSIONS = np.geomspace(0.008, 20, 11)
DROPOUT_DISPERSIONS = np.geomspace(0.05, 1.35, 4)
DROPOUT_LEVELS = np.array([0.1, 0.35, 0.65])
EFFECT_SIZES = 0.5 * 1.6 ** np.arange(7)
LOG2FC = np.concatenate([EFFECT_SIZES, -EFFECT_SIZES])
# Shifts of the log2 mean per unit of a change's size, and their probabilities.
LEVEL_SHIFTS = {0.0: 0.5, -0.3: 0.25, 0.3: 0.25}


@dataclass(frozen=True, eq=False)
class Grid:
    """`dispersion` and `dropout` have an entry per shape, and the others one per variant."""

    dispersion: np.ndarray
    dropout: np.ndarray
    shape: np.ndarray
    moves_dropout: np.ndarray
    level_shift: np.ndarray
    level_probability: np.ndarray


def abundance_grid() -> Grid:
    dispersion = np.concatenate([PLAIN_DISPERSIONS, np.tile(DROPOUT_DISPERSIONS, len(DROPOUT_LEVELS))])
    dropout = np.concatenate(
        [np.zeros_like(PLAIN_DISPERSIONS), DROPOUT_LEVELS.repeat(len(DROPOUT_DISPERSIONS))]
    )
    shape = np.concatenate([np.arange(len(dropout)), np.flatnonzero(dropout)])
    moves = np.arange(len(shape)) >= len(dropout)
    return Grid(dispersion, dropout, shape, moves, np.zeros(len(shape)), np.ones(len(shape)))


def ratio_grid() -> Grid:
    count = len(PLAIN_DISPERSIONS)
    shape = np.tile(np.arange(count), len(LEVEL_SHIFTS))
    shifts, probabilities = np.repeat(list(LEVEL_SHIFTS.items()), count, axis=0).T
    return Grid(PLAIN_DISPERSIONS, np.zeros(count), shape, np.zeros(len(shape), bool), shifts, probabilities)
