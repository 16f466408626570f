"""The report of the sample checks, and its short form for other reports."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from circdem.description.read_classes import READ_CLASSES
from circdem.description.samples import SampleChecks
from circdem.plots import samples as plots
from circdem.report.blocks import Block, Figure, Paragraph, Section, Table, notes_section

_NEEDS = {
    "all": "gene counts (--genes) that name the host genes",
    "spliced": "STAR's SJ.out.tab files (a 'junctions' column in the sample sheet) and --gtf",
    "spliced_at_sites": "STAR's SJ.out.tab files (a 'junctions' column in the sample sheet)",
}


def qc_sections(
    checks: SampleChecks, read_classes: pd.DataFrame | None = None, notes: Sequence[str] = ()
) -> list[Section]:
    """Return the sections of ``circdem qc``. `read_classes` is the table of `reads_per_gene`."""
    depth = Figure(
        "sample_depth",
        "Depth and circRNAs detected",
        "Deeper samples show more circRNAs. A sample far below the others at its depth has its reads in "
        "fewer circRNAs, as happens with little or degraded RNA. Flagged samples are ringed.",
        partial(plots.depth, checks.table),
    )
    samples = Table(
        "samples",
        "All samples",
        "Back-spliced reads, circRNAs with at least one read, and the median correlation with the other "
        "samples. Flagged samples come first.",
        checks.table.sort_values("flags", key=lambda flags: flags == "", kind="stable"),
    )
    return [
        Section("Are the samples sound?", _answer(checks)),
        Section("How the samples relate", [*_pca(checks), *_heatmap(checks)]),
        Section("Each sample", [depth, samples]),
        Section("Reads per gene", [] if read_classes is None else _read_classes(read_classes)),
        notes_section(notes),
    ]


def sample_section(checks: SampleChecks) -> Section:
    """Return the findings and the PCA, for the report of another command."""
    more = Paragraph("The command circdem qc shows each sample's depth and correlations.", small=True)
    return Section("Sample checks", [*_answer(checks), *_pca(checks), more])


def _answer(checks: SampleChecks) -> list[Block]:
    flagged, total = len(checks.flagged), len(checks.table)
    if flagged:
        lead = f"{flagged} of {total} samples {'is' if flagged == 1 else 'are'} flagged."
        text = "A flag is a reason to look: no sample is removed or relabelled for you."
    else:
        lead, text = "No sample is flagged.", "The study as a whole needs a look." if checks.warnings else ""
    blocks: list[Block] = [Paragraph(text, lead, checks.warnings)]
    return blocks + [Paragraph(" ".join(checks.not_checked), small=True)] * bool(checks.not_checked)


def _pca(checks: SampleChecks) -> list[Block]:
    if len(checks.explained_variance) < 2:
        return []
    caption = (
        f"From log2(1 + normalised count) of the {checks.n_features:,} most abundant circRNAs. "
        "Similar samples lie close together. Flagged samples are ringed, and failed ones are left out."
    )
    draw = partial(plots.pca, checks.table, explained_variance=checks.explained_variance)
    return [Figure("sample_pca", "Principal components", caption, draw)]


def _heatmap(checks: SampleChecks) -> list[Block]:
    if len(checks.correlations) < 3 or checks.n_features < 3:
        return []
    caption = (
        "Pearson's correlation on the same values, clustered by average linkage. Counting noise keeps "
        "correlations of circRNA counts low, so compare the samples with each other and not with 1."
    )
    draw = partial(plots.correlation_heatmap, checks.correlations, samples=checks.table)
    return [Figure("sample_correlations", "Correlations between samples", caption, draw)]


def _read_classes(table: pd.DataFrame) -> list[Block]:
    if table.empty:
        return [
            Paragraph("No circRNA has a host gene. Give a gene annotation with --gtf to see reads per gene.")
        ]
    shown = [name for name in READ_CLASSES if name in table]
    caption = (
        "Reads of the genes that host a circRNA in each sample. Boxes give the median and quartiles, "
        "and whiskers the 5th and 95th percentiles. Only the back-spliced reads measure circRNAs."
    )
    medians = table.groupby("sample_id", sort=False)[shown].median().reset_index()
    missing = [
        f"'{READ_CLASSES[name]}' needs {needs}." for name, needs in _NEEDS.items() if name not in shown
    ]
    return [
        Figure("read_classes", "Reads per gene, by class", caption, partial(plots.read_classes, table)),
        Table("read_classes", "Median reads per gene", "For each sample and class.", medians, folded=True),
        *([Paragraph("Not every class is shown.", points=missing, small=True)] if missing else []),
    ]
