"""The user's data as it was read: all samples, under the user's own labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from circdem.errors import InputError


@dataclass(frozen=True, eq=False)
class Dataset:
    """Counts of circRNAs, with all that is known of their samples and features. Nothing is filtered.

    Attributes
    ----------
    counts
        Back-spliced reads. The index is ``feature_id``, and the columns are samples.
    samples
        The sheet's text, indexed by ``sample_id`` in the order of the columns of `counts`. The columns
        ``condition``, ``subject``, ``batch`` and ``library_size`` have these names however the sheet
        spells them. The others keep their own.
    headings
        The sheet's own heading of each column that was renamed.
    layers
        Tables shaped like `counts`. ``linear`` holds linear reads as floats, with NaN where unknown.
    layer_problems
        Why a layer that the inputs seemed to hold could not be read. It stops only a run that needs it.
    genes
        Reads per gene, with the columns of `counts`.
    annotations
        Text about each feature, indexed like `counts`. ``gene`` is the host gene, where it is known.
    gene_spans
        Where each gene of the GTF lies: ``chrom, start, end, strand, gene_id, gene``.
    notes
        What the reader did that the user should hear about, one sentence each.
    """

    counts: pd.DataFrame
    samples: pd.DataFrame
    headings: Mapping[str, str] = field(default_factory=dict)
    layers: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    layer_problems: Mapping[str, str] = field(default_factory=dict)
    genes: pd.DataFrame | None = None
    annotations: pd.DataFrame = field(default_factory=pd.DataFrame)
    gene_spans: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()

    def linear_counts(self, option: str) -> pd.DataFrame:
        """Return the linear layer, or refuse the `option` that needs it."""
        if "linear" not in self.layers:
            raise InputError(
                self.layer_problems.get("linear")
                or f"{option} needs linear counts, and these inputs have none. Give --linear, or --genes "
                "with the host genes (--gtf), or STAR's SJ.out.tab files in a column 'junctions' of the "
                "sheet."
            )
        return self.layers["linear"]
