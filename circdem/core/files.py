"""Writing files so that a reader never sees half of one, and a spreadsheet never runs a name."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

PARTIAL_MARK = ".partial-"

# A lone sign (a strand) and a plain number are harmless, so they stay as they are.
_FORMULA = re.compile(r"(?![+-](\d+\.?\d*([eE][+-]?\d+)?)?\Z)\s*[=+\-@]")


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL_MARK}{uuid.uuid4().hex[:12]}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(text: str, path: Path) -> None:
    with atomically(path) as partial:
        partial.write_text(text, encoding="utf-8")


def _as_inert_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def spreadsheet_safe(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before any text that a spreadsheet would take for a formula."""
    safe = table.rename(columns=_as_inert_text)
    for position, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, table.iloc[:, position].map(_as_inert_text).to_numpy())
    return safe


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table for users, without its index."""
    with atomically(path) as partial:
        spreadsheet_safe(table).to_csv(partial, index=False, lineterminator="\n")
