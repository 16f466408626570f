"""Lists of methods, groups or columns, as users give them and as sentences have them."""

from collections.abc import Iterable, Sequence

Names = str | Sequence[str]


def as_names(names: Names | None) -> tuple[str, ...]:
    """Return the names as a tuple. One text is split at its commas."""
    if isinstance(names, str):
        return tuple(name.strip() for name in names.split(",") if name.strip())
    return () if names is None else tuple(names) if isinstance(names, Iterable) else (names,)


def joined(names: Sequence[str], most: int | None = None) -> str:
    """Return ``a, b and c``. Of a list much longer than `most`, the rest is counted."""
    if most and len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(number: int, noun: str) -> str:
    """Return ``1 sample`` or ``1,200 samples``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
