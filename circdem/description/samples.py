"""Checks of each sample against the others and against the sheet. They need no design that can be fitted."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from circdem.core.dataset import Dataset
from circdem.core.names import joined
from circdem.description import confounders, identity, sex
from circdem.description.similarity import (
    abundant_profiles,
    adjusted_correlations,
    correlate,
    poisson_correlations,
    principal_components,
)
from circdem.inputs.cells import is_missing

FAILED, OUTLIER = "failed", "outlier"
GROUP_SWAP, SUBJECT_SWAP, SEX_MISMATCH = "group_swap", "subject_swap", "sex_mismatch"

FAILED_SHARE = 0.1
N_COMPONENTS = 3
MIN_FEATURES = 30
MIN_SAMPLES = 4
_MAX_NAMED = 10


@dataclass(frozen=True, eq=False)
class SampleChecks:
    """What `check_samples` found.

    Attributes
    ----------
    table
        A row per sample: ``sample_id``, ``condition``, ``reads`` (back-spliced), ``detected`` (circRNAs with
        a read), ``flags`` (joined by ``;``, and empty for a sound sample), ``median_correlation`` and ``pc1``
        to ``pc3``. The last four are NaN for a failed sample, and where the matrix is too small to have them.
    correlations
        Pearson's correlation of each pair of samples that have not failed.
    explained_variance
        Each component's share of the variance, indexed by its column of `table`.
    n_features
        The number of circRNAs behind the correlations and components.
    warnings
        Each finding, with what to do about it, in whole sentences.
    not_checked
        A sentence for each check that the data were too few for.
    """

    table: pd.DataFrame
    correlations: pd.DataFrame
    explained_variance: pd.Series
    n_features: int
    warnings: tuple[str, ...]
    not_checked: tuple[str, ...]

    @property
    def flagged(self) -> pd.DataFrame:
        return self.table[self.table["flags"] != ""]


@dataclass(frozen=True)
class _Finding:
    """A warning, which may flag samples; or, if not `checked`, why a check was left out."""

    text: str
    flag: str = ""
    samples: Sequence[str] = ()
    checked: bool = True


def check_samples(dataset: Dataset, in_design: Collection[str]) -> SampleChecks:
    """Describe each sample, and flag those that have failed, lie apart or contradict their labels.

    A sample has failed if it has under a tenth of the median reads of its group, and takes no part in the
    other checks. These use ``log2(1 + normalised count)`` of the 2,000 most abundant circRNAs.

    Parameters
    ----------
    dataset
        All samples, unfiltered.
    in_design
        The columns of the sheet that the design has.
    """
    counts = dataset.counts.to_numpy()
    sheet = dataset.samples.astype("str").fillna("").map(str.strip)
    sheet = sheet.mask(sheet.map(is_missing)).astype("str")
    if "condition" not in sheet:
        sheet["condition"] = pd.Series(index=sheet.index, dtype="str")
    table = sheet[["condition"]].assign(reads=counts.sum(axis=0), detected=np.count_nonzero(counts, axis=0))

    failed = _has_failed(table)
    findings = list(_failures(table, failed))
    sheet, reads = sheet[~failed], table.loc[~failed, "reads"]
    correlations = components = pd.DataFrame(index=sheet.index)
    shares, n_features = np.empty(0), 0
    if len(sheet):
        profiles = abundant_profiles(counts, ~failed.to_numpy())
        n_features = len(profiles.values)
        correlations = pd.DataFrame(correlate(profiles.values), sheet.index, sheet.index)
        scores, shares = principal_components(profiles.values, N_COMPONENTS)
        components = pd.DataFrame(scores, sheet.index, _component_names(len(shares)))
    others = correlations.mask(np.eye(len(sheet), dtype=bool)).median(axis=1)

    if len(sheet) >= MIN_SAMPLES and n_features >= MIN_FEATURES:
        unmodelled = confounders.unmodelled_columns(sheet, in_design, components, reads)
        known = [name for name in sheet.columns if name in in_design] + [found.column for found in unmodelled]
        swaps = list(_swaps(profiles.values, sheet, known))
        swapped = {sample for finding in swaps if finding.flag == GROUP_SWAP for sample in finding.samples}
        findings += _outliers(others, poisson_correlations(profiles), sheet, swapped)
        findings += swaps
        findings += [_unmodelled(found, dataset) for found in unmodelled]
    else:
        needs = f"{MIN_SAMPLES} samples and {MIN_FEATURES} circRNAs that are seen in two of them"
        findings.append(
            _Finding(f"Outliers, swaps and batches were not sought: that takes {needs}.", checked=False)
        )
    findings += _sex_mismatches(dataset, sheet, reads)
    findings += _uneven_depth(sheet, reads)
    findings.sort(key=lambda finding: not finding.samples)

    table["flags"] = [
        ";".join(dict.fromkeys(finding.flag for finding in findings if sample in finding.samples))
        for sample in table.index
    ]
    table["median_correlation"] = others
    table = table.join(components.reindex(columns=_component_names(N_COMPONENTS)))
    return SampleChecks(
        table.rename_axis("sample_id").reset_index(),
        correlations,
        pd.Series(shares, components.columns),
        n_features,
        tuple(finding.text for finding in findings if finding.checked),
        tuple(finding.text for finding in findings if not finding.checked),
    )


def _component_names(count: int) -> list[str]:
    return [f"pc{number}" for number in range(1, count + 1)]


_listed = partial(joined, most=_MAX_NAMED - 1)


def _labels(sheet: pd.DataFrame, name: str) -> np.ndarray:
    return pd.factorize(sheet[name])[0] if name in sheet else np.full(len(sheet), -1)


def _has_failed(table: pd.DataFrame) -> pd.Series:
    # Groups can differ tenfold for good reason, as after RNase R. A whole group can also fail, though.
    by_group = table.groupby("condition", dropna=False)["reads"]
    overall = table["reads"].median()
    typical = by_group.transform("median").where(by_group.transform("size") > 1, overall)
    return (table["reads"] == 0) | (
        table["reads"] < FAILED_SHARE * typical.clip(lower=FAILED_SHARE * overall)
    )


def _failures(table: pd.DataFrame, failed: pd.Series) -> Iterator[_Finding]:
    if failed.any():
        named = [f"{sample} ({reads:,.0f})" for sample, reads in table.loc[failed, "reads"].items()]
        verb, them = ("has", "it") if len(named) == 1 else ("have", "them")
        yield _Finding(
            f"{_listed(named)} {verb} too few back-spliced reads to use; the median sample has "
            f"{table['reads'].median():,.0f}. Check that sequencing and detection finished, or remove {them} "
            "from the sample sheet.",
            FAILED,
            list(table.index[failed]),
        )


def _outliers(
    correlations: pd.Series, attainable: np.ndarray, sheet: pd.DataFrame, swapped: Collection[str]
) -> Iterator[_Finding]:
    rows = identity.outliers(correlations.to_numpy(), attainable, _labels(sheet, "condition"))
    samples = [sample for sample in sheet.index[rows] if sample not in swapped]
    if samples:
        verb, its, it = (
            ("is an outlier", "its", "it") if len(samples) == 1 else ("are outliers", "their", "them")
        )
        values = _listed([f"{correlations[sample]:.2f}" for sample in samples])
        yield _Finding(
            f"{_listed(samples)} {verb}: {its} median correlation with the other samples is {values}, where "
            f"{correlations.median():.2f} is typical. Check {its} RNA quality and origin, and see whether "
            f"your results hold without {it}.",
            OUTLIER,
            samples,
        )


def _swaps(values: np.ndarray, sheet: pd.DataFrame, known: Sequence[str]) -> Iterator[_Finding]:
    groups, subjects = _labels(sheet, "condition"), _labels(sheet, "subject")
    covariates = [name for name in known if name not in ("condition", "subject")]
    # The standard deviation of a correlation between unrelated samples.
    noise = len(values) ** -0.5

    if len(identity.large_groups(groups)) < sheet["condition"].nunique():
        text = f"Group labels were not checked for groups of fewer than {identity.MIN_GROUP_SIZE} samples."
        yield _Finding(text, checked=False)
    conditions = confounders.encode(sheet, ["condition"])
    adjusted = adjusted_correlations(values, confounders.encode(sheet, covariates), kept=conditions)
    moved = identity.group_swaps(adjusted, groups, subjects, noise / 2)
    if moved:
        condition = sheet["condition"]
        named = [
            f"{sheet.index[row]} is labelled {condition.iloc[row]} but resembles "
            f"{condition.iloc[np.argmax(groups == group)]}"
            for row, group in sorted(moved.items())
        ]
        yield _Finding(
            f"Groups may be swapped: {_listed(named)}. Check your records, and correct the sample sheet only "
            "if they confirm it.",
            GROUP_SWAP,
            list(sheet.index[list(moved)]),
        )

    if "subject" not in sheet or not sheet["subject"].dropna().duplicated().any():
        return
    adjusted = adjusted_correlations(values, confounders.encode(sheet, ["condition", *covariates]))
    strays = identity.subject_swaps(adjusted, subjects, noise)
    if strays is None:
        yield _Finding(
            "Subject labels were not checked: the counts do not tell subjects apart.", checked=False
        )
    elif strays:
        subject = sheet["subject"]
        pairs = [
            f"{sheet.index[row]} ({subject.iloc[row]}) matches {sheet.index[other]} ({subject.iloc[other]})"
            for row, other in strays.items()
            if strays.get(other) != row or row < other
        ]
        yield _Finding(
            f"Subjects may be swapped: {_listed(pairs)}. Check your records, "
            "and correct the sample sheet only if they confirm it.",
            SUBJECT_SWAP,
            list(sheet.index[list(strays)]),
        )


def _sex_mismatches(dataset: Dataset, sheet: pd.DataFrame, reads: pd.Series) -> Iterator[_Finding]:
    for name, labels in sex.sex_labels(sheet).items():
        wrong = sex.contradicted(sex.y_counts(dataset)[sheet.index], reads, labels)
        heading = dataset.headings.get(name, name)
        if wrong is None:
            text = f"The column '{heading}' was not checked: too few reads are from circRNAs on chrY."
            yield _Finding(text, checked=False)
        elif len(wrong):
            named = [
                f"{sample} ({labels[str(sample)]}, {count:,.0f} chrY reads)"
                for sample, count in wrong.items()
            ]
            yield _Finding(
                f"The circRNAs of chrY contradict the column '{heading}' for {_listed(named)}. Check your "
                "records: either the label is wrong, or the sample is someone else's.",
                SEX_MISMATCH,
                list(wrong.index),
            )


def _uneven_depth(sheet: pd.DataFrame, reads: pd.Series) -> Iterator[_Finding]:
    medians = confounders.depth_by_group(sheet, reads)
    if medians is not None:
        yield _Finding(
            f"Depth goes with the groups: the median sample has {medians.iloc[-1]:,.0f} back-spliced reads "
            f"in {medians.index[-1]} and {medians.iloc[0]:,.0f} in {medians.index[0]}. Detectors miss more "
            "rare circRNAs in shallow samples, so confirm changes at low counts. With library sizes or gene "
            "counts, the overall shift shows whether the cause is sequencing or the amount of circRNA."
        )


def _unmodelled(found: confounders.Association, dataset: Dataset) -> _Finding:
    return _Finding(
        f"The column '{dataset.headings.get(found.column, found.column)}' explains {found.share:.0%} of "
        f"{found.component.upper()} but is not in the design. Add it with --covariates or --design, unless "
        "it is itself an effect of the condition."
    )
