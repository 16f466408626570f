"""Turn sections into one offline HTML page, with each figure and table also as a file."""

import math
from collections.abc import Sequence
from importlib.resources import files
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from circdem.core.files import write_csv, write_text
from circdem.report.blocks import Block, Explorer, Figure, Paragraph, Section, Table
from circdem.report.embedding import packed
from circdem.report.explorer import explorer_item
from circdem.report.figures import save_figures

# A browser slows down on longer tables; the CSV has every row.
MAX_ROWS_SHOWN = 1000
MISSING = "\N{EN DASH}"


def format_number(value: float) -> str:
    """Short enough for a table, and never 0 for something that is not."""
    size = abs(value)
    if size == 0 or size >= 100:
        return f"{value:,.0f}"
    if size < 0.001:
        return f"{value:.4f}" if size >= 0.0001 else f"{value:.1e}"
    return f"{value:.3f}" if size < 10 else f"{value:.1f}"


def _cell(value: Any) -> tuple[str, str | None]:
    """The text shown and, for a number, the exact value to sort by."""
    if pd.isna(value):
        return MISSING, ""
    if isinstance(value, bool | np.bool_):
        return ("yes" if value else "no"), None
    if isinstance(value, Integral):
        return f"{int(value):,}", str(value)
    if isinstance(value, Real):
        number = float(value)
        if math.isinf(number):
            return (str(number), "Infinity" if number > 0 else "-Infinity")
        return format_number(number), repr(number)
    return str(value), None


def _save_table(table: Table, folder: Path) -> dict[str, Any]:
    path = folder / "tables" / f"{table.name}.csv"
    write_csv(table.rows, path)
    shown = table.rows.head(MAX_ROWS_SHOWN)
    numeric = [dtype.kind in "iuf" for dtype in shown.dtypes]
    cells = [[_cell(value) for value in row] for row in shown.itertuples(index=False, name=None)]
    return {
        "kind": "table",
        "columns": list(zip(shown.columns, numeric, strict=True)),
        "cells": cells,
        "total": len(table.rows),
        "csv": packed(path.read_bytes()),
    }


def _save(block: Block, folder: Path, figures: dict[str, dict[str, Any]]) -> dict[str, Any]:
    match block:
        case Paragraph():
            return {"kind": "paragraph"}
        case Figure():
            return figures[block.name]
        case Table():
            return _save_table(block, folder)
        case Explorer():
            return explorer_item(block)


def write_page(folder: Path, title: str, sections: Sequence[Section]) -> None:
    """Write ``report.html``, ``figures/<name>.png`` and ``.pdf``, and ``tables/<name>.csv``.

    A section without blocks is left out.
    """
    sections = [section for section in sections if section.blocks]
    for kind in (Figure, Table):
        names = [block.name for section in sections for block in section.blocks if isinstance(block, kind)]
        if len(set(names)) < len(names):
            raise ValueError(f"Two blocks would share one file: {sorted(names)}")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("circdem.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["vendored"] = lambda name: (files(__package__) / "templates/vendor" / name).read_text(
        "utf-8"
    )
    blocks = (block for section in sections for block in section.blocks)
    figures = save_figures([block for block in blocks if isinstance(block, Figure)], folder)
    saved = [
        (section.title, [_save(block, folder, figures) | {"block": block} for block in section.blocks])
        for section in sections
    ]
    page = environment.get_template("page.html").render(title=title, sections=saved)
    write_text(page, folder / "report.html")
