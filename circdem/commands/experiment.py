"""The user's data and design, read and filtered: where every command starts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from circdem import inputs
from circdem.core.dataset import Dataset
from circdem.core.design import Design, Hypothesis, Pilot
from circdem.core.keys import file_hash, key_of, table_key
from circdem.core.study import sizes_label
from circdem.description.samples import SampleChecks, check_samples
from circdem.errors import InputError
from circdem.inputs.design import DesignOptions, build_design
from circdem.stats.tmm import tmm_factors
from circdem.store.jobs import RealMatrix

FilePath = str | PathLike[str]
Data = pd.DataFrame | FilePath

# Fewer features would mostly be normalised by themselves, which hides their changes.
MIN_FEATURES_TO_NORMALISE = 10


@dataclass(frozen=True, eq=False)
class Inputs:
    """The user's files or data frames, and the options that say how to read them."""

    counts: Data | None
    samples: Data
    linear: Data | None = None
    genes: Data | None = None
    gtf: FilePath | None = None
    annotation: FilePath | None = None
    file_format: str | None = None
    columns: str | None = None
    keep_shallow: bool = False

    def sources(self, *names: str) -> dict[str, Any]:
        """Return these fields by name, each file as a path."""
        values = {name: getattr(self, name) for name in names}
        return {
            name: Path(value).expanduser() if isinstance(value, str | PathLike) else value
            for name, value in values.items()
        }

    def read(self, compare: tuple[str, ...] | None) -> Dataset:
        dataset = inputs.read_dataset(
            **self.sources("counts", "samples", "linear", "genes"),
            compare=compare or None,
            file_format=self.file_format,
            columns=self.columns,
            keep_shallow=self.keep_shallow,
        )
        return inputs.with_host_counts(inputs.annotate(dataset, **self.sources("gtf", "annotation")))

    def fingerprints(self) -> dict[str, str]:
        """Return the SHA-256 of each file, and a key of the content of each data frame.

        A file is named with as much of its path as it takes to tell the files apart.
        """
        tables = self.sources("counts", "samples", "linear", "genes")
        paths = [*inputs.input_files(**tables), *filter(None, self.sources("gtf", "annotation").values())]
        distinct, depth = list(dict.fromkeys(path.absolute() for path in paths)), 1
        while len({path.parts[-depth:] for path in distinct}) < len(distinct):
            depth += 1
        frames = {name: table for name, table in tables.items() if isinstance(table, pd.DataFrame)}
        return {"/".join(path.parts[-depth:]): file_hash(path) for path in distinct} | {
            f"{name} (data frame)": table_key(table.astype(str) if name == "samples" else table)
            for name, table in frames.items()
        }


@dataclass(frozen=True, eq=False)
class Experiment:
    """`counts` are those of the dataset that pass the design's filter.

    `library_size_problem` says why the sheet's library sizes cannot be used, if it has any.
    """

    dataset: Dataset
    design: Design
    options: DesignOptions
    counts: pd.DataFrame
    fingerprints: Mapping[str, str]
    library_size_problem: str = ""

    @cached_property
    def layers(self) -> dict[str, pd.DataFrame]:
        genes = {} if self.dataset.genes is None else {"genes": self.dataset.genes}
        return {name: layer.loc[self.counts.index] for name, layer in self.dataset.layers.items()} | genes

    @cached_property
    def key(self) -> str:
        """Equal for two experiments whose tables of results belong together."""
        tables = [self.counts, self.design.variables, self.design.neutral_samples, *self.layers.values()]
        described = [self.design.describe(hypothesis) for hypothesis in self.design.hypotheses]
        annotations = self.dataset.annotations.to_csv()
        return key_of(list(map(table_key, tables)), annotations, self.record["design"], described)

    @cached_property
    def checks(self) -> SampleChecks:
        return check_samples(self.dataset, list(self.design.variables.columns))

    @property
    def group_sizes(self) -> pd.Series:
        return self.design.variables["condition"].value_counts(sort=False)

    @property
    def notes(self) -> list[str]:
        return [*self.dataset.notes, *self.design.notes]

    def matrix(self, layers: Collection[str] = ()) -> RealMatrix:
        """Return the matrix for methods that declare these layers."""
        chosen = {name: layer for name, layer in self.layers.items() if name in layers}
        return RealMatrix({"counts": self.counts, "samples": self.design.neutral_samples, **chosen})

    def pilot(self, hypothesis: Hypothesis, max_features: int | None = None, seed: int = 1) -> Pilot:
        """Return what a simulator starts from: at most `max_features`, drawn blind to the groups."""
        design, rows = self.design, np.arange(len(self.counts))
        if max_features and len(rows) > max_features:
            rows = np.sort(np.random.default_rng(seed).choice(rows, max_features, replace=False))
        layers = {"linear": self.layers["linear"].iloc[rows]} if design.measure == "ratio" else {}
        model, counts = design.model(hypothesis), self.counts.iloc[rows]
        return Pilot(counts, design.neutral_samples, model, design.feature_filter, design.measure, layers)

    @property
    def record(self) -> dict[str, Any]:
        """The settings, for a manifest."""
        design = self.design
        settled = {"formula": design.formula, **vars(design.feature_filter)}
        unspelt = self.options.model_dump(mode="json", exclude={"design", "reference", "compare"})
        return {
            "reference": design.groups[0],
            "compared": ", ".join(design.groups[1:]),
            "samples_per_group": sizes_label(list(self.group_sizes)),
            "design": unspelt | settled,
            "tests": {hypothesis.name: design.describe(hypothesis) for hypothesis in design.hypotheses},
        }

    def describe(self) -> list[str]:
        """Return the formula, the filter and each group's depth, a sentence each."""
        design, removed = self.design, len(self.dataset.counts) - len(self.counts)
        depths = self.dataset.counts.sum().groupby(design.variables["condition"], observed=True).median()
        return [
            f"Design: {design.formula}",
            f"{len(self.counts):,} features are tested, being {design.feature_filter}; the filter removed "
            f"{removed:,} others.",
            "Median back-spliced reads per sample: "
            + ", ".join(f"{group} {reads:,.0f}" for group, reads in depths.items())
            + ".",
        ]

    @property
    def library_size_origin(self) -> str:
        if self.dataset.genes is not None:
            return "the gene counts' totals with their TMM factors"
        column = inputs.library_size_column(self.dataset) or "library_size"
        return f"the library sizes in {self.dataset.headings.get(column, column)!r}"


def known_library_sizes(dataset: Dataset) -> pd.Series:
    """Return the gene counts' totals times their TMM factors, or else the sheet's checked library sizes."""
    if dataset.genes is None:
        return inputs.library_sizes(dataset)
    return dataset.genes.sum() * tmm_factors(dataset.genes.to_numpy())


def prepare(dataset: Dataset, options: DesignOptions, fingerprints: Mapping[str, str]) -> Experiment:
    """Return the experiment, or raise `InputError` if no method could test it soundly."""
    dataset, design = build_design(dataset, options)
    problem = ""
    if options.library_sizes or dataset.genes is not None or inputs.library_size_column(dataset):
        try:
            sizes = known_library_sizes(dataset)
            design = replace(design, library_sizes=sizes, uses_library_sizes=options.library_sizes)
        except InputError as refusal:
            if options.library_sizes:
                raise
            problem = str(refusal)
    if design.measure == "ratio":
        dataset.linear_counts("--measure ratio")
    counts = dataset.counts[design.feature_filter.keep(dataset.counts)]
    if counts.empty:
        raise InputError(f"No feature is {design.feature_filter}.")
    for sample in counts.columns[counts.sum() == 0]:
        raise InputError(
            f"Sample {sample!r} has no read in any feature that is {design.feature_filter}. "
            "Check that its features are named like the others', or leave it out."
        )
    return Experiment(dataset, design, options, counts, fingerprints, problem)


def load_experiment(given: Inputs, options: DesignOptions) -> Experiment:
    return prepare(given.read(options.compare), options, given.fingerprints())
