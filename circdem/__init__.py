"""Benchmark, choose and run differential-expression methods for circular RNA counts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from circdem.core.errors import CircdemError, InputError, MachineryError

if TYPE_CHECKING:
    from circdem.api import Advice, advise, analyse, read_study

__all__ = ["Advice", "CircdemError", "InputError", "MachineryError", "advise", "analyse", "read_study"]


def __getattr__(name: str) -> Any:
    """The functions bring in Luigi and Docker, which the science and the command line's help do without."""
    if name in __all__:
        return getattr(import_module("circdem.api"), name)
    raise AttributeError(f"module 'circdem' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
