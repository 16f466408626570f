"""Colours and matplotlib settings shared by every figure."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import matplotlib.style
from cycler import cycler
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, LogFormatterMathtext

# Okabe and Ito's palette, whose colours stay apart under the common kinds of colour blindness.
BLUE, VERMILION, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, YELLOW, BLACK = "#E69F00", "#56B4E9", "#F0E442", "#000000"
PALETTE = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, BLACK, YELLOW)
# Pair each colour with its marker, so that no figure depends on colour alone.
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
GREY, LIGHT_GREY = "#666666", "#F0F0F0"
COLOUR_MAP = "cividis"

WIDTH_INCHES = 10.0
DPI = 130

SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "grid.color": "#DDDDDD",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "image.cmap": COLOUR_MAP,
    "savefig.dpi": DPI,
    # Journals refuse Type 3 fonts.
    "pdf.fonttype": 42,
}


@contextmanager
def figure_style() -> Iterator[None]:
    """The report's settings on top of matplotlib's defaults, whatever the user's matplotlibrc says.

    Ticks are made when a figure is rendered, so saving belongs inside the block too.
    """
    with mpl.style.context(["default", SETTINGS]):
        yield


class _PlainLogFormatter(LogFormatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        if x == 0:
            return "0"
        return f"{x:,g}" if super().__call__(x, pos) else ""


def write_log_ticks_plainly(figure: Figure) -> None:
    """Logarithmic axes label their ticks in maths, which would show as source code with parsing off."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
            axis.set_major_formatter(_PlainLogFormatter())
        if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
            axis.set_minor_formatter(_PlainLogFormatter())
