"""The method on the tables of the container contract."""

import pandas as pd

from circdem_eb.analysis import analyse
from circdem_eb.design import build_design


def differential_expression(
    counts: pd.DataFrame,
    samples: pd.DataFrame,
    design: pd.DataFrame | None = None,
    contrast: pd.DataFrame | None = None,
    linear: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Return pvalue, padj, log2fc, log2fc_low and log2fc_high for each feature.

    Without `design` and `contrast`, it tests condition B against A, adjusted for the other columns of
    `samples`. With `linear`, in which NaN is unknown, it tests the ratio of `counts` to `linear`.

    Raises
    ------
    UnsupportedDesign
        If permutations cannot calibrate the test.
    """
    variables = samples.drop(columns="library_size", errors="ignore")
    if design is None or contrast is None:
        design = pd.get_dummies(variables, drop_first=True).assign(intercept=1)
        contrast = pd.DataFrame({"B": design.columns == "condition_B"})
    factors = [pd.factorize(labels)[0] for _, labels in variables.select_dtypes(exclude="number").items()]
    hypothesis = build_design(design.to_numpy(float), contrast.to_numpy(float), factors)

    values = counts.to_numpy(float)
    library_sizes = samples["library_size"].to_numpy(float) if "library_size" in samples else None
    if library_sizes is None and not values.any(axis=0).all():
        raise ValueError("A sample has no counts, so it cannot be normalised without library sizes.")
    hosts = None if linear is None else linear.to_numpy(float)
    return pd.DataFrame(analyse(values, hypothesis, library_sizes, hosts), counts.index)
