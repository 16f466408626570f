"""Colours, sizes and Matplotlib settings of every figure, and how a figure is saved."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, cast

import matplotlib as mpl
import matplotlib.style
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from circdem.plots.text import keep_literal, replace_undrawable, write_log_ticks_plainly

Drawing = Figure | Axes | Sequence[Axes]

# Okabe and Ito's palette, whose colours stay apart under the common kinds of colour blindness.
BLUE, VERMILION, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, YELLOW, BLACK = "#E69F00", "#56B4E9", "#F0E442", "#000000"
PALETTE = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, BLACK, YELLOW)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
GREY, MID_GREY, LIGHT_GREY = "#666666", "#BBBBBB", "#F0F0F0"
COLOUR_MAP = "cividis"

# A journal's single column and its full width.
COLUMN_INCHES, WIDTH_INCHES = 85 / 25.4, 175 / 25.4
PNG_DPI, PDF_DPI = 220, 400

SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,
    "font.size": 7,
    "axes.titlesize": 7.5,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0.7,
    **{f"{axis}tick.major.{key}": value for axis in "xy" for key, value in (("width", 0.6), ("size", 2.5))},
    "grid.color": "#DDDDDD",
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.2,
    "image.cmap": COLOUR_MAP,
    # Text stays editable. Journals refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
}

# Matplotlib's settings are global, so two threads would restore each other's.
_SETTINGS_LOCK = threading.RLock()


def look(number: int) -> dict[str, Any]:
    """Return the colour and marker of series `number`, so that no figure depends on colour alone."""
    return {"color": PALETTE[number % len(PALETTE)], "marker": MARKERS[number % len(MARKERS)]}


@contextmanager
def figure_style() -> Iterator[None]:
    """Apply circdem's settings on top of Matplotlib's defaults, and restore the user's afterwards."""
    with _SETTINGS_LOCK, mpl.style.context(["default", SETTINGS]):
        yield


def new_figure(width: float = COLUMN_INCHES, height: float = 3.0) -> Figure:
    """Return an empty figure of this size in inches. It needs no backend, and pyplot does not know it."""
    return Figure(figsize=(width, height), layout="constrained")


@contextmanager
def drawing_on(ax: Axes | None, width: float = COLUMN_INCHES, height: float = 3.0) -> Iterator[Axes]:
    """Yield the user's axes in the user's style, or else new axes in circdem's.

    Text written inside the block is never read as a formula.
    """
    with figure_style() if ax is None else nullcontext():
        earlier = {text: text.get_text() for text in ax.findobj(Text)} if ax else {}
        ax = ax or new_figure(width, height).subplots()
        yield ax
        keep_literal(text for text in ax.findobj(Text) if text.get_text() != earlier.get(text))


def figure_of(drawing: Drawing) -> Figure:
    """Return the whole figure that `drawing` is, or is part of."""
    if isinstance(drawing, Figure):
        return drawing
    return cast(Figure, (drawing if isinstance(drawing, Axes) else drawing[0]).figure.figure)


def save(drawing: Drawing, *paths: str | Path, stand_ins: dict[str, str] | None = None) -> dict[str, str]:
    """Save a figure, or the figure of some axes, to each path. PDF and SVG files keep their text editable.

    Returns
    -------
    The words that no installed font can draw, each with the label drawn in its place, such as ``[1]``.
    Pass one dictionary as `stand_ins` to keep these labels the same over several figures.
    """
    figure = figure_of(drawing)
    with figure_style():
        write_log_ticks_plainly(figure)
        replaced = replace_undrawable(figure, {} if stand_ins is None else stand_ins)
        layout = figure.get_layout_engine()
        for path in paths:
            if Path(path).suffix.lower() == ".pdf":
                figure.savefig(path, dpi=PDF_DPI, metadata={"CreationDate": None})
            else:
                figure.savefig(path, dpi=PNG_DPI)
            # Solving the layout costs as much as drawing, so it is done for the first file only.
            figure.set_layout_engine(None)
        figure.set_layout_engine(layout)
    return replaced
