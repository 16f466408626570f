"""The inputs and saved outputs of the ratio tests."""

import numpy as np
import pandas as pd

from circdem.core.model import Model
from containers.contract import MatrixInput, with_model
from tests.support.shared import shared_path

MODELS = {
    "covid_5v5": Model(),
    "fly_3groups": Model(kind="any_difference", levels=()),
    "wound_paired": Model((("subject",), ("condition",))),
}


def read(name, stem):
    return pd.read_csv(shared_path("reference", "ratio", name, f"{stem}.csv"), index_col=0)


def ratio_input(name, model=None):
    """The first condition in the sheet is the reference."""
    samples = read(name, "samples")
    samples["condition"] = np.array(list("ABC"))[samples["condition"].factorize()[0]]
    matrix = MatrixInput(read(name, "counts"), samples, layers={"linear": read(name, "linear")})
    return with_model(matrix, model or MODELS[name])


def circtest_distances(table, name):
    """Per feature, the distance in log10 p from the package and from an exhaustive search of its likelihood.

    P-values are floored at 1e-15. `converged` means that both of the package's fits are within 0.01 of it.
    """
    saved = read(name, "circtest")
    ours, package, search = (
        np.log10(pvalues.clip(lower=1e-15))
        for pvalues in (table["pvalue"], saved["pvalue"], saved["pvalue_refit"])
    )
    gaps = [(saved[f"loglik_{fit}_refit"] - saved[f"loglik_{fit}"]).abs() for fit in ("null", "full")]
    columns = {"package": (ours - package).abs(), "search": (ours - search).abs()}
    return pd.DataFrame(columns | {"converged": np.maximum(*gaps) <= 0.01})
