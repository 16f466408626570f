"""The levels of a factor: which spellings are one level, and which level is the reference."""

import re
import unicodedata
from collections.abc import Sequence

import pandas as pd

from circdem.inputs.cells import composed, words_of

CONTROL_WORDS = frozenset(
    {"control", "controls", "ctrl", "ctl", "normal", "healthy", "wt", "wildtype", "untreated"}
    | {"vehicle", "dmso", "mock", "sham", "placebo", "baseline", "reference"}
)
# These decide only where no label has one of the words above.
_WEAKER_CONTROL_WORDS = frozenset(
    {"adjacent", "adj", "paracancer", "paracancerous", "paratumor", "paratumour", "benign", "parental"}
    | {"nc", "sinc", "shnc", "sictrl", "shctrl", "scramble", "scrambled", "scr", "ntc", "hc", "con", "ctr"}
    | {"uninfected", "unstimulated", "unaffected", "naive", "veh", "saline", "pbs", "normoxia"}
    | {"pre", "pretreatment", "before"}
)
_NEGATIONS = frozenset({"non", "not", "no"})
_NEGATING_PREFIXES = ("non", "not", "no", "un", "without")
_SHORT_WORDS = frozenset({"wt", "nc", "hc", "ko", "kd", "oe"})
# Each unit's quantity, and its size in a common unit of that quantity.
_UNITS = {
    unit: (quantity, size)
    for quantity, size, units in (
        ("time", 1, "min mins minute minutes"),
        ("time", 60, "h hr hrs hour hours hpi"),
        ("time", 1_440, "d day days dpi"),
        ("time", 10_080, "w wk wks week weeks"),
        ("time", 43_830, "mo month months"),
        ("time", 525_960, "y yr year years"),
        ("molarity", 1, "nm"),
        ("molarity", 1e3, "um \u03bcm"),
        ("molarity", 1e6, "mm"),
        ("mass", 1, "ng"),
        ("mass", 1e3, "ug \u03bcg"),
        ("mass", 1e6, "mg"),
        ("step", 1, "t tp time timepoint visit passage dose gy moi"),
    )
    for unit in units.split()
}
_LETTERS = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"(?:^-)?\d+(?:[.,]\d+)?")


def merge_letter_case(labels: pd.Series) -> tuple[pd.Series, list[str]]:
    """Give ``Control`` and ``control`` the spelling that comes first; also return the spellings replaced.

    Kinds of space, full-width letters and a final full stop make no difference either.
    Case alone tells the genotype ``Aa`` from ``aa``, so labels of one or two characters stay apart unless
    they are words such as ``WT``. Nothing is merged if only one level would be left.
    """
    first_spelling: dict[str, str] = {}

    def spelling(label: str) -> str:
        plain = " ".join(unicodedata.normalize("NFKC", label).split()).removesuffix(".") or label
        has_case = len(plain) <= 2 and plain.casefold() not in _SHORT_WORDS
        return first_spelling.setdefault(plain if has_case else plain.casefold(), label)

    labels = labels.map(composed)
    merged = labels.map(spelling)
    if merged.nunique() < 2:
        return labels, []
    return merged, list(labels[merged != labels].unique())


def order_levels(labels: Sequence[str]) -> list[str]:
    """Return the distinct labels with the reference first, which is the first of `reference_candidates`."""
    levels = list(dict.fromkeys(labels))
    return with_first(reference_candidates(levels)[0], levels) if levels else []


def with_first(reference: str, levels: Sequence[str]) -> list[str]:
    """Return `reference`, then the other levels: by their numbers if they are a series, else as listed."""
    others = [level for level in levels if level != reference]
    amounts = _amounts(others)
    return [reference, *(sorted(others, key=amounts.__getitem__) if amounts else others)]


def reference_candidates(levels: Sequence[str]) -> list[str]:
    """Return the levels whose names make them the likeliest reference; several if the names leave it open."""
    candidates = list(levels)
    for rule in (_controls, _weaker_controls, _negated, _control_letters, _lowest_time_or_dose):
        if len(candidates) > 1:
            candidates = rule(candidates) or candidates
    return candidates


def _words(label: str) -> list[str]:
    return " ".join(words_of(label)).replace("wild type", "wildtype").split()


def _controls(levels: list[str], control_words: frozenset[str] = CONTROL_WORDS) -> list[str]:
    """The levels with the most control words that not all levels have: ``WT_mock`` beside ``WT_infected``."""
    shared = set.intersection(*(set(_words(level)) for level in levels))
    own = {level: set(_words(level)) - shared for level in levels}
    scores = {level: 0 if words & _NEGATIONS else len(words & control_words) for level, words in own.items()}
    if best := max(scores.values()):
        return [level for level in levels if scores[level] == best]
    return [level for level in levels if not own[level]] if shared & control_words else []


def _weaker_controls(levels: list[str]) -> list[str]:
    return _controls(levels, _WEAKER_CONTROL_WORDS)


def _negated(levels: list[str]) -> list[str]:
    """``non-X`` beside ``X``."""
    letters = {level: "".join(_words(level)) for level in levels}
    negations = {prefix + text for text in letters.values() if text for prefix in _NEGATING_PREFIXES}
    return [level for level in levels if letters[level] in negations]


def _control_letters(levels: list[str]) -> list[str]:
    """``C`` (control) or ``N`` (normal) beside ``T`` (treated or tumour)."""
    letters = sorted(level.upper() for level in levels)
    return [level for level in levels if level.upper() != "T"] if letters in (["C", "T"], ["N", "T"]) else []


def _lowest_time_or_dose(levels: list[str]) -> list[str]:
    amounts = _amounts(levels)
    if not amounts:
        return []
    lowest, words = min(amounts.values()), _LETTERS.findall(max(levels, key=amounts.__getitem__).casefold())
    # DM1 beside DM2 is no time and no dose.
    is_series = lowest == 0 or not words or any(word in _UNITS for word in words)
    return [level for level in levels if amounts[level] == lowest] if is_series else []


def _amounts(levels: list[str]) -> dict[str, float]:
    """Each level's number in a common unit, if the levels differ in nothing else; otherwise empty."""
    amounts, stems = {}, set()
    for level in levels:
        numbers = _NUMBER.findall(level)
        if len(numbers) > 1:  # a number that all share is part of the name, as in IL6_24h
            numbers = [text for text in numbers if not all(text in _NUMBER.findall(x) for x in levels)]
        if len(numbers) != 1:
            return {}
        units = [_UNITS.get(word, (word, 1)) for word in _LETTERS.findall(level.casefold())]
        amounts[level] = float(numbers[0].replace(",", ".")) * max((size for _, size in units), default=1)
        if amounts[level]:
            stems.add(tuple(quantity for quantity, _ in units))
    return amounts if len(stems) <= 1 else {}
