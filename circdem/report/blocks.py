"""What a report is made of. All text is plain, and is escaped when the page is rendered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import matplotlib.figure
import pandas as pd


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Figure:
    """Shown in the page and saved as ``figures/<name>.png`` and ``.pdf``. The caption says how to read it."""

    name: str
    title: str
    caption: str
    draw: Callable[[], matplotlib.figure.Figure]


@dataclass(frozen=True, eq=False)
class Table:
    """Shown as a sortable table and saved, unrounded, as ``tables/<name>.csv``."""

    name: str
    title: str
    caption: str
    rows: pd.DataFrame


Block = Paragraph | Figure | Table


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
