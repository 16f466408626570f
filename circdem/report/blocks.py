"""What a report is made of. All text is plain, and is escaped when the page is rendered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from circdem.plots.style import Drawing


@dataclass(frozen=True)
class Paragraph:
    """`lead` is set in bold before the text, and `points` follow it as a list."""

    text: str
    lead: str = ""
    points: Sequence[str] = ()
    small: bool = False


@dataclass(frozen=True)
class Figure:
    """Shown in the page and saved as ``figures/<name>.png`` and ``.pdf``. The caption says how to read it.

    `draw` returns the figure, or what a function of `circdem.plots` returns: its axes.
    """

    name: str
    title: str
    caption: str
    draw: Callable[[], Drawing]


@dataclass(frozen=True, eq=False)
class Table:
    """Shown as a sortable table and saved, unrounded, as ``tables/<name>.csv``.

    A folded table shows only its title until the reader clicks on it.
    """

    name: str
    title: str
    caption: str
    rows: pd.DataFrame
    folded: bool = False


@dataclass(frozen=True, eq=False)
class Result:
    """One result table of an `Explorer`. `name` is that of its download, without the suffix."""

    name: str
    title: str
    hypothesis: str
    rows: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Explorer:
    """Result tables to search, sort and filter, with the counts per sample of the chosen row."""

    results: Sequence[Result]
    normalised_counts: pd.DataFrame
    samples: pd.DataFrame


Block = Paragraph | Figure | Table | Explorer


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def notes_section(notes: Sequence[str]) -> Section:
    """Return the section that ends a report. Without notes it is empty, and so left out."""
    return Section("Notes", [Paragraph("", points=notes)] if notes else [])
