"""What the text of one cell means: a header's spelling, a number, a count."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Literal

import pandas as pd

# What a table counts: back-spliced reads, linear reads at the same junctions, or the reads of genes.
Content = Literal["circular", "linear", "genes"]

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "<na>", "null"})
MAX_COUNT = 2**31 - 1  # R's largest integer

_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(
    r"(?P<whole>[+-]?[1-9]\d{0,2}(?P<mark>[,.' \u00a0\u202f])\d{3}((?P=mark)\d{3})*)"
    r"((?!(?P=mark))[.,](?P<fraction>\d+))?",
    re.ASCII,
)
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_CACHED_SPELLINGS = 100_000


def header_key(name: str) -> str:
    """`name` without letter case, spaces or punctuation, so that ``Sample ID`` equals ``sample_id``."""
    return re.sub(r"[\W_]+", "", composed(name).casefold())


def words_of(text: str) -> list[str]:
    """The runs of letters in `text`, in lower case. ``shCtrl`` has two."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold())


def find_column(header: Sequence[str], spellings: Sequence[str]) -> int | None:
    """The position of the first of `spellings` that `header` has."""
    keys = [header_key(name) for name in header]
    return next((keys.index(spelling) for spelling in spellings if spelling in keys), None)


def unused_name(name: str, taken: Sequence[str]) -> str:
    while name in taken:
        name += "_"
    return name


def as_text(cell: object) -> str:
    """A cell of a workbook or a data frame, as a text file would hold it."""
    if cell is None or cell is pd.NA or cell != cell:
        return ""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def composed(text: str) -> str:
    """`text` with each accented letter as one character; macOS may store it as two."""
    return unicodedata.normalize("NFC", text)


def is_missing(text: str) -> bool:
    return text.strip().casefold() in MISSING


def as_number(text: str) -> float | None:
    """The number that `text` spells, or None. A single point or comma is the decimal mark."""
    text = text.strip()
    if _PLAIN.fullmatch(text):
        return float(text.replace(",", "."))
    if grouped := _GROUPED.fullmatch(text):
        return float(f"{grouped['whole'].replace(grouped['mark'], '')}.{grouped['fraction'] or 0}")
    return None


def may_be_thousands(text: str) -> bool:
    """True of ``1,234`` and ``1.500``, which are worth a thousand times more in some countries."""
    return bool(_THOUSANDS_OR_DECIMALS.fullmatch(text.strip()))


def quoted(text: str) -> str:
    """A user's text, fit for a message."""
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def listed(names: Sequence[str], at_most: int = 20) -> str:
    rest = f" and {len(names) - at_most:,} more" if len(names) > at_most else ""
    return ", ".join(map(quoted, names[:at_most])) + rest


class NotACount(Exception):
    """A cell that is no count. The reader that catches it knows the place."""

    def __init__(self, text: str, cause: str) -> None:
        super().__init__(f"{quoted(text.strip())} {cause}" if text.strip() else f"the cell {cause}")
        self.text = text


class CountValues(dict[str, float]):
    """The value of each count in one file, by its text.

    A matrix has millions of cells but few spellings, so checking each spelling once makes a strict
    parser as fast as a lenient one. A missing linear count is NaN, and a gene's count may be an estimate.
    """

    def __init__(self, content: Content = "circular") -> None:
        super().__init__()
        self._content = content
        self._seen_bare_digits = False
        self._seen_three_decimals = False

    def __missing__(self, text: str) -> float:
        value = math.nan if self._content == "linear" and is_missing(text) else self._checked(text)
        if len(self) >= _CACHED_SPELLINGS:
            self.clear()
        self[text] = value
        return value

    def _checked(self, text: str) -> float:
        if is_missing(text):
            raise NotACount(text, "has no count. Write 0 where no read was found.")
        value = as_number(text)
        if value is None:
            raise NotACount(text, "is not a number.")
        if value < 0:
            raise NotACount(text, "is negative. These look like logged or corrected values; give raw counts.")
        if value > MAX_COUNT:
            raise NotACount(text, f"is above {MAX_COUNT:,}, too large for a count of reads.")
        if self._content == "genes":
            return value
        if value % 0.5 and may_be_thousands(text):
            raise NotACount(
                text,
                "is a fraction, as in CPM, or else a count with a mark for thousands. "
                "Give raw counts, without thousands separators.",
            )
        if value % 0.5:
            raise NotACount(
                text, "is not whole. These look like ratios, CPM or normalised values; give raw counts."
            )
        # 3.000 is three in a file that writes every count so, but beside a bare 12 it may be three thousand.
        self._seen_bare_digits |= value > 0 and text.strip().isdigit()
        self._seen_three_decimals |= may_be_thousands(text)
        if self._seen_bare_digits and self._seen_three_decimals:
            raise NotACount(
                text,
                "stands in a file that mixes plain counts with ones like 1.000 or 1,000, where the mark may "
                "be for decimals or for thousands. Save the counts without thousands separators.",
            )
        return value
