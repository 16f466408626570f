"""PyDESeq2's Wald test, without independent filtering."""

from typing import Any

import pandas as pd
from adapter_support import NotApplicable
from pydeseq2.dds import DeseqDataSet
from pydeseq2.ds import DeseqStats


def run_method(
    counts: pd.DataFrame,
    samples: pd.DataFrame,
    parameters: dict[str, Any],
    weights: pd.DataFrame | None,
    design: pd.DataFrame,
    contrast: pd.DataFrame,
) -> pd.DataFrame:
    if contrast.shape[1] > 1:
        raise NotApplicable("PyDESeq2 has no joint test of several coefficients.")
    # PyDESeq2 would search for its size factor for a very long time.
    if (counts.sum() == 0).any():
        raise ValueError("A sample has no counts, so it cannot be normalised.")
    data = DeseqDataSet(counts=counts.T, metadata=samples, design=design, n_cpus=1, quiet=True)
    data.deseq2()
    vector = contrast.to_numpy(dtype=float)[:, 0]
    test = DeseqStats(data, contrast=vector, independent_filter=False, n_cpus=1, quiet=True)
    test.summary()
    table = test.results_df.rename(columns={"log2FoldChange": "log2fc", "lfcSE": "log2fc_se"})
    return table[["pvalue", "padj", "log2fc", "log2fc_se"]]
