"""The groups of a sheet: their labels, their order, and the view of two of them as A and B."""

from collections.abc import Sequence
from dataclasses import replace

from circdem.core.dataset import Dataset
from circdem.core.names import counted
from circdem.core.study import Study
from circdem.errors import InputError, did_you_mean
from circdem.inputs.cells import as_number, composed, header_key, listed, quoted
from circdem.inputs.depths import as_library_size
from circdem.inputs.levels import merge_letter_case as merge_letter_case
from circdem.inputs.levels import reference_candidates, with_first
from circdem.inputs.sheets import SHEET_ORDER, SPELLINGS, Sheet

# Sheets use these headings for quality flags as often as for groups.
_VAGUE_HEADINGS = ("status", "class")
_SHEET = "The sample sheet"


def with_groups(sheet: Sheet, compare: Sequence[str] | None) -> Sheet:
    """Return the sheet with a checked ``condition``, cut to the groups of `compare` if that is given."""
    if "condition" not in sheet.rows:
        others = list(sheet.rows.columns)
        hint = f" Its other columns are {listed(others)}." if others else ""
        raise InputError(f"{sheet.name} has no column of groups. Name that column 'condition'.{hint}")
    # Groups that --compare names must be in the column, which settles it.
    if rivals := sheet.rival_conditions or (compare is None and _beside_vague_heading(sheet)):
        raise InputError(
            f"In {sheet.name}, the groups could be in any of {listed(rivals)}. "
            "Name the right column 'condition'."
        )
    labels, respelt = merge_letter_case(sheet.rows["condition"])
    notes = (
        [f"Joined {listed(respelt)} to the group that differs only in case or spacing."] if respelt else []
    )
    if compare is not None:
        chosen = labels.isin(_compared(compare, [group for group in labels.unique() if group], sheet.name))
        if left_out := list(labels.index[~chosen]):
            notes.append(f"Left out {counted(len(left_out), 'sample')} of other groups: {listed(left_out)}.")
        labels = labels[chosen]
    if unlabelled := list(labels.index[labels == ""]):
        raise InputError(f"{sheet.name} gives no group for {listed(unlabelled)}.")
    rows = sheet.rows.loc[labels.index].assign(condition=labels)
    return replace(sheet, rows=rows, notes=(*sheet.notes, *notes))


def _beside_vague_heading(sheet: Sheet) -> tuple[str, ...]:
    """A vague heading of the groups and the other columns that could hold them; empty if there are none."""
    heading = sheet.headings.get("condition", "")
    if header_key(heading) not in _VAGUE_HEADINGS:
        return ()

    def could_hold_groups(name: str) -> bool:
        labels = sheet.rows[name]
        # A number that each group has once is a pair or a replicate, as in CIRI3's sheet.
        if labels.map(as_number).notna().all() and not sheet.rows.duplicated([name, "condition"]).any():
            return False
        sizes = labels[labels != ""].value_counts()
        return 2 * sizes[sizes > 1].sum() > len(labels) and (sizes > 1).sum() > 1

    others = [name for name in sheet.rows.columns if name not in SPELLINGS and could_hold_groups(name)]
    return (heading, *others) if others else ()


def order_groups(
    dataset: Dataset, reference: str | None = None, compare: Sequence[str] | None = None
) -> tuple[list[str], str | None]:
    """Return the groups with the reference first, and a note if only the order of the rows chose it.

    The reference is `reference`, else the group with a control's name, else the first in `compare` or in
    the sheet. The other groups follow by their numbers if they are a series, and otherwise as listed.
    """
    labels = dataset.samples["condition"]
    in_sheet = [sample for sample in dataset.samples.attrs.get(SHEET_ORDER, ()) if sample in labels.index]
    groups = list(dict.fromkeys([*labels[in_sheet], *labels]))
    if compare is not None:
        groups = _compared(compare, groups, _SHEET)
        if reference is not None and not _matching(reference, groups):
            raise InputError(
                f"The reference {quoted(str(reference))} is not one of the compared groups, {listed(groups)}."
            )
    if reference is not None:
        return with_first(_named_group(reference, groups, _SHEET), groups), None
    first, *rivals = reference_candidates(groups)
    note = (
        f"{quoted(first)} is the reference only because the sheet lists it before {listed(rivals, 5)}. "
        "Choose another with --reference."
    )
    return with_first(first, groups), note if rivals and compare is None else None


def two_group_study(dataset: Dataset, reference: str | None, compare: Sequence[str] | None) -> Study:
    """Return a dataset of exactly two groups as a `Study`."""
    groups, note = order_groups(dataset, reference, compare)
    if len(groups) == 1:
        raise InputError(f"{_SHEET} has only the group {listed(groups)}, and a test needs two.")
    if len(groups) > 2:
        raise InputError(
            f"{_SHEET} has {len(groups)} groups: {listed(groups)}. Name two of them with --compare A,B."
        )
    labels = dataset.samples["condition"]
    for group in groups:
        if len(members := labels.index[labels == group]) < 2:
            raise InputError(
                f"In the sample sheet, the group {quoted(group)} has only the sample {quoted(members[0])}. "
                "A test needs at least two samples in each group."
            )
    rows = dataset.samples.assign(condition=labels.map(dict(zip(groups, "AB", strict=True))))
    rows = rows.rename(columns={"batch": dataset.headings.get("batch", "batch")})
    rows.attrs = {}
    # Sizes with gaps stay text: they are an error only for a run that asks for them.
    if "library_size" in rows and (sizes := rows["library_size"].map(as_library_size)).notna().all():
        rows["library_size"] = sizes.astype(float)
    notes = (*dataset.notes, *filter(None, [note]))
    return Study(dataset.counts, rows, (groups[0], groups[1]), dataset.annotations, notes)


def _compared(compare: Sequence[str], groups: list[str], sheet_name: str) -> list[str]:
    chosen = [] if isinstance(compare, str) else [_named_group(name, groups, sheet_name) for name in compare]
    if len(set(chosen)) < max(2, len(chosen)):
        raise InputError(f"--compare takes at least two different groups, out of {listed(groups)}.")
    return chosen


def _matching(name: str, groups: list[str]) -> list[str]:
    name = composed(str(name).strip())  # a notebook's groups may be numbers
    return [name] if name in groups else [group for group in groups if group.casefold() == name.casefold()]


def _named_group(name: str, groups: list[str], sheet_name: str) -> str:
    if len(matches := _matching(name, groups)) != 1:
        raise InputError(
            f"{sheet_name} has no group {quoted(str(name))}; it has {listed(groups)}."
            f"{did_you_mean(str(name), groups)}"
        )
    return matches[0]
