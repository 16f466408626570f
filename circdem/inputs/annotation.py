"""Adding host genes and names to circRNAs. ``docs/reference/annotation.md`` gives the rules."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from circdem.core.dataset import Dataset
from circdem.inputs.annotation_gtf import read_gene_models
from circdem.inputs.annotation_hosts import host_genes
from circdem.inputs.annotation_names import circle_names
from circdem.inputs.annotation_positions import circle_positions


def annotate(dataset: Dataset, *, gtf: Path | None = None, annotation: Path | None = None) -> Dataset:
    """Return `dataset` with more annotation columns, and a note on the share of circRNAs that matched.

    Parameters
    ----------
    gtf
        A gene annotation. It gives ``gene``, the host's symbol, and ``gene_id``; also `Dataset.gene_spans`.
    annotation
        A BED file or a table of known circRNAs. It gives ``name``.

    A circRNA without a match has empty text. An earlier column with one of these names is kept with
    ``input_`` in front, unless a new column repeats it. A file for another genome raises `InputError`.
    """
    if not (gtf or annotation):
        return dataset
    features, circles, matches = dataset.counts.index, circle_positions(dataset), []
    if gtf:
        models = read_gene_models(Path(gtf))
        dataset = replace(dataset, gene_spans=models.genes)
        matches.append(host_genes(circles, models, Path(gtf), len(features)))
    if annotation:
        matches.append(circle_names(circles, Path(annotation), len(features)))
    tables, notes = [], list(dataset.notes)
    for table, new_notes in matches:
        tables.append(table.reindex(range(len(features)), fill_value="").set_axis(features).astype(str))
        notes.extend(new_notes)
    added = pd.concat(tables, axis=1)
    return replace(dataset, annotations=_joined(added, dataset.annotations), notes=tuple(notes))


def _joined(added: pd.DataFrame, earlier: pd.DataFrame) -> pd.DataFrame:
    joined = added.copy()
    for name, column in earlier.items():
        if name in added and any(column.equals(added[new]) for new in added):
            continue
        free_name = name
        while free_name in joined or (free_name != name and free_name in earlier):
            free_name = f"input_{free_name}"
        joined[free_name] = column
    return joined
