"""Colours, sizes and Matplotlib settings of every figure, and how a figure is saved."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, cast

import matplotlib as mpl
import matplotlib.style
import numpy as np
from cycler import cycler
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

from circdem.errors import InputError
from circdem.plots.text import avoid_ligatures, keep_literal, replace_undrawable, write_log_ticks_plainly

Drawing = Figure | Axes | Sequence[Axes]
Panels = Axes | Sequence[Axes] | np.ndarray | None

# Okabe and Ito's palette, whose colours stay apart under the common kinds of colour blindness.
BLUE, VERMILION, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, YELLOW, BLACK = "#E69F00", "#56B4E9", "#F0E442", "#000000"
PALETTE = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, BLACK, YELLOW)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
GREY, MID_GREY, LIGHT_GREY = "#666666", "#BBBBBB", "#F0F0F0"
COLOUR_MAP = "cividis"
_SIMULATORS = ("thinning", "negbin", "spsimseq", "simseq")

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


def simulator_looks(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Return the `look` of each simulator, in an order and with looks that all figures share."""
    present = list(dict.fromkeys(names))
    known = list(dict.fromkeys([*_SIMULATORS, *present]))
    return {name: look(place) for place, name in enumerate(known) if name in present}


@contextmanager
def figure_style() -> Iterator[None]:
    """Apply circdem's settings on top of Matplotlib's defaults, and restore the user's afterwards."""
    with _SETTINGS_LOCK, mpl.style.context(["default", SETTINGS]):
        yield


def new_figure(width: float = COLUMN_INCHES, height: float = 3.0) -> Figure:
    """Return an empty figure of this size in inches. It needs no backend, and pyplot does not know it."""
    return Figure(figsize=(width, height), layout="constrained")


@contextmanager
def drawing_on_panels(
    ax: Panels, height: float, columns: int, rows: int = 1, width: float = WIDTH_INCHES, **grid: Any
) -> Iterator[list[Axes]]:
    """Yield the user's axes in the user's style, or else a new grid of axes in circdem's, row by row.

    Text written inside the block is never read as a formula.
    """
    with figure_style() if ax is None else nullcontext():
        if ax is None:
            panels = list(new_figure(width, height).subplots(rows, columns, squeeze=False, **grid).flat)
        else:
            panels = list(np.ravel(np.asarray(ax, dtype=object)))
        if len(panels) != rows * columns:
            raise InputError(f"This plot needs {rows * columns} axes, and was given {len(panels)}.")
        figure = figure_of(panels)
        earlier = {} if ax is None else {text: text.get_text() for text in figure.findobj(Text)}
        yield panels
        keep_literal(text for text in figure.findobj(Text) if text.get_text() != earlier.get(text))
        write_log_ticks_plainly(panels)


@contextmanager
def drawing_on(ax: Axes | None, width: float = COLUMN_INCHES, height: float = 3.0) -> Iterator[Axes]:
    """Yield one panel of `drawing_on_panels`."""
    with drawing_on_panels(ax, height, 1, width=width) as (panel,):
        yield panel


def add_legend(panels: Sequence[Axes], handles: Sequence[Artist], columns: int = 6) -> None:
    """Put a legend above the figure if the panels fill it, and otherwise in the last of them."""
    figure, labels = figure_of(panels), [str(handle.get_label()) for handle in handles]
    # Matplotlib would leave out a label that starts with an underscore.
    blanks = [" "] * len(labels)
    if isinstance(figure.get_layout_engine(), ConstrainedLayoutEngine) and set(figure.axes) <= set(panels):
        legend = figure.legend(handles, blanks, loc="outside upper center", ncols=columns, frameon=False)
    else:
        legend = panels[-1].legend(handles, blanks)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)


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
        write_log_ticks_plainly(figure.axes)
        replaced = replace_undrawable(figure, {} if stand_ins is None else stand_ins)
        avoid_ligatures(figure)
        # Left to savefig, the layout would be solved for each file, with a whole extra drawing each time.
        if layout := figure.get_layout_engine():
            layout.execute(figure)
        figure.set_layout_engine(None)
        try:
            for path in paths:
                if Path(path).suffix.lower() == ".pdf":
                    figure.savefig(path, dpi=PDF_DPI, metadata={"CreationDate": None})
                else:
                    figure.savefig(path, dpi=PNG_DPI)
        finally:
            figure.set_layout_engine(layout)
    return replaced
