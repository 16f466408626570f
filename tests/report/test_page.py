import io

import matplotlib.figure
import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from circdem.report.blocks import Figure, Paragraph, Section, Table
from circdem.report.page import MAX_ROWS_SHOWN, format_number, write_page
from tests.support.browser import open_in_chromium

ODD_NAME = r"<b>T&C</b> $\nosuchcommand$"
ROWS = pd.DataFrame(
    {"name": ["m10", "m9", "=1+1", ODD_NAME, "m2"], "value": [0.50004, np.nan, np.inf, 2e-9, 0.50001]}
)
WIDE = pd.DataFrame({"key": [f"row{n}" for n in range(150)], **{f"c{n}x": 123456.0 + n for n in range(40)}})


@pytest.fixture(scope="module")
def drawn():
    return []


@pytest.fixture(scope="module")
def folder(tmp_path_factory, drawn):
    def draw():
        figure = matplotlib.figure.Figure(figsize=(6.9, 2))
        figure.subplots().set(title=ODD_NAME, xscale="log", xlim=(0.1, 1000))
        drawn.append(figure)
        return figure

    folder = tmp_path_factory.mktemp("page")
    blocks = [
        Paragraph(ODD_NAME, points=[ODD_NAME]),
        Figure("plot", ODD_NAME, ODD_NAME, draw),
        Table("values", "Values", ODD_NAME, ROWS),
        Table("wide", "Wide", "", WIDE, folded=True),
        Table("long", "Long", "", pd.DataFrame({ODD_NAME + "_row": range(MAX_ROWS_SHOWN + 1)})),
    ]
    write_page(folder, ODD_NAME, [Section("Full", blocks), Section("Empty", [])])
    return folder


@pytest.fixture(scope="module")
def visit(folder):
    with open_in_chromium(folder / "report.html") as visit:
        yield visit


def test_figures_and_unrounded_tables_are_saved(folder):
    assert (folder / "figures/plot.png").read_bytes().startswith(b"\x89PNG")
    assert (folder / "figures/plot.pdf").read_bytes().startswith(b"%PDF")
    saved = pd.read_csv(folder / "tables/values.csv")
    pd.testing.assert_series_equal(saved["value"], ROWS["value"], check_exact=True)
    assert saved.loc[2, "name"] == "'=1+1"


def test_logarithmic_ticks_are_plain_numbers(folder, drawn):
    labels = {label.get_text() for label in drawn[0].axes[0].get_xticklabels()}
    assert {"0.1", "10", "1,000"} <= labels


@pytest.mark.containers
def test_text_stays_text(visit):
    assert visit.page.title() == ODD_NAME
    assert visit.page.locator("li").inner_text() == ODD_NAME
    assert visit.page.locator("b").count() == 0
    assert visit.page.locator("h2").all_inner_texts() == ["Full"]


@pytest.mark.containers
def test_sorting_uses_exact_values_and_keeps_missing_ones_last(visit):
    table = visit.page.locator("#table-values")

    def names_after_clicking(column):
        table.get_by_role("button", name=column).click()
        return table.locator("td:first-child").all_inner_texts()

    assert names_after_clicking("value") == [ODD_NAME, "m2", "m10", "=1+1", "m9"]
    assert names_after_clicking("value") == ["=1+1", "m10", "m2", ODD_NAME, "m9"]
    assert names_after_clicking("name")[2:] == ["m2", "m9", "m10"]
    assert visit.errors == []


@pytest.mark.containers
def test_the_browser_check_notices_requests_and_errors(visit, folder):
    with visit.page.expect_console_message():
        visit.page.evaluate("new Image().src = 'absent.png'")
    assert visit.requests.pop() == (folder / "absent.png").as_uri()
    assert visit.errors.pop()


@pytest.mark.containers
def test_a_long_table_says_that_it_is_cut(visit, folder):
    assert "first 1,000 of 1,001 rows" in visit.page.locator("#table-long .caption").inner_text()
    assert len(pd.read_csv(folder / "tables/long.csv")) == MAX_ROWS_SHOWN + 1


@pytest.mark.containers
def test_in_print_folded_tables_open_with_every_column_and_headings_on_every_page(visit):
    pages = [page.extract_text() for page in PdfReader(io.BytesIO(visit.page.pdf(format="A4"))).pages]
    for column in WIDE.columns[1:]:
        number = f"{WIDE.loc[0, column]:,.0f}"
        assert sum(page.count(number) for page in pages) == len(WIDE)
        with_number = [page for page in pages if number in page]
        assert len(with_number) > 1
        assert all(column in page and "key" in page for page in with_number)
    assert visit.page.locator("#table-wide table").count() == 1
    assert not visit.page.locator("#table-wide table").is_visible()


@pytest.mark.containers
def test_on_a_phone_a_wide_figure_scrolls_and_the_page_does_not(visit):
    visit.page.set_viewport_size({"width": 375, "height": 700})
    assert visit.page.evaluate("document.documentElement.scrollWidth") == 375
    # 7-point text is then 9.7 pixels high.
    assert visit.page.locator("img").bounding_box()["width"] / 6.9 >= 99.9
    assert visit.page.get_by_text("Scroll sideways").is_visible()


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (3e-9, "3.0e-09"), (0.00088, "0.0009"), (-0.05, "-0.050"), (1234.5, "1,234")],
)
def test_numbers_are_rounded_but_never_to_zero(value, text):
    assert format_number(value) == text


def test_two_tables_cannot_share_a_file(tmp_path):
    with pytest.raises(ValueError, match="share one file"):
        write_page(tmp_path, "", [Section("", [Table("same", "", "", ROWS)] * 2)])
