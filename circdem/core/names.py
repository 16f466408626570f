"""Lists of methods, groups or columns, as the commands and the Python functions take them."""

from collections.abc import Sequence

Names = str | Sequence[str]


def as_names(names: Names | None) -> tuple[str, ...]:
    """One text is split at its commas."""
    if isinstance(names, str):
        return tuple(name.strip() for name in names.split(",") if name.strip())
    return () if names is None else tuple(names)
