"""Matching the sheet's samples to the names that a count file uses."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from circdem.core.names import counted
from circdem.errors import InputError, did_you_mean
from circdem.inputs.cells import Content, composed, listed, quoted, words_of

# DCC and CIRI3 name a column after the alignment file.
_FILE_ENDING = re.compile(r"([._]?chimeric\.out\.junction|\.sam|\.bam)\Z")
_LINEAR_WORDS = frozenset({"linear", "lin", "linexp", "fsj"})
_NOT_COUNT_WORDS = frozenset(
    {"tpm", "cpm", "rpm", "fpkm", "rpkm", "srpbm", "norm", "normalised", "normalized", "ratio", "log", "vst"}
)
_COUNT_WORDS = frozenset({"count", "counts", "read", "reads", "readcount", "readnumber", "raw"})

# The positions of each sample's columns.
_Positions = dict[str, list[int]]


def loose_name(name: str) -> str:
    """`name` without what tools change. ``WT+`` and ``WT-`` stay apart, as do ``01`` and ``1``."""
    return re.sub(r"\s+", "_", _FILE_ENDING.sub("", composed(name).casefold()).lstrip("'"))


def loose_names(sample: str) -> set[str]:
    """The loose forms of a sample's name, as it is and as R's ``read.csv`` rewrites it."""
    in_r = re.sub(r"[^\w.]", ".", sample if sample[0].isalpha() else f"X{sample}")
    return {loose_name(sample), loose_name(in_r)}


def may_hold(words: Iterable[str], content: Content) -> bool:
    """Whether a column with these words in its heading can hold `content`."""
    return (_NOT_COUNT_WORDS | _LINEAR_WORDS if content == "circular" else _NOT_COUNT_WORDS).isdisjoint(words)


def count_matches(samples: Sequence[str], names: Sequence[str]) -> int:
    """The number of `samples` that are among `names`, by any rule of `match_samples`."""
    if by_name := sum(map(bool, _by_name(samples, names).values())):
        return by_name
    # Numbers would be found in circ1, circ2 and so on.
    has_pattern = not all(map(str.isdigit, samples)) and _by_pattern(samples, names)
    return len(samples) if has_pattern else 0


def match_samples(
    samples: Sequence[str],
    columns: Sequence[str],
    sheet_name: str,
    counts_name: str,
    content: Content = "circular",
) -> tuple[dict[int, str], list[str]]:
    """The sample at each position of `columns` that has one, in order, and notes.

    A name matches itself, or else the one free column that differs from it only loosely. If no name
    matches so, the names may differ by text that all samples share, as in ``aligned/N1.sorted.bam``.
    """
    found = _by_name(samples, columns)
    if not any(found.values()) and (patterns := _by_pattern(samples, columns)):
        found = _of_counts(patterns, columns, counts_name, content)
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
        free = [column for column in columns if column and column not in found]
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


def _by_name(samples: Sequence[str], columns: Sequence[str]) -> _Positions:
    exact, loose = defaultdict(list), defaultdict(list)
    wanted = set(samples)
    for position, column in enumerate(columns):
        exact[column].append(position)
        if column not in wanted:
            loose[loose_name(column)].append(position)
    return {
        sample: exact.get(sample)
        or sorted(position for name in loose_names(sample) for position in loose[name])
        for sample in samples
    }


def _pattern(inner: str, outer: str) -> str | None:
    """`outer` with ``*`` for `inner` and ``#`` for other numbers; None unless it has `inner` as a word."""
    if not inner or inner not in outer:
        return None
    first, last = (r"\d" if end.isdigit() else r"[^\W\d_]" for end in (inner[0], inner[-1]))
    marked, times = re.subn(f"(?<!{first}){re.escape(inner)}(?!{last})", "*", outer)
    return re.sub(r"\d+", "#", marked) if times else None


def _by_pattern(samples: Sequence[str], columns: Sequence[str]) -> dict[str, _Positions]:
    """For each pattern that leads from every sample to a column, or back, the columns that it gives."""
    loose = list(map(loose_name, columns))
    found: dict[str, _Positions] = defaultdict(lambda: defaultdict(list))
    for number, sample in enumerate(samples, start=1):
        forms = loose_names(sample)
        for position, column in enumerate(loose):
            around_sample = {_pattern(form, column) for form in forms if form in column}
            around_column = {_pattern(column, form) for form in forms if column in form}
            # Only words after the last slash describe a column, and those of the sheet never do.
            for pattern in [*filter(None, around_sample), *(f"{x}/" for x in around_column if x)]:
                found[pattern][sample].append(position)
        if not any(len(positions) == number for positions in found.values()):
            return {}
    return {pattern: positions for pattern, positions in found.items() if len(positions) == len(samples)}


def _of_counts(
    patterns: dict[str, _Positions], columns: Sequence[str], counts_name: str, content: Content
) -> _Positions:
    """Of several columns per sample, such as ``N1_count`` and ``N1_TPM``, those that hold `content`."""
    words = {pattern: set(words_of(pattern.rpartition("/")[2])) for pattern in patterns}
    fitting = [pattern for pattern in patterns if may_hold(words[pattern], content)]
    for wanted in (_LINEAR_WORDS if content == "linear" else {"bsj", "circ", "circular"}, _COUNT_WORDS):
        fitting = [pattern for pattern in fitting if words[pattern] & wanted] or fitting
    if fitting and all(patterns[pattern] == patterns[fitting[0]] for pattern in fitting):
        return patterns[fitting[0]]
    examples = [columns[next(iter(patterns[pattern].values()))[0]] for pattern in fitting or patterns]
    if not fitting:
        raise InputError(
            f"{counts_name} has only columns like {listed(examples)}, which by their names hold linear reads "
            "or normalised values. Give raw counts of back-spliced reads."
        )
    raise InputError(
        f"{counts_name} has several columns for each sample, such as {listed(examples)}. "
        "Name the samples in the sheet exactly as the columns of counts are named."
    )
