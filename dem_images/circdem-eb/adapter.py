"""circdem-eb: empirical-Bayes evidence for a change, calibrated by permuting the labels."""

from typing import Any

import pandas as pd
from adapter_support import NotApplicable

from circdem_eb.design import UnsupportedDesign
from circdem_eb.method import differential_expression


def run_method(
    counts: pd.DataFrame,
    samples: pd.DataFrame,
    parameters: dict[str, Any],
    weights: pd.DataFrame | None,
    **tables: pd.DataFrame,
) -> pd.DataFrame:
    try:
        return differential_expression(counts, samples, **tables)
    except UnsupportedDesign as reason:
        raise NotApplicable(str(reason)) from None
