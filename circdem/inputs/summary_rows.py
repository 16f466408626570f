"""Rows of totals and counters' summary rows, which must be neither tested nor normalised by."""

import re
from collections.abc import Iterable

import numpy as np
import numpy.typing as npt
import pandas as pd

from circdem.errors import InputError
from circdem.inputs.cells import header_key, quoted

_SUMMARY_WORDS = (
    "total|totale|totaal|sum|summe|somme|gesamt|合计|总计|合計|総計|итого|mean|average|median|depth"
    "|mapped|aligned|assigned|librarysize|libsize|sizefactor|nofeature|ambiguous|multimapping|multimapped"
)
_OTHER_WORDS = (
    "s|n|un|not|all|grand|sub|col|column|of|number|num|raw|unique|uniquely|sequencing|sample|library"
    "|read|count|bsj|backspliced|circ|circular|rna|junction|ergebnis|general|général"
)
_SUMMARY = re.compile(f"(?:{_OTHER_WORDS})*(?:{_SUMMARY_WORDS})(?:{_OTHER_WORDS}|{_SUMMARY_WORDS})*")
# A line without a digit before its first colon. A total may stand in the place of a chromosome.
_WORDS_ONLY = re.compile(r"\n([^\d\n:]{1,40}+)(:.*)?$", re.MULTILINE)
_CIRCRNA_LIKE = re.compile(r"circ|\d{3}", re.IGNORECASE)
# Among fewer rows, one can equal or outweigh all others by chance.
_MIN_ROWS_TO_EQUAL, _MIN_ROWS_TO_OUTWEIGH = 6, 20


def summary_names(names: Iterable[str]) -> list[str]:
    """Return the names such as ``Total reads``, ``colSums``, ``N_unmapped`` and ``__no_feature``."""
    return [
        words + rest
        for words, rest in _WORDS_ONLY.findall("\n".join(["", *names]))
        if words.startswith(("__", "Unassigned_")) or _SUMMARY.fullmatch(header_key(words))
    ]


def refuse_unnamed_summary(counts: pd.DataFrame, totals: npt.NDArray[np.int64], source: str) -> None:
    """Refuse a row that is the sum of the others, or that exceeds it and is not named like a circRNA."""
    values = counts.to_numpy()
    row = int(values[:, totals.argmax()].argmax())
    name, others = counts.index[row], totals - values[row]
    if len(values) >= _MIN_ROWS_TO_EQUAL and (values[row] == others).all():
        raise InputError(
            f"In {source}, the row {quoted(name)} is the sum of all other rows in every sample. "
            "Remove it, or name it 'Total'."
        )
    outweighs = len(values) >= _MIN_ROWS_TO_OUTWEIGH and (values[row] >= others).all()
    if outweighs and not _CIRCRNA_LIKE.search(name):
        raise InputError(
            f"In {source}, the row {quoted(name)} has more reads than all other rows together, in every "
            "sample. If it is a total, remove it. If it is a circRNA, start its name with 'circ'."
        )
