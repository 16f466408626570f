"""Samples of one subject that agree in every variable of the design."""

from dataclasses import replace

import pandas as pd

from circdem.core.dataset import Dataset
from circdem.core.names import counted
from circdem.errors import InputError
from circdem.inputs.cells import listed
from circdem.inputs.depths import library_size_column, library_sizes


def refuse_repeats(variables: pd.DataFrame) -> None:
    """Raise `InputError` if two samples agree in `variables`, one of which is the subject."""
    sets = variables.groupby(list(variables), observed=True).ngroup()
    if (repeated := sets[sets.duplicated()]).size:
        raise InputError(
            f"The samples {listed(list(sets.index[sets == repeated.iloc[0]]))} have the same subject and "
            "agree in every variable of the design, so they are not independent. If they are technical "
            "replicates, add them up with --sum-replicates. If they are independent, give a --design "
            "without the subject."
        )


def sum_replicates(dataset: Dataset, variables: pd.DataFrame) -> Dataset:
    """Return the data with one sample, named like ``a+b``, for each distinct row of `variables`.

    Reads and library sizes are added up, and a sum with an unknown part is unknown. A column of the sheet
    keeps its value only where the parts agree.
    """
    ids = variables.index.to_series()
    names = ids.groupby([variables[name] for name in variables], observed=True).transform("+".join)

    def summed(table: pd.DataFrame) -> pd.DataFrame:
        return table.T.groupby(names.to_numpy(), sort=False).sum(skipna=False).T

    by_name = dataset.samples.groupby(names.to_numpy(), sort=False)
    samples = by_name.first().mask(by_name.nunique() > 1, "").rename_axis("sample_id")
    samples[variables.columns] = by_name.first()[variables.columns]
    if column := library_size_column(dataset):
        try:
            samples[column] = summed(library_sizes(dataset).to_frame().T).iloc[0].astype(int).astype(str)
        except InputError:
            samples[column] = ""
    note = f"Added up technical replicates: {counted(len(ids), 'sample')} became {len(samples)}."
    return replace(
        dataset,
        counts=summed(dataset.counts),
        samples=samples,
        layers={name: summed(layer) for name, layer in dataset.layers.items()},
        genes=None if dataset.genes is None else summed(dataset.genes),
        notes=(*dataset.notes, note),
    )
