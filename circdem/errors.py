"""Errors that reach the user as one message, without a traceback."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches

DISK_FULL = "The disk is full. Free some space and run the same command again; finished work is kept."


class CircdemError(Exception):
    """Something the user can mend; the message says what."""


class InputError(CircdemError):
    """A file, option or configuration is wrong."""


class MachineryError(CircdemError):
    """The engine, the disk or the scheduler failed. Never stored as a method's result."""


# What a user can mend: these reach them as `explain` words them.
EXPECTED_ERRORS = (CircdemError, OSError, MemoryError)


def explain(error: BaseException) -> str:
    """The message for a CircdemError, or for what the operating system refused."""
    if isinstance(error, MemoryError):
        return "There is not enough memory for this input. Close other programs, or use a larger machine."
    if not isinstance(error, OSError):
        return str(error)
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DISK_FULL
    return f"{error.filename}: {error.strerror}." if error.filename else str(error)


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence naming the nearest choice, with a leading space; empty if none is near."""
    by_folded_case = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), by_folded_case, n=1, cutoff=0.5)
    return f" Did you mean {by_folded_case[nearest[0]]!r}?" if nearest else ""
