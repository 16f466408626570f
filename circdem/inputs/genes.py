"""Gene counts, the circles' host genes, and the hosts' counts as a linear layer."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from circdem.core.dataset import Dataset
from circdem.errors import InputError
from circdem.inputs import limits
from circdem.inputs.alignment import matching_rows
from circdem.inputs.cells import find_column, header_key, listed
from circdem.inputs.count_tables import CountTable
from circdem.inputs.counts import checked_totals
from circdem.inputs.detectors import host_gene
from circdem.inputs.layouts import ID_SPELLINGS
from circdem.inputs.linear import LINEAR_NOTE, with_linear, with_problem
from circdem.inputs.sheets import Sheet
from circdem.inputs.star import read_gene_files, star_files
from circdem.inputs.tables import open_table

_NAMES = ("gene", "hostgene", "genename", "genenames", "genesymbol", "symbol")
_IDS = ("geneid", "geneids")
_SEVERAL = re.compile(r"[,;|]")
_ENSEMBL_VERSION = re.compile(r"^(ENS\w+)\.\d+$")
_HOST_ROWS = "the host genes' rows of the gene counts"
# Estimated counts are whole for the many genes whose reads all map uniquely; normalised values hardly ever.
_MIN_WHOLE_SHARE = 0.2


def with_gene_counts(dataset: Dataset, sheet: Sheet, source: Path | pd.DataFrame | None) -> Dataset:
    """Return `dataset` with the gene counts of `source`, or else those of the sheet's column ``genes``."""
    if source is not None:
        genes, notes = _gene_matrix(source, sheet)
        return replace(dataset, genes=genes[dataset.counts.columns], notes=(*dataset.notes, *notes))
    try:
        if not (files := star_files(dataset.samples, "genes")):
            return dataset
        genes, note = read_gene_files(files)
        checked_totals(genes, "The merge of STAR's gene counts")
    except InputError as problem:
        dataset = with_problem(dataset, "genes", problem)
        needs_them = {} if dataset.layers else {"linear": str(problem)}
        return replace(dataset, layer_problems=needs_them | dict(dataset.layer_problems))
    return replace(dataset, genes=genes, notes=(*dataset.notes, note))


def _gene_matrix(source: Path | pd.DataFrame, sheet: Sheet) -> tuple[pd.DataFrame, list[str]]:
    matrix = CountTable(source, "genes").read(sheet)
    matrix.skip_summary_rows()
    if (column := find_column(list(matrix.annotations), (*_NAMES, *_IDS))) is not None:
        others = list(matrix.annotations.values())[column]
        # As StringTie writes them, so that a host is found by either name.
        matrix.features = [
            "|".join(dict.fromkeys(pair)) for pair in zip(matrix.features, others, strict=True)
        ]
    fractions = matrix.values[matrix.values % 1 > 0]
    if len(fractions) > (1 - _MIN_WHOLE_SHARE) * np.count_nonzero(matrix.values):
        raise InputError(f"{matrix.source} holds fractions, like TPM or normalised values. Give raw counts.")
    if len(fractions) and fractions.min() > 1 and not ((matrix.values >= 1e3) & (matrix.values < 1e6)).any():
        raise InputError(
            f"{matrix.source} has values like {fractions[0]:.3f} and none in the thousands, so the mark "
            "may be for thousands. Save the counts without thousands separators."
        )
    genes, estimates = matrix.as_integers("gene_id")
    checked_totals(genes, matrix.source)
    rounding = f", with {estimates:,} estimates rounded" if estimates else ""
    return genes, [*matrix.notes, f"The counts of {len(genes):,} genes come from {matrix.source}{rounding}."]


def with_host_genes(dataset: Dataset, table: Path | None) -> Dataset:
    """Return `dataset` with a column ``gene``, from its own annotation or else from a detector's `table`."""
    annotations, notes = dataset.annotations, dataset.notes
    if table and find_column(list(annotations.columns), (*_NAMES, *_IDS)) is None:
        try:
            annotations = annotations.assign(**_listed_hosts(table, dataset.counts.index))
            notes = (*notes, f"Took host genes from {table}.")
        except InputError as problem:
            notes = (*notes, f"The host genes were not used. {problem}")
    names = list(annotations.columns)
    column = find_column(names, (*_NAMES, *_IDS))
    if column is not None and "gene" not in (*names, *dataset.counts.columns):
        annotations = annotations.assign(gene=annotations[names[column]].map(host_gene))
    return replace(dataset, annotations=annotations, notes=notes)


def _listed_hosts(path: Path, features: pd.Index) -> dict[str, list[str]]:
    table = open_table(
        path, lambda cells, _: find_column(cells, ID_SPELLINGS) is not None, max_rows=limits.MAX_FEATURES
    )
    identifier = find_column(table.header, ID_SPELLINGS)
    found = {"gene": find_column(table.header, _NAMES), "gene_id": find_column(table.header, _IDS)}
    columns = {name: column for name, column in found.items() if column is not None}
    if identifier is None or not columns:
        raise InputError(f"{path} lacks a column of circRNAs or of genes.")
    hosts = {cells[identifier].strip(): [cells[at] for at in columns.values()] for _, cells in table.rows()}
    rows, texts = matching_rows(features, list(hosts)), [*hosts.values(), [""] * len(columns)]
    names = list(columns) if "gene" in columns else ["gene"]
    return {name: [host_gene(texts[row][at]) for row in rows] for at, name in enumerate(names)}


def with_host_counts(dataset: Dataset) -> Dataset:
    """Return `dataset` with its host genes' counts as the linear layer, unless it has other linear counts.

    Hosts are sought by id and then by name. A circle in several genes gets their sum. One without a host,
    or whose host is absent from the gene counts or repeated there, is unknown.
    """
    is_from_hosts = any(note.startswith(f"{LINEAR_NOTE} {_HOST_ROWS}") for note in dataset.notes)
    if dataset.genes is None or ("linear" in dataset.layers and not is_from_hosts):
        return dataset
    annotations = dataset.annotations
    columns = [name for key in (*_IDS, *_NAMES) for name in annotations if header_key(str(name)) == key]
    if not columns:
        return dataset
    aliases = [_gene_names(str(name)) for name in dataset.genes.index]
    times = Counter(alias for names in aliases for alias in names)
    row_of = {alias: row for row, names in enumerate(aliases) for alias in names if times[alias] == 1}
    genes = dataset.genes.to_numpy()
    linear = np.full(dataset.counts.shape, np.nan)
    for feature, texts in enumerate(annotations[columns].fillna("").to_numpy().tolist()):
        found = ({row_of[name] for name in _gene_names(text) if name in row_of} for text in texts)
        if rows := next(filter(None, found), None):
            linear[feature] = genes[list(rows)].sum(axis=0)
    if (
        "type" in annotations and "input_gene" not in annotations
    ):  # CIRIquant names the opposite strand's gene
        linear[(annotations["type"] == "antisense").to_numpy()] = np.nan
    try:
        if np.isnan(linear).all():
            hosts = list(filter(None, annotations[columns[0]].unique()[:4]))
            raise InputError(
                f"No host gene, such as {listed(hosts[:3])}, is among the gene counts, which have "
                f"{listed(list(dataset.genes.index[:3]))}. Give the GTF that they were counted with as --gtf."
            )
        dataset = with_linear(dataset, linear, _HOST_ROWS)
    except InputError as problem:
        return (
            dataset
            if is_from_hosts
            else replace(dataset, layer_problems={**dataset.layer_problems, "linear": str(problem)})
        )
    return dataset


def _gene_names(text: str) -> set[str]:
    return {_ENSEMBL_VERSION.sub(r"\1", name.strip()) for name in _SEVERAL.split(text)} - {""}
