"""Users' text in figures: never a formula, and never a row of empty boxes."""

import re
from collections.abc import Iterable
from functools import cache

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter, LogFormatterMathtext


def shortened(label: object, longest: int = 42) -> str:
    """Return the label on one line, with its middle left out if it has more than `longest` characters."""
    text, half = " ".join(str(label).split()), longest // 2
    return text if len(text) <= longest else f"{text[:half]}\N{HORIZONTAL ELLIPSIS}{text[-half:]}"


def size_in_words(label: object) -> str:
    """Return a value of ``samples_per_group`` as ``5 samples per group``, ``6v9 samples`` or the like."""
    if label == "as_given":
        return "samples as given"
    return f"{label} samples{' per group' if str(label).isdigit() else ''}"


def _has_glyph(font_file: str, character: str) -> bool:
    try:
        return bool(font_manager.get_font(font_file).get_char_index(ord(character)))
    except (OSError, RuntimeError):
        # Matplotlib's cached list keeps fonts that have since been removed.
        return False


@cache
def _fallback_family(character: str) -> str | None:
    """Return the first installed font family that can draw `character`."""
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.name):
        # Last Resort has a box for every character.
        usable = font.style == "normal" and not font.name.replace(" ", "").lstrip(".").startswith(
            "LastResort"
        )
        if usable and _has_glyph(font.fname, character):
            regular = font_manager.findfont(font_manager.FontProperties(family=[font.name]))
            if _has_glyph(regular, character):
                return font.name
    return None


def _add_fallback_fonts(text: Text) -> set[str]:
    """Add the fonts that `text` needs, and return the characters that no installed font has."""
    unusual = sorted(set(re.findall(r"[^\n -~]", text.get_text())))
    if not unusual:
        return set()
    own = font_manager.findfont(text.get_fontproperties())
    families = {
        character: _fallback_family(character) for character in unusual if not _has_glyph(own, character)
    }
    text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *filter(None, families.values())])))
    return {character for character, family in families.items() if family is None}


def keep_literal(texts: Iterable[Text]) -> None:
    """Draw dollar signs as they are, and characters that the font lacks in another installed font."""
    for text in texts:
        if "$" in text.get_text():
            text.set_parse_math(False)
        _add_fallback_fonts(text)


def replace_undrawable(figure: Figure, stand_ins: dict[str, str]) -> dict[str, str]:
    """Replace each word that no installed font can draw by a number in brackets, and return these by word.

    `stand_ins` holds the numbers given so far, and gains the new ones.
    """
    replaced: dict[str, str] = {}

    def drawable(text: Text) -> str:
        if not (missing := _add_fallback_fonts(text)):
            return text.get_text()

        def stand_in(word: re.Match[str]) -> str:
            if missing.isdisjoint(word[0]):
                return word[0]
            return replaced.setdefault(word[0], stand_ins.setdefault(word[0], f"[{len(stand_ins) + 1}]"))

        return re.sub(rf"[\w{re.escape(''.join(missing))}]+", stand_in, text.get_text())

    # A tick's text comes from its axis at every drawing, so it must be changed there.
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        labels = axis.get_majorticklabels()
        if (texts := list(map(drawable, labels))) != [label.get_text() for label in labels]:
            axis.set_ticks(axis.get_majorticklocs(), texts)
    for text in figure.findobj(Text):
        text.set_text(drawable(text))
    return replaced


def avoid_ligatures(figure: Figure) -> None:
    """Keep ``fi`` as two letters, which Matplotlib joins since 3.11. A PDF would embed the font twice."""
    for text in figure.findobj(Text):
        if hasattr(text, "set_fontfeatures"):
            text.set_fontfeatures(["-liga"])


class _PlainLogFormatter(LogFormatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        if x == 0:
            return "0"
        return f"{x:,g}" if super().__call__(x, pos) else ""


def write_log_ticks_plainly(panels: Iterable[Axes]) -> None:
    """Label logarithmic axes with plain numbers. Their default formulas would show as source code."""
    for axis in (axis for axes in panels for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
            axis.set_major_formatter(_PlainLogFormatter())
        if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
            axis.set_minor_formatter(_PlainLogFormatter())
