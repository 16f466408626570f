"""Drawing and saving a report's figures, which takes longer than a quick method does."""

import base64
import multiprocessing
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from circdem.plots.style import figure_of, figure_style, save
from circdem.report.blocks import Figure
from circdem.report.embedding import packed

Saved = dict[str, dict[str, Any]]


def _save_figure(figure: Figure, folder: Path, stand_ins: dict[str, str]) -> dict[str, Any]:
    png, pdf = (folder / "figures" / f"{figure.name}.{suffix}" for suffix in ("png", "pdf"))
    png.parent.mkdir(parents=True, exist_ok=True)
    with figure_style():
        drawing = figure_of(figure.draw())
        replaced = save(drawing, png, pdf, stand_ins=stand_ins)
    return {
        "kind": "figure",
        "png": base64.b64encode(png.read_bytes()).decode("ascii"),
        "pdf": packed(pdf.read_bytes()),
        "inches": round(drawing.get_figwidth(), 2),
        "stand_ins": replaced,
    }


def _save_in_two_processes(figures: Sequence[Figure], folder: Path) -> Saved:
    """Return the figures that were saved. Those of a helper that failed are missing."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def save_every_second(start: int) -> Saved:
        return {figure.name: _save_figure(figure, folder, {}) for figure in figures[start::2]}

    def help_out() -> None:
        receiver.close()
        # The caller draws these again, and so meets the error itself.
        with suppress(Exception, KeyboardInterrupt):
            sender.send(save_every_second(1))

    helper = multiprocessing.get_context("fork").Process(target=help_out)
    with receiver:
        with sender:
            helper.start()
        try:
            saved = save_every_second(0)
            with suppress(EOFError):
                saved |= receiver.recv()
            return saved
        finally:
            helper.kill()
            helper.join()


def save_figures(figures: Sequence[Figure], folder: Path) -> Saved:
    """Write ``figures/<name>.png`` and ``.pdf``, and return what the page needs of each figure, by name."""
    # Forking is unsafe on macOS and beside other threads, as in a notebook, and forbidden in a pool's worker.
    is_alone = threading.active_count() == 1 and not multiprocessing.current_process().daemon
    may_fork = sys.platform == "linux" and is_alone and len(figures) > 1
    saved = _save_in_two_processes(figures, folder) if may_fork else {}
    # A word that no font can draw has one number in all figures, which only one process can give.
    stand_ins: dict[str, str] = {}
    for figure in figures:
        if figure.name not in saved or saved[figure.name]["stand_ins"]:
            saved[figure.name] = _save_figure(figure, folder, stand_ins)
    return saved
