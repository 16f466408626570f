"""Building a `Design` from the sample sheet and the user's options."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated

import pandas as pd
from pydantic import BeforeValidator, Field

from circdem.core.dataset import Dataset
from circdem.core.declarations import Declared, Name, as_list
from circdem.core.design import Design, FeatureFilter, Measure
from circdem.core.model import Term
from circdem.core.names import as_names
from circdem.core.study import MIN_DETECTIONS, Study
from circdem.errors import InputError
from circdem.inputs import depths
from circdem.inputs.cells import listed, quoted
from circdem.inputs.formula import parse_terms, with_lower_terms
from circdem.inputs.groups import order_groups
from circdem.inputs.hypotheses import read_hypotheses
from circdem.inputs.rank import check_rank
from circdem.inputs.technical_replicates import refuse_repeats, sum_replicates
from circdem.inputs.variables import BLOCKS, find_variable, read_variable, texts_of

Names = Annotated[tuple[Name, ...], BeforeValidator(as_names)]
Phrases = Annotated[tuple[Name, ...], BeforeValidator(as_list)]


class DesignOptions(Declared):
    """The options that say what is fitted and tested; docs/guide/designs.md explains each."""

    reference: Name | None = None
    compare: Names | None = None
    design: str | None = None
    contrast: Phrases = ()
    test: Phrases = ()
    paired: bool = False
    covariates: Names = ()
    categorical: Phrases = ()
    numeric: Phrases = ()
    sum_replicates: bool = False
    library_sizes: bool = False
    min_samples: int | None = Field(default=None, ge=0)
    min_mean_count: float = Field(default=0.0, ge=0, allow_inf_nan=False)
    measure: Measure = "abundance"


def build_design(dataset: Dataset, options: DesignOptions) -> tuple[Dataset, Design]:
    """Return the data, with technical replicates added up on request, and its design without library sizes.

    Raises `InputError`, naming the column, for a design that cannot be fitted.
    """
    groups, row_order_note = order_groups(dataset, options.reference, options.compare)
    notes = [row_order_note] if row_order_note and not options.contrast else []
    terms, tested = read_terms(dataset, options)
    if options.sum_replicates:
        names = [*(name for term in terms for name in term), find_variable(dataset, "subject")]
        dataset = sum_replicates(dataset, _variables(dataset, groups, names, options, []))
        terms, tested = read_terms(dataset, options)
    variables = _variables(dataset, groups, [name for term in terms for name in term], options, notes)
    if "subject" in variables:
        refuse_repeats(variables)
    if ("condition",) in terms:
        _check_groups(variables["condition"])
    smallest = int(variables["condition"].value_counts().min())
    min_samples = min(MIN_DETECTIONS, smallest) if options.min_samples is None else options.min_samples
    design = Design(
        variables,
        tuple(terms),
        read_hypotheses(variables, terms, options.contrast, tested),
        FeatureFilter(min_samples, options.min_mean_count),
        options.measure,
        notes=(*notes, *_unpaired_notes(variables)),
    )
    check_rank(design)
    return dataset, design


def with_design(
    study: Study, *, paired: bool = False, covariates: Sequence[str] = (), library_sizes: bool = False
) -> Study:
    """Return two groups with ``condition`` and exactly the asked-for columns, as methods receive them."""
    dataset = Dataset(study.counts, study.samples)
    options = DesignOptions(reference="A", design="~ condition", paired=paired, covariates=tuple(covariates))
    design = build_design(dataset, options)[1]
    design = replace(design, library_sizes=depths.library_sizes(dataset) if library_sizes else None)
    return replace(study, samples=design.neutral_samples, notes=(*study.notes, *design.notes))


def read_terms(dataset: Dataset, options: DesignOptions) -> tuple[list[Term], list[Term]]:
    """Return the terms of the formula, and those that ``--test`` names.

    The default formula has ``condition``, the tested terms, and ``subject`` and ``batch`` unless such a
    column has one level or one sample per level. ``--paired`` and ``--covariates`` add to any formula.
    """
    resolve = partial(find_variable, dataset)
    parse = partial(parse_terms, columns=[*dataset.samples, *dataset.headings.values()], resolve=resolve)
    tested = [term for text in options.test for term in parse(text)]
    added = [(resolve(name),) for name in (*(["subject"] if options.paired else []), *options.covariates)]
    if options.design is None:
        present = [name for name in BLOCKS if name in dataset.samples]
        blocks = [(name,) for name in present if 1 < texts_of(dataset, name).nunique() < len(dataset.samples)]
        terms = [
            *blocks,
            *added,
            *(part for term in tested for part in with_lower_terms(term)),
            ("condition",),
        ]
    else:
        terms = [*added, *parse(options.design)]
    distinct = {frozenset(term): term for term in terms}
    for term in (*terms, *tested):
        for part in (part for part in with_lower_terms(term) if frozenset(part) not in distinct):
            raise InputError(
                f"{quoted(':'.join(term))} needs the term {quoted(':'.join(part))}, which --design lacks. "
                "Add it; a * b stands for a + b + a:b."
            )
    return sorted(distinct.values(), key=len), tested


def _variables(
    dataset: Dataset, groups: list[str], names: list[str], options: DesignOptions, notes: list[str]
) -> pd.DataFrame:
    categorical, numeric = (
        {find_variable(dataset, name) for name in given} for given in (options.categorical, options.numeric)
    )
    for name in numeric & {"condition", *BLOCKS, *categorical}:
        raise InputError(f"The column {quoted(name)} is a factor, and cannot be --numeric too.")
    columns = {"condition": dataset.samples["condition"].astype(pd.CategoricalDtype(groups))}
    # The subject comes before the covariates in the contract's sample table.
    for name in sorted(dict.fromkeys(names), key=lambda name: name != "subject"):
        if name != "condition":
            columns[name] = read_variable(dataset, name, categorical, numeric, notes)
    return pd.DataFrame(columns)


def _check_groups(condition: pd.Series) -> None:
    if condition.nunique() == 1:
        raise InputError(
            f"The sample sheet has only the group {quoted(condition.iloc[0])}, and a test needs two."
        )
    for sample, group in condition.drop_duplicates(keep=False).items():
        raise InputError(
            f"In the sample sheet, the group {quoted(group)} has only the sample {quoted(str(sample))}. "
            "A test needs at least two samples in each group."
        )


def _unpaired_notes(variables: pd.DataFrame) -> list[str]:
    if "subject" not in variables:
        return []
    alone = list(variables.index[~variables["subject"].duplicated(keep=False)])
    return [f"The subjects of {listed(alone)} have one sample only, which adds nothing to a test."] * bool(
        alone
    )
