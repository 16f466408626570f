"""Fingerprints: everything that is stored is named by what determines it."""

import hashlib
import json
from pathlib import Path


def key_of(*parts: object) -> str:
    """A 128-bit fingerprint of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def file_hash(path: Path) -> str:
    with path.open("rb") as handle:
        return hashlib.file_digest(handle, "sha256").hexdigest()
