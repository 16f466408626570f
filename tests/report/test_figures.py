"""Figures drawn by two processes are those of one."""

import multiprocessing
import os
import threading
from functools import partial

import pytest

from circdem.plots.style import new_figure
from circdem.report.blocks import Figure
from circdem.report.figures import save_figures

# Private-use characters, which no font has.
UNDRAWABLE = "\U0010fff0", "\U0010fff1"


def titled(title, fails_in=None):
    if fails_in and fails_in():
        raise OSError("no space left")
    figure = new_figure(2, 2)
    figure.subplots().set_title(title)
    return figure


def figures(*titles, **options):
    return [Figure(f"f{n}", "", "", partial(titled, title, **options)) for n, title in enumerate(titles)]


def saved_with_threads(number, drawn, folder, monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: number)
    return save_figures(drawn, folder)


@pytest.mark.parametrize("titles", ["abc", (*UNDRAWABLE, UNDRAWABLE[0], "a")])
def test_the_helper_changes_no_byte_and_no_stand_in(titles, tmp_path, monkeypatch):
    two, one = (saved_with_threads(n, figures(*titles), tmp_path / str(n), monkeypatch) for n in (1, 2))
    assert two == one
    for file in (tmp_path / "2" / "figures").iterdir():
        assert file.read_bytes() == (tmp_path / "1" / "figures" / file.name).read_bytes()
    assert not multiprocessing.active_children()


def test_the_figures_of_a_helper_that_fails_are_drawn_by_the_caller(tmp_path, monkeypatch, capfd):
    caller, failed = os.getpid(), tmp_path / "failed"

    def in_helper():
        return os.getpid() != caller and not failed.touch()

    assert len(saved_with_threads(1, figures(*"ab", fails_in=in_helper), tmp_path, monkeypatch)) == 2
    assert failed.exists()
    assert capfd.readouterr().err == ""
    with pytest.raises(OSError, match="no space left"):
        saved_with_threads(1, figures(*"ab", fails_in=lambda: True), tmp_path, monkeypatch)
