"""Bounded searches in one variable, for many features at once.

A `Function` takes an argument for each of some features, and those features' row numbers.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import elementwise

Function = Callable[[np.ndarray, np.ndarray], np.ndarray]


def root_of_decreasing(function: Function, lower: float, upper: float, count: int) -> np.ndarray:
    """Return where each of `count` decreasing functions is 0, or else the bound at which it is nearest."""
    found = elementwise.find_root(
        lambda x, rows: function(x, rows.astype(int)),
        (lower, upper),
        args=(np.arange(count),),
        tolerances={"xatol": 1e-7},
    )
    return np.where(found.success, found.x, np.where(found.f_bracket[0] > 0, upper, lower))


def argmax(function: Function, lower: float, upper: float, count: int, grid_points: int) -> np.ndarray:
    """Return where each of `count` functions is largest: the best point of a grid, refined."""
    rows = np.arange(count)
    # A point just inside each bound tells a maximum at the bound from one near it.
    inset = 1e-4 * (upper - lower)
    grid = np.array([lower, *np.linspace(lower + inset, upper - inset, grid_points), upper])
    best = np.argmax([function(np.full(count, point), rows) for point in grid], axis=0)
    middle = best.clip(1, len(grid) - 2)
    found = elementwise.find_minimum(
        lambda x, rows: -function(x, rows.astype(int)),
        (grid[middle - 1], grid[middle], grid[middle + 1]),
        args=(rows,),
        tolerances={"xatol": inset, "fatol": 1e-6},
    )
    return np.where(found.success & (best == middle), found.x, grid[best])
