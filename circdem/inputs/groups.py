"""Which two groups are compared, and which of them is the reference."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from circdem.core.errors import InputError, did_you_mean
from circdem.inputs.cells import composed, counted, listed, quoted
from circdem.inputs.sheets import Sheet

CONTROL_WORDS = frozenset(
    {"control", "controls", "ctrl", "ctl", "normal", "healthy", "wt", "wildtype", "untreated"}
    | {"vehicle", "dmso", "mock", "sham", "placebo", "baseline", "reference"}
)
_NEGATIONS = frozenset({"non", "not", "no"})


def choose_groups(
    sheet: Sheet, reference: str | None, compare: Sequence[str] | None
) -> tuple[Sheet, tuple[str, str]]:
    """The sheet cut to two groups, with ``condition`` as A or B, and the user's names for A and B."""
    labels, notes = _labels(sheet, allow_empty=compare is not None)
    groups = [group for group in labels.unique() if group]
    pair = _pair(groups, compare, sheet.name)
    if reference is None:
        first = _usual_control(pair) or pair[0]
    else:
        first = _named_group(reference, groups, sheet.name)
        if first not in pair:
            raise InputError(
                f"The reference {quoted(first)} is not one of the compared groups, {listed(pair)}."
            )
    names = (first, pair[1 - pair.index(first)])
    for name in names:
        members = labels.index[labels == name]
        if len(members) < 2:
            raise InputError(
                f"In {sheet.name}, the group {quoted(name)} has only the sample {quoted(members[0])}. "
                "A test needs at least two samples in each group."
            )
    chosen = labels.isin(names)
    if left_out := list(labels.index[~chosen]):
        notes.append(f"Left out {counted(len(left_out), 'sample')} of other groups: {listed(left_out)}.")
    rows = sheet.rows[chosen].assign(condition=labels[chosen].map({names[0]: "A", names[1]: "B"}))
    return replace(sheet, rows=rows, notes=(*sheet.notes, *notes)), names


def merge_letter_case(labels: pd.Series) -> tuple[pd.Series, list[str]]:
    """Give ``Control`` and ``control`` the spelling that comes first; also, the spellings replaced.

    Case alone tells ``Aa`` from ``aa``, so short labels stay apart, as do any that would leave one level.
    """
    first_spelling: dict[str, str] = {}
    labels = labels.map(composed)
    merged = labels.map(
        lambda label: first_spelling.setdefault(label.casefold(), label) if len(label) > 2 else label
    )
    if merged.nunique() < 2:
        return labels, []
    return merged, list(labels[merged != labels].unique())


def _labels(sheet: Sheet, *, allow_empty: bool) -> tuple[pd.Series, list[str]]:
    if "condition" not in sheet.rows:
        others = (
            f" Its other columns are {listed(list(sheet.rows.columns))}." if len(sheet.rows.columns) else ""
        )
        raise InputError(f"{sheet.name} has no column of groups. Name that column 'condition'.{others}")
    if sheet.rival_conditions:
        raise InputError(
            f"In {sheet.name}, the groups could be in any of {listed(sheet.rival_conditions)}. "
            "Name the right column 'condition'."
        )
    labels, respelt = merge_letter_case(sheet.rows["condition"])
    if not allow_empty and (unlabelled := list(labels.index[labels == ""])):
        raise InputError(f"{sheet.name} gives no group for {listed(unlabelled)}.")
    return labels, [
        f"Joined {listed(respelt)} to the group that differs only in letter case."
    ] if respelt else []


def _pair(groups: list[str], compare: Sequence[str] | None, sheet_name: str) -> list[str]:
    if compare is not None:
        pair = (
            [] if isinstance(compare, str) else [_named_group(name, groups, sheet_name) for name in compare]
        )
        if len(pair) != 2 or pair[0] == pair[1]:
            raise InputError(f"--compare takes two different groups; {sheet_name} has {listed(groups)}.")
        return pair
    if len(groups) == 1:
        raise InputError(f"{sheet_name} has only the group {listed(groups)}, and a test needs two.")
    if len(groups) > 2:
        raise InputError(
            f"{sheet_name} has {len(groups)} groups: {listed(groups)}. Name two of them with --compare A,B."
        )
    return groups


def _named_group(name: str, groups: list[str], sheet_name: str) -> str:
    name = composed(str(name).strip())  # a notebook's groups may be numbers
    matches = [name] if name in groups else [group for group in groups if group.casefold() == name.casefold()]
    if len(matches) != 1:
        raise InputError(
            f"{sheet_name} has no group {quoted(name)}; it has {listed(groups)}.{did_you_mean(name, groups)}"
        )
    return matches[0]


def _words(group: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", group).casefold()
    return set(re.findall(r"[^\W\d_]+", re.sub(r"wild[\W_]+type", "wildtype", spaced)))


def _usual_control(pair: list[str]) -> str | None:
    """The one group that a control word sets apart: ``WT_mock`` against ``WT_infected``."""
    shared = _words(pair[0]) & _words(pair[1])
    own_words = {group: _words(group) - shared for group in pair}
    controls = [
        group for group, words in own_words.items() if words & CONTROL_WORDS and not words & _NEGATIONS
    ]
    if not controls and shared & CONTROL_WORDS:
        controls = [group for group, words in own_words.items() if not words]
    return controls[0] if len(controls) == 1 else None
