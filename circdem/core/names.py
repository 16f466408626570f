"""Lists of methods, groups or columns, as the commands and the Python functions take them."""

from collections.abc import Iterable, Sequence

Names = str | Sequence[str]


def as_names(names: Names | None) -> tuple[str, ...]:
    """Return the names as a tuple. One text is split at its commas."""
    if isinstance(names, str):
        return tuple(name.strip() for name in names.split(",") if name.strip())
    return () if names is None else tuple(names) if isinstance(names, Iterable) else (names,)
