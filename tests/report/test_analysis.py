import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from circdem.core.files import write_csv
from circdem.report.analysis import MOST_DRAWN
from circdem.report.blocks import Explorer, Figure, Table
from circdem.report.page import write_page
from tests.support.browser import open_in_chromium
from tests.support.results import invented_study, report_of

HOSTILE = '</script><img src=x onerror="throw 1">, $\\no$'
GROUPS = (HOSTILE, "对照", "day7")


def blocks_of(sections, kind):
    return [block for section in sections for block in section.blocks if isinstance(block, kind)]


def test_the_answer_is_first_the_notes_are_last_and_a_cut_table_says_so():
    table, counts, samples = invented_study(hits=154)
    sections = report_of({"t": {"one": table}}, counts, samples)
    assert sections[0].blocks[0].lead == "Some circRNAs changed."
    assert sections[-1].blocks[0].points == ["Two columns were ignored."]
    summary, top = blocks_of(sections, Table)
    assert summary.rows.loc[0, "up"] == (table["log2fc"][:154] > 0).sum()
    assert "The 100 most significant of 200 circRNAs, of which 154" in top.caption
    assert list(top.rows.columns[:2]) == ["feature_id", "gene"]


def test_the_answer_is_grouped_by_hypothesis():
    table, counts, samples = invented_study()
    answer = ["Chance gives as many.", "t: H.", "5 calls", "u: H.", "6 calls"]
    blocks = report_of({"t": {"one": table}}, counts, samples, "H.", answer=answer)[0].blocks[:-1]
    assert [[block.lead, *block.points] for block in blocks] == [answer[:1], answer[1:3], answer[3:]]


def test_many_results_get_few_figures_and_can_all_be_searched():
    table, counts, samples = invented_study()
    sections = report_of({test: dict.fromkeys("abcde", table) for test in "tuv"}, counts, samples)
    volcanoes = [figure.name for figure in blocks_of(sections, Figure) if "volcano" in figure.name]
    assert volcanoes == ["t-a-volcano", "t-b-volcano", "u-a-volcano", "v-a-volcano"]
    assert len(volcanoes) == MOST_DRAWN
    assert len(blocks_of(sections, Explorer)[0].results) == 15


@pytest.mark.filterwarnings("error")
def test_a_joint_test_without_calls_and_a_test_that_failed_make_a_page(tmp_path):
    table, counts, samples = invented_study(hits=0)
    tables = {"joint": {"one": table.drop(columns="log2fc")}, "lost": {}}
    write_page(tmp_path, "", report_of(tables, counts, samples, failures={"two": "It ran out of time."}))
    assert "It ran out of time." in (tmp_path / "report.html").read_text()
    assert not (tmp_path / "figures").exists()


@pytest.fixture(scope="module")
def study():
    table, counts, samples = invented_study(50_000, GROUPS)
    table.loc[0, ["feature_id", "gene", "pvalue", "padj"]] = [f"={HOSTILE}", f"@{HOSTILE}", 0, 0]
    table.loc[1, "log2fc"], table.loc[2, "log2fc"] = -np.inf, 1.44e8
    table.loc[100, ["pvalue", "padj", "log2fc"]] = np.nan
    return table, counts.set_axis(table["feature_id"]), samples


@pytest.fixture(scope="module")
def folder(study, tmp_path_factory):
    table, counts, samples = study
    folder = tmp_path_factory.mktemp("analysis")
    tables = {"contrast": {"one": table}, "joint": {"one": table.drop(columns="log2fc").tail(3)}}
    write_page(folder, "Results", report_of(tables, counts, samples, f"log2fc is 对照 over {HOSTILE}."))
    return folder


@pytest.fixture(scope="module")
def mailed(folder, tmp_path_factory):
    alone = tmp_path_factory.mktemp("mailed") / "report.html"
    with open_in_chromium(shutil.copy(folder / "report.html", alone)) as visit:
        expect(visit.page.locator("#matches")).to_contain_text("50,000 of 50,000", timeout=60_000)
        yield visit


@pytest.fixture
def page(mailed):
    yield mailed.page
    mailed.page.evaluate(
        "() => { const form = document.forms[0]; form.reset(); form.dispatchEvent(new Event('input')) }"
    )
    assert mailed.errors == []
    assert mailed.requests == []


def column(page, field):
    return page.locator(f"#results .tabulator-cell[tabulator-field={field}]")


@pytest.mark.containers
@pytest.mark.filterwarnings("error")
class TestInChromium:
    def test_users_text_stays_text(self, page):
        assert column(page, "feature_id").first.text_content() == f"={HOSTILE}"
        assert column(page, "gene").first.text_content() == f"@{HOSTILE}"
        assert f"{HOSTILE}_0 ({HOSTILE}): " in page.locator("#chosen p").text_content()
        assert HOSTILE in page.locator(".tabulator-headers").text_content().replace("\u200b", "")
        assert page.locator("img[src=x]").count() == 0

    def test_a_gene_that_is_not_significant_is_found_with_its_counts(self, page, study):
        table, counts, _ = study
        page.get_by_label("Gene or id").fill("hipk3")
        expect(column(page, "feature_id")).to_have_text([table["feature_id"].iloc[-1]])
        drawn = page.evaluate("Chart.getChart(document.querySelector('canvas')).data.datasets")
        assert {point["name"]: point["y"] for point in drawn[0]["data"]} == pytest.approx(
            dict(counts.iloc[-1])
        )
        assert [{point["subject"] for point in line["data"]} for line in drawn[1:]] == [
            {f"donor{number}"} for number in range(4)
        ]

    def test_choosing_a_row_found_by_id(self, page, study):
        wanted = study[0].iloc[[7, 4000]]
        page.get_by_label("Gene or id").fill(", ".join(wanted["feature_id"]))
        column(page, "gene").nth(1).click()
        expect(page.locator("#chosen h3")).to_have_text(f"GENE4000 {wanted['feature_id'].iloc[1]}")

    def test_filters(self, page, study):
        page.get_by_label("padj at most").fill("0.05")
        expect(page.locator("#matches")).to_have_text("54 of 50,000 circRNAs match.")
        page.get_by_label("at least").fill("2")
        page.get_by_label("Direction").select_option("down")
        expected = len(study[0].query("padj <= 0.05 and log2fc <= -2"))
        expect(page.locator("#matches")).to_have_text(f"{expected} of 50,000 circRNAs match.")

    def test_sorting_takes_infinity_as_a_number_and_keeps_missing_values_last(self, page):
        heading = page.locator(".tabulator-col[tabulator-field=log2fc]")
        heading.click()
        expect(column(page, "gene").first).to_have_text("GENE1")
        heading.click()
        expect(column(page, "gene").first).to_have_text("GENE2")

    def test_downloads_work_when_the_page_is_alone(self, page, mailed, folder, study, tmp_path):
        write_csv(study[0], tmp_path / "published.csv")
        name, content = mailed.download(page.locator("#result-file"))
        assert name == "contrast-one.csv"
        assert content == (tmp_path / "published.csv").read_bytes()
        for path in ("figures/contrast-one-ma.png", "figures/contrast-one-ma.pdf", "tables/methods.csv"):
            downloaded = mailed.download(page.locator(f"a[href='{path}']"))
            assert downloaded == ((folder / path).name, (folder / path).read_bytes())

    def test_a_phone_needs_no_sideways_scrolling_for_figures(self, page):
        page.set_viewport_size({"width": 375, "height": 700})
        page.wait_for_function("document.documentElement.scrollWidth === 375")
        assert page.evaluate(
            "[...document.images].every(image => image.width <= image.parentNode.clientWidth)"
        )

    def test_another_test_keeps_the_search(self, page, mailed):
        page.get_by_label("Gene or id").fill("HIPK3")
        page.get_by_label("Results of").select_option("joint: One")
        expect(page.locator("#matches")).to_have_text("1 of 3 circRNAs match.")
        assert page.get_by_label("Direction").is_disabled()
        assert mailed.download(page.locator("#result-file"))[1].count(b"\n") == 4
