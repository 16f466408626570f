"""What a report is made of. All text is plain, and is escaped when the page is rendered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import matplotlib.figure
import pandas as pd


@dataclass(frozen=True)
class Paragraph:
    """`lead` is set in bold before the text, and `points` follow it as a list."""

    text: str
    lead: str = ""
    points: Sequence[str] = ()
    small: bool = False


@dataclass(frozen=True)
class Figure:
    """Shown in the page and saved as ``figures/<name>.png`` and ``.pdf``. The caption says how to read it."""

    name: str
    title: str
    caption: str
    draw: Callable[[], matplotlib.figure.Figure]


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


Block = Paragraph | Figure | Table


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
