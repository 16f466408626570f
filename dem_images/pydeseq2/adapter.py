"""PyDESeq2's Wald test, without independent filtering."""

from typing import Any

import numpy as np
import pandas as pd
from pydeseq2.dds import DeseqDataSet
from pydeseq2.ds import DeseqStats


def run_method(
    counts: pd.DataFrame, samples: pd.DataFrame, parameters: dict[str, Any], weights: pd.DataFrame | None
) -> pd.DataFrame:
    # PyDESeq2 would search for its size factor for a very long time.
    if (counts.sum() == 0).any():
        raise ValueError("A sample has no counts, so it cannot be normalised.")
    terms = [*samples.filter(regex=r"^(subject|covariate_\d+)$"), "condition"]
    data = DeseqDataSet(
        counts=counts.T, metadata=samples, design="~" + " + ".join(terms), n_cpus=1, quiet=True
    )
    design = data.obsm["design_matrix"]
    # PyDESeq2 only warns of this, and goes on to test a coefficient that means nothing.
    if np.linalg.matrix_rank(design) < design.shape[1]:
        raise ValueError("The condition, subjects and covariates are confounded: the design lacks full rank.")
    data.deseq2()
    test = DeseqStats(data, contrast=["condition", "B", "A"], independent_filter=False, n_cpus=1, quiet=True)
    test.summary()
    return test.results_df.rename(columns={"log2FoldChange": "log2fc"})[["pvalue", "padj", "log2fc"]]
