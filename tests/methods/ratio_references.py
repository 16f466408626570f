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


def log_p_distance(first, second):
    """The distance in log10, with both p-values floored at 1e-15."""
    return (np.log10(first.clip(lower=1e-15)) - np.log10(second.clip(lower=1e-15))).abs()
