"""Counts and sheets for the tests of circdem-eb."""

import numpy as np
import pandas as pd


def draw(rng, means, in_b, log2fc=0.0, depth=1.0, dispersion=0.15):
    expected = means[:, None] * depth * 2 ** (np.reshape(log2fc, (-1, 1)) * (in_b - 0.5))
    return rng.negative_binomial(1 / dispersion, 1 / (1 + dispersion * expected))


def sheet(in_b, **columns):
    return pd.DataFrame({"condition": np.where(in_b, "B", "A"), **columns})


def groups(a, b):
    return np.repeat([False, True], (a, b))
