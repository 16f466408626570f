"""Methods that fail in every way that the Python runner must survive, and some that work."""

import signal
import time

import numpy as np
import pandas as pd
from adapter_support import NotApplicable


def run_method(counts, samples, parameters, weights):
    in_b = samples["condition"] == "B"
    shift = counts.loc[:, in_b].sum(axis=1) - counts.loc[:, ~in_b].sum(axis=1)
    # A later job would see this if jobs shared their input.
    counts.iloc[:, :] = 0
    match parameters["behaviour"]:
        case "raise":
            raise ValueError("a deliberate error")
        case "hang":
            time.sleep(1e6)
        case "segfault":
            signal.raise_signal(signal.SIGSEGV)
        case "hoard":
            return [np.ones(10**7) for _ in range(200)]
        case "decline":
            raise NotApplicable("not on this matrix")
        case "forget":
            return None
        case "halve":
            return weights / 2
    table = pd.DataFrame({"pvalue": np.random.uniform(size=len(counts)), "padj": np.nan, "log2fc": shift})
    return table.replace({"log2fc": {0: -np.inf}}).iloc[::-1]
