"""Fingerprints: everything that is stored is named by what determines it."""

import hashlib
import json
from pathlib import Path

import pandas as pd


def key_of(*parts: object) -> str:
    """A 128-bit fingerprint of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def table_key(table: pd.DataFrame) -> str:
    """Return a fingerprint of a table's row names, column names and values, in their order."""
    rows = pd.util.hash_pandas_object(table).to_numpy()
    return key_of(hashlib.sha256(rows.data).hexdigest(), list(map(str, table.columns)))


def file_hash(path: Path) -> str:
    with path.open("rb") as handle:
        return hashlib.file_digest(handle, "sha256").hexdigest()
