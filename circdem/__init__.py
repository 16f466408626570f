"""Check, analyse and plan studies of circular RNA counts, and choose the method to trust for them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from circdem.errors import CircdemError, InputError, MachineryError

if TYPE_CHECKING:
    from circdem.api import Advice, advise, analyse, benchmark, power, qc, read_study

__all__ = [
    "Advice",
    "CircdemError",
    "InputError",
    "MachineryError",
    "advise",
    "analyse",
    "benchmark",
    "power",
    "qc",
    "read_study",
]


def __getattr__(name: str) -> Any:
    """Import the functions on first use, so that the command line's help comes at once."""
    if name in __all__:
        return getattr(import_module("circdem.api"), name)
    raise AttributeError(f"module 'circdem' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
