"""Pairing, covariates and library sizes: checked, and put in the form that methods receive."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import numpy.typing as npt
import pandas as pd

from circdem.core.errors import InputError, did_you_mean
from circdem.core.study import Study
from circdem.inputs.cells import as_number, header_key, is_missing, listed, may_be_thousands, quoted
from circdem.inputs.groups import merge_letter_case
from circdem.inputs.sheets import SPELLINGS, as_library_size


def with_design(
    study: Study, *, paired: bool = False, covariates: Sequence[str] = (), library_sizes: bool = False
) -> Study:
    """The study with ``condition`` and exactly the asked-for columns, as ``docs/development/contract.md`` has them.

    Raises `InputError` for a column that is missing or has gaps, and for a design that cannot be fitted.
    """
    samples = study.samples[["condition"]].copy()
    notes: list[str] = []
    terms: list[tuple[str, pd.Series]] = []
    if library_sizes:
        samples["library_size"] = _library_sizes(study)
    if paired:
        samples["subject"] = _neutral_labels(_texts(study, "subject", "--paired"), "subject", notes)
        terms.append(("subject", samples["subject"]))
        notes.extend(_unpaired_notes(samples))
    for number, name in enumerate(covariates, start=1):
        column = _covariate(_texts(study, name.strip(), "--covariates"), name, notes)
        samples[f"covariate_{number}"] = column
        terms.append((name, column))
    _check_rank(samples["condition"], terms)
    return replace(study, samples=samples, notes=(*study.notes, *notes))


def _texts(study: Study, name: str, option: str) -> pd.Series:
    columns = list(study.samples.columns)
    key = header_key(name)
    matches = (
        [column for column in columns if column == name]
        or [column for column in columns if header_key(column) == key]
        or [column for column in columns if column != "condition" and key in SPELLINGS.get(column, ())]
    )
    if len(matches) != 1:
        others = [column for column in columns if column != "condition"]
        hint = did_you_mean(name, others) or (f" It has {listed(others)}." if others else "")
        raise InputError(f"{option} needs a column {quoted(name)}, which the sample sheet lacks.{hint}")
    texts = study.samples[matches[0]].astype(str).fillna("").str.strip()
    if gaps := list(texts.index[texts.map(is_missing).astype(bool)]):
        raise InputError(
            f"The sample sheet's column {quoted(name)} has no value for {listed(gaps)}. "
            "Fill it in, or take those samples out of the sheet."
        )
    return texts


def _library_sizes(study: Study) -> pd.Series:
    texts = _texts(study, "library_size", "--library-sizes")
    sizes = texts.map(as_library_size)
    for sample, text in texts[sizes.isna()].items():
        raise InputError(
            f"The library size of {quoted(str(sample))} is {quoted(text)}. "
            "Give a positive number of reads, without thousands separators."
        )
    # voom and edgeR add constants to a library's size, so its unit matters.
    totals = study.counts.sum()
    for sample, text in texts[sizes < totals / 10].items():
        raise InputError(
            f"The library size of {quoted(str(sample))} is {text}, but it has {totals[str(sample)]:,} reads. "
            "Give numbers of reads, not millions or size factors."
        )
    return sizes.astype(float)


def _neutral_labels(texts: pd.Series, name: str, notes: list[str]) -> pd.Series:
    merged, respelt = merge_letter_case(texts)
    if respelt:
        notes.append(
            f"In {quoted(name)}, joined {listed(respelt)} to the label that differs only in letter case."
        )
    return pd.Series([f"L{code + 1}" for code in pd.factorize(merged)[0]], index=texts.index)


def _unpaired_notes(samples: pd.DataFrame) -> list[str]:
    alone = list(samples.index[samples.groupby("subject")["condition"].transform("nunique") < 2])
    if not alone:
        return []
    return [f"The subjects of {listed(alone)} are in one group only, so they add nothing to the fold change."]


def _covariate(texts: pd.Series, name: str, notes: list[str]) -> pd.Series:
    numbers = texts.map(as_number).astype(float)
    is_number = np.isfinite(numbers)
    if 2 * is_number.sum() <= len(texts):
        labels = _neutral_labels(texts, name, notes)
        notes.append(f"The covariate {quoted(name)} is treated as a factor with {labels.nunique()} levels.")
        return labels
    for sample, text in texts[~is_number].items():
        raise InputError(
            f"The covariate {quoted(name)} holds numbers, but {quoted(text)} for {quoted(str(sample))}. "
            "Make every value a number, or every value a label such as 'batch1'."
        )
    if doubtful := _doubtful_marks(list(texts)):
        raise InputError(
            f"The covariate {quoted(name)} holds {quoted(doubtful[0])}, where the mark may be for "
            "decimals or thousands. Write it like 1.2000 or like 1200."
        )
    may_be_codes = (numbers % 1 == 0).all() and 2 < numbers.nunique() <= len(numbers) / 2
    advice = " If its values are labels, write them with a letter, such as 'batch1'." if may_be_codes else ""
    notes.append(f"The covariate {quoted(name)} is treated as a number.{advice}")
    return numbers


def _doubtful_marks(texts: list[str]) -> list[str]:
    """``1,200`` is always doubtful, and ``1.200`` beside decimal commas or among numbers like 950."""
    others = [text for text in texts if not may_be_thousands(text)]
    among_hundreds = all(map(str.isdigit, others)) and any(len(text) == 3 for text in others)
    if among_hundreds or any("," in text for text in texts):
        return [text for text in texts if may_be_thousands(text)]
    return []


def _model_columns(values: pd.Series) -> npt.NDArray[np.float64]:
    if not pd.api.types.is_numeric_dtype(values):
        return pd.get_dummies(values, drop_first=True).to_numpy(dtype=float)
    # Standardised, so that the rank does not depend on the covariate's unit.
    return ((values - values.mean()) / values.std()).to_numpy(dtype=float)[:, np.newaxis]


def _is_full_rank(*blocks: npt.NDArray[np.float64]) -> bool:
    model = np.hstack(blocks)
    return bool(np.linalg.matrix_rank(model, rtol=1e-7) == model.shape[1])  # the tolerance of R's qr()


def _check_rank(condition: pd.Series, terms: list[tuple[str, pd.Series]]) -> None:
    groups = np.hstack([np.ones((len(condition), 1)), _model_columns(condition)])
    model = groups
    for position, (name, values) in enumerate(terms):
        problem = f"The design is not of full rank: the column {quoted(name)}"
        if values.nunique() == 1:
            raise InputError(f"{problem} has the same value for every sample. Leave it out.")
        columns = _model_columns(values)
        if columns.shape[1] == len(values) - 1:
            raise InputError(f"{problem} has a different label for every sample. Leave it out.")
        if not _is_full_rank(groups, columns):
            raise InputError(
                f"{problem} is confounded with the groups, so their effects cannot be told apart."
            )
        if not _is_full_rank(model, columns):
            earlier = listed([earlier_name for earlier_name, _ in terms[:position]])
            raise InputError(f"{problem} repeats what the groups and {earlier} already say. Leave it out.")
        model = np.hstack([model, columns])
        if model.shape[1] == len(condition):
            raise InputError(
                f"With the column {quoted(name)}, the design has as many coefficients as samples "
                f"({len(condition)}), which leaves no residual degrees of freedom. Use fewer covariates."
            )
