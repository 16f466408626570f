"""What sets the features that a method gets wrong apart from those it gets right."""

import numpy as np
import pandas as pd

from circdem.evaluation.metrics import MAIN_ALPHA
from circdem.evaluation.results import Results, ratio
from circdem.stats.tmm import tmm_factors

CHARACTERISTICS = ("zero_fraction", "mean", "variance", "cv")
MIN_ERRORS = 5
MIN_CORRECT = 2


def characteristics(counts: np.ndarray) -> np.ndarray:
    """A row for each of `CHARACTERISTICS`; all but the first are of counts per million."""
    sizes = tmm_factors(counts) * counts.sum(axis=0)
    cpm = 1e6 * counts / np.where(sizes > 0, sizes, 1)
    mean, variance = cpm.mean(axis=1), cpm.var(axis=1, ddof=1)
    return np.array([(counts == 0).mean(axis=1), mean, variance, ratio(np.sqrt(variance), mean)])


def signal_to_noise(values: np.ndarray, wrong: np.ndarray, right: np.ndarray) -> float:
    """Difference of the two sets' means over the sum of their standard deviations."""
    known = ~np.isnan(values)
    first, second = values[wrong & known], values[right & known]
    if first.size < MIN_ERRORS or second.size < MIN_CORRECT:
        return np.nan
    # The deviation of equal values is rounding noise, not 0, and must not be divided by.
    if np.ptp(first) == 0 and np.ptp(second) == 0:
        return np.nan
    return float((first.mean() - second.mean()) / (first.std(ddof=1) + second.std(ddof=1)))


def signal_to_noise_table(results: Results) -> pd.DataFrame:
    """A row per characteristic and run with enough errors.

    The errors are false positives on a no-signal matrix, and false negatives on a signal one.
    """
    signal = results.kind == "signal"
    among = results.is_de if signal else ~results.is_de
    q = results.q[:, among]
    called, present = q <= MAIN_ALPHA, ~np.isnan(q)
    wrong = ~called if signal else called
    enough = results.scored & (wrong.sum(axis=1) >= MIN_ERRORS) & ((~wrong).sum(axis=1) >= MIN_CORRECT)
    rows = []
    if enough.any():
        plain = characteristics(results.simulation.counts.to_numpy())[:, among]
        logged = plain.copy()
        logged[1:3] = np.log(np.where(plain[1:3] > 0, plain[1:3], np.nan))
        for method, errors, tested in zip(
            results.methods[enough], wrong[enough], present[enough], strict=True
        ):
            for name, sound, published in zip(CHARACTERISTICS, logged, plain, strict=True):
                value = signal_to_noise(sound, errors, ~errors)
                rows.append(
                    (method, name, value, signal_to_noise(published, errors & tested, ~errors & tested))
                )
    types = {"method": "str", "characteristic": "str", "value": "float", "value_published": "float"}
    return pd.DataFrame(rows, columns=list(types)).astype(types)
