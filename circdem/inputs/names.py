"""Matching the sheet's samples to the names that a count file uses."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from circdem.core.errors import InputError, did_you_mean
from circdem.inputs.cells import composed, counted, listed, quoted

# DCC and CIRI3 name a column after the alignment file.
_FILE_ENDING = re.compile(r"([._]?chimeric\.out\.junction|\.sam|\.bam)\Z")


def loose_name(name: str) -> str:
    """`name` without what tools change. ``WT+`` and ``WT-`` stay apart, as do ``01`` and ``1``."""
    return re.sub(r"\s+", "_", _FILE_ENDING.sub("", composed(name).casefold()).lstrip("'"))


def loose_names(sample: str) -> set[str]:
    """The loose forms of a sample's name, as it is and as R's ``read.csv`` rewrites it."""
    in_r = re.sub(r"[^\w.]", ".", sample if sample[0].isalpha() else f"X{sample}")
    return {loose_name(sample), loose_name(in_r)}


def match_samples(
    samples: Sequence[str], columns: Sequence[str], sheet_name: str, counts_name: str
) -> tuple[dict[int, str], list[str]]:
    """The sample at each position of `columns` that has one, in order, and notes.

    A name matches itself, or else the one free column that differs from it only loosely.
    """
    exact, loose = defaultdict(list), defaultdict(list)
    wanted = set(samples)
    for position, column in enumerate(columns):
        exact[column].append(position)
        if column not in wanted:
            loose[loose_name(column)].append(position)
    found = {
        sample: exact.get(sample)
        or sorted(position for name in loose_names(sample) for position in loose[name])
        for sample in samples
    }
    claims = Counter(position for positions in found.values() for position in positions)
    for sample, positions in found.items():
        if len(positions) > 1:
            raise InputError(
                f"{counts_name} repeats the sample {quoted(sample)}, in columns "
                f"{positions[0] + 1} and {positions[1] + 1}."
            )
    if missing := [
        sample for sample, positions in found.items() if not positions or claims[positions[0]] > 1
    ]:
        free = [column for column in columns if column and column not in wanted]
        hint = did_you_mean(missing[0], free) or (f" It has {listed(free, 8)}." if free else "")
        others = f" Also missing: {listed(missing[1:], 8)}." if missing[1:] else ""
        raise InputError(
            f"{sheet_name} lists {quoted(missing[0])}, but {counts_name} has no such sample.{hint}{others}"
        )
    matched = dict(sorted((positions[0], sample) for sample, positions in found.items()))
    respelt = [
        (columns[position], sample) for position, sample in matched.items() if columns[position] != sample
    ]
    notes = [
        f"Matched {counted(len(respelt), 'sample')} spelt differently in {counts_name}, "
        f"such as {quoted(column)} for {quoted(sample)}."
        for column, sample in respelt[:1]
    ]
    return matched, notes
