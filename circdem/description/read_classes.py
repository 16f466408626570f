"""Reads per host gene in four classes, as in Figure 1B of Buratin, Bortoluzzi and Gaffo (2023)."""

import numpy as np
import pandas as pd

from circdem.core.dataset import Dataset
from circdem.inputs.annotation_positions import circle_positions, strands_agree
from circdem.inputs.star import junction_files, read_junctions

READ_CLASSES = {
    "all": "All",
    "spliced": "Spliced",
    "spliced_at_sites": "Spliced at back-splice sites",
    "back_spliced": "Back-spliced",
}


def reads_per_gene(dataset: Dataset) -> pd.DataFrame:
    """Return ``sample_id``, ``gene`` and a column for each class of reads that the inputs allow.

    A sample has a row for each host gene with a back-spliced read in it. A circRNA with several hosts counts
    for the first, and one with none is left out. A gene that an input does not list has NaN in its class.

    - ``all``: the gene's count in `Dataset.genes`.
    - ``spliced``: the reads of all linear junctions within the gene. It needs `Dataset.gene_spans`,
      and the sheet's column ``junctions`` of STAR's files.
    - ``spliced_at_sites``: the reads of the linear junctions that share a splice site with one of the
      sample's circRNAs of the gene, each junction once. It needs that column too.
    - ``back_spliced``: the reads of the gene's circRNAs.
    """
    names = _host_names(dataset)
    hosts = names.bfill(axis=1).iloc[:, 0]
    by_gene = dataset.counts.groupby(hosts.to_numpy()).sum()
    names = names.groupby(hosts.to_numpy()).first()
    classes = {"back_spliced": by_gene}
    if dataset.genes is not None:
        # A row may have both of its names, as in ENSG00000110422.12|HIPK3.
        aliases = _unversioned(pd.Series(dataset.genes.index).str.split("|").explode())
        totals = dataset.genes.iloc[aliases.index].groupby(aliases.to_numpy()).sum()
        classes["all"] = totals.reindex(_listed_name(names, totals.index)).set_axis(names.index)
    spans = None if dataset.gene_spans is None else _spans(names, dataset.gene_spans)
    classes |= _spliced_classes(dataset, hosts, spans)

    samples, rows = np.nonzero(by_gene.to_numpy().T)
    table = pd.DataFrame({"sample_id": by_gene.columns[samples], "gene": by_gene.index[rows]})
    for name in filter(classes.__contains__, READ_CLASSES):
        table[name] = classes[name].reindex_like(by_gene).to_numpy()[rows, samples]
    return table.drop(
        columns=[name for name in classes if name != "back_spliced" and table[name].isna().all()]
    )


def _unversioned(ids: pd.Series) -> pd.Series:
    return ids.astype("str").str.replace(r"^(ENS[A-Z]*G\d+)\.\d+$", r"\1", regex=True)


def _host_names(dataset: Dataset) -> pd.DataFrame:
    """Return each circRNA's first ``gene_id`` and ``gene``, with NaN where there is none."""
    texts = dataset.annotations.reindex(index=dataset.counts.index, columns=["gene_id", "gene"]).astype("str")
    firsts = {name: column.str.replace(r"[,;|].*", "", regex=True) for name, column in texts.items()}
    return pd.DataFrame({name: _unversioned(first).mask(first == "") for name, first in firsts.items()})


def _listed_name(names: pd.DataFrame, listed: pd.Index) -> pd.Series:
    """Return each host's id if `listed` has it, and otherwise its symbol."""
    return names["gene_id"].where(names["gene_id"].isin(listed), names["gene"])


def _spans(names: pd.DataFrame, genes: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `genes` that are hosts, with the host's name in ``host``."""
    # Some detectors give an id where others give a symbol.
    keyed = pd.concat(genes.assign(key=_unversioned(genes[name])) for name in ("gene_id", "gene"))
    keys = _listed_name(names, pd.Index(keyed["key"])).dropna().rename("key").rename_axis("host")
    return keyed.drop_duplicates().merge(keys.reset_index())


def _spliced_classes(
    dataset: Dataset, hosts: pd.Series, spans: pd.DataFrame | None
) -> dict[str, pd.DataFrame]:
    if hosts.isna().all() or not (files := junction_files(dataset)):
        return {}
    circles = circle_positions(dataset)
    circles["host"] = hosts.to_numpy()[circles["row"]]
    at_sites, within = {}, {}
    for sample, path in files.items():
        introns = read_junctions(path)
        present = dataset.counts[sample].to_numpy()[circles["row"]] > 0
        at_sites[sample] = _reads_at_sites(circles[present], introns)
        if spans is not None:
            within[sample] = _reads_within(spans, introns)
    return {
        "spliced": pd.DataFrame(within, dtype=float),
        "spliced_at_sites": pd.DataFrame(at_sites, dtype=float),
    }


def _reads_at_sites(circles: pd.DataFrame, introns: pd.DataFrame) -> pd.Series:
    introns = introns.assign(intron=np.arange(len(introns)))

    def sharing(side: str, intron_side: str, step: int) -> pd.DataFrame:
        sites = circles[["chrom", "strand", "host"]].assign(**{intron_side: circles[side] + step})
        pairs = sites.merge(introns, on=["chrom", intron_side], suffixes=("", "_file"))
        return pairs[strands_agree(pairs)]

    # Ids in a matrix may count their starts from 0, and then match hardly any intron as they stand.
    before = max(sharing("start", "end", -1), sharing("start", "end", 0), key=len)
    shared = pd.concat([before, sharing("end", "start", 1)]).drop_duplicates(["host", "intron"])
    known = circles.loc[circles["chrom"].isin(introns["chrom"].unique()), "host"].dropna().unique()
    return shared.groupby("host")["reads"].sum().reindex(known, fill_value=0)


def _reads_within(spans: pd.DataFrame, introns: pd.DataFrame) -> pd.Series:
    totals: dict[str, float] = {}
    for chrom, rows in introns.sort_values("start").groupby("chrom"):
        starts, ends, strands, reads = (rows[name].to_numpy() for name in ("start", "end", "strand", "reads"))
        for host, start, end, strand in spans.loc[
            spans["chrom"] == chrom, ["host", "start", "end", "strand"]
        ].to_numpy():
            near = slice(*np.searchsorted(starts, [start, end]))
            inside = (ends[near] <= end) & (strands[near] != {"+": "-", "-": "+"}.get(strand))
            totals[host] = totals.get(host, 0) + reads[near][inside].sum()
    return pd.Series(totals, dtype=float)
