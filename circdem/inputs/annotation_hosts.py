"""Choosing each circRNA's host gene."""

from pathlib import Path

import pandas as pd

from circdem.inputs.annotation_gtf import GeneModels
from circdem.inputs.annotation_positions import MIN_MATCHED_SHARE, share_of, strands_agree, wrong_genome

_PAIR = ["row", "chrom", "strand", "strand_file", "gene_id"]


def host_genes(
    circles: pd.DataFrame, models: GeneModels, gtf: Path, total: int
) -> tuple[pd.DataFrame, list[str]]:
    """Return ``gene`` and ``gene_id`` for the circles that have a host, indexed by ``row``, and notes.

    The host is the gene on the circle's strand whose exon boundaries match most of its two back-splice
    sites or, if none matches, a gene with a transcript that contains it. In a tie, a gene that contains the
    circle wins, then the shortest: a read-through gene repeats the exons of its parts.
    `models` are those of `gtf`. `total` is the number of features, including those without a position.
    """
    counts_from_0 = len(_at_boundary(_shifted(circles), models, "start")) > len(
        _at_boundary(circles, models, "start")
    )
    if counts_from_0:
        circles = _shifted(circles)
    sites = pd.concat(_at_boundary(circles, models, side) for side in ("start", "end"))
    at_exons = sites["row"].nunique()
    if at_exons < MIN_MATCHED_SHARE * len(circles):
        finding = f"Only {share_of(at_exons, total)} have an end at an exon boundary of {gtf}."
        raise wrong_genome(circles, models.genes, gtf, finding)

    notes = []
    stranded = sites[sites["strand"] != ""]
    if 2 * stranded.loc[strands_agree(stranded), "row"].nunique() < stranded["row"].nunique():
        notes.append(
            f"Most circRNAs lie on the strand opposite to their exons in {gtf}, as happens when a detector "
            "reports the strand of the reads. Their strands were not used to choose host genes."
        )
        circles, sites = circles.assign(strand=""), sites.assign(strand="")
    spliced = sites[strands_agree(sites)].groupby(_PAIR, as_index=False).agg(sites=("row", "size"))
    inside = _inside_transcripts(circles[~circles["row"].isin(spliced["row"])], models)
    hosts = _best_genes(pd.concat([spliced, inside.assign(sites=0)]), circles, models)
    summary = (
        f"Found a host gene in {gtf} for {share_of(len(hosts), total)}; "
        f"{(hosts['sites'] == 2).sum():,} have both ends at its exon boundaries."
    )
    if counts_from_0:
        summary += " The circRNAs' starts count from 0."
    return hosts[["gene", "gene_id"]], [summary, *notes]


def _shifted(circles: pd.DataFrame) -> pd.DataFrame:
    return circles.assign(start=circles["start"] + 1)


def _at_boundary(circles: pd.DataFrame, models: GeneModels, side: str) -> pd.DataFrame:
    """Return the pairs of circle and gene where the circle's `side` is that of one of the gene's exons."""
    pairs = circles.merge(models.exons, on=["chrom", side], suffixes=("", "_file"))
    return pairs[_PAIR].drop_duplicates()


def _inside_transcripts(circles: pd.DataFrame, models: GeneModels) -> pd.DataFrame:
    """Return the pairs of circle and gene where a transcript on the circle's strand contains the circle."""
    from bioframe.core.arrops import overlap_intervals  # slow to import, and most runs read no GTF

    theirs_on = models.transcripts.groupby("chrom").indices
    our_rows: list[int] = []
    their_rows: list[int] = []
    for chrom, ours in circles.groupby("chrom").indices.items():
        if (theirs := theirs_on.get(chrom)) is not None:
            # Only the first base is looked up, because a false circle can span thousands of transcripts.
            first_bases = circles["start"].to_numpy()[ours]
            starts, ends = models.transcripts[["start", "end"]].to_numpy()[theirs].T
            in_ours, in_theirs = overlap_intervals(first_bases - 1, first_bases, starts - 1, ends)
            our_rows.extend(ours[in_ours])
            their_rows.extend(theirs[in_theirs])
    around = models.transcripts.iloc[their_rows].reset_index(drop=True)
    pairs = circles.iloc[our_rows].reset_index(drop=True)
    pairs = pairs.assign(end_file=around["end"], strand_file=around["strand"], gene_id=around["gene_id"])
    return pairs.loc[(pairs["end"] <= pairs["end_file"]) & strands_agree(pairs), _PAIR].drop_duplicates()


def _best_genes(pairs: pd.DataFrame, circles: pd.DataFrame, models: GeneModels) -> pd.DataFrame:
    genes = models.genes.rename(columns={name: f"{name}_file" for name in ("start", "end", "strand")})
    pairs = pairs.merge(genes).merge(circles[["row", "start", "end"]])
    pairs["contains"] = (pairs["start_file"] <= pairs["start"]) & (pairs["end"] <= pairs["end_file"])
    pairs["length"] = pairs["end_file"] - pairs["start_file"]
    ranked = pairs.sort_values(
        ["sites", "contains", "length", "gene_id"], ascending=[False, False, True, True]
    )
    return ranked.drop_duplicates("row").set_index("row")
