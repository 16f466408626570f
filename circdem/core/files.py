"""Writing files so that a reader never sees half of one, and a spreadsheet never runs a name."""

import io
import re
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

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
    write_bytes(text.encode(), path)


def _as_inert_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def spreadsheet_safe(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before any text that a spreadsheet would take for a formula."""
    safe = table.rename(columns=_as_inert_text)
    for position, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, table.iloc[:, position].map(_as_inert_text).to_numpy())
    return safe


def csv_bytes(table: pd.DataFrame, name: str) -> bytes:
    """The content of a CSV file for users, packed as its `name` says. Equal tables give equal bytes."""
    member = zipfile.ZipInfo(Path(name).stem)
    member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
    packing: dict[str, Any] = {
        ".gz": {"method": "gzip", "filename": name, "mtime": 0},
        ".zip": {"method": "zip", "archive_name": member},
        ".bz2": "bz2",
        ".xz": "xz",
    }
    buffer = io.BytesIO()
    compression = packing.get(Path(name).suffix.lower())
    spreadsheet_safe(table).to_csv(buffer, index=False, lineterminator="\n", compression=compression)
    return buffer.getvalue()


def write_bytes(content: bytes, path: Path) -> None:
    with atomically(path) as partial:
        partial.write_bytes(content)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table for users, without its index."""
    write_bytes(csv_bytes(table, path.name), path)
