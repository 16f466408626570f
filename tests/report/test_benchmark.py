import pandas as pd
import pytest

from circdem.methods.catalogue import Method
from circdem.report.answer import answer, recommendation
from circdem.report.benchmark import BenchmarkResults, benchmark_sections, write_benchmark_report
from circdem.report.blocks import Figure, Paragraph, Section, Table
from circdem.report.power import change_section
from circdem.report.scores import Scores
from tests.support.browser import open_in_chromium
from tests.support.outcomes import FAILED, NOT_APPLICABLE, score_grid, with_calls

DECLARED = {
    "random": {"class": "baseline"},
    "copy": {"implementation": "independent"},
    "bayes": {"has_pvalues": False},
}
MANIFEST = {
    "circdem_version": "1.2.3",
    "configuration": {"seed": 7, "simulators": ["thinning"]},
    "inputs": {"lung": {"counts.csv": "abc123"}},
    "images": {"edger": {"recipe": "r1", "id": "sha256:0", "packages": {"edgeR": "3.40.2"}}},
}
FIELD = {
    "good": with_calls(15, 0),
    "copy": with_calls(8, 0),
    "loose": with_calls(20, 20),
    "quiet": with_calls(0, 0),
    "broken": FAILED,
    "random": with_calls(20, 0),
}


def methods_of(tables):
    ids = tables["runs"]["method"].unique()
    return [Method(id=name, label=name.title(), **DECLARED.get(name, {})) for name in ids]


def results_of(tables, published=True):
    data = Section("The data", [Paragraph("Sparse.")])
    return BenchmarkResults(tables, methods_of(tables), ["simseq was skipped."], published, MANIFEST, [data])


def answer_to(replicates, **grid):
    tables = score_grid(replicates, **grid)
    scores = Scores(tables, methods_of(tables), published=False)
    return answer(scores, scores.views[0])


def blocks_of(results, kind):
    blocks = [block for section in benchmark_sections(results) for block in section.blocks]
    return [block for block in blocks if isinstance(block, kind)]


def test_the_winner_holds_its_fdr_and_is_no_baseline():
    assert answer_to([FIELD] * 6).text == (
        "Under thinning, Good and Copy† hold the FDR. Of these, Good finds most (75% with thinning). "
        "The lead is clear."
    )


def test_few_simulations_do_not_read_as_certain():
    assert "In doubt: Good and Copy†" in answer_to([FIELD]).text
    text = answer_to([FIELD] * 4).text
    assert "appear to hold" in text
    assert "The lead could be chance" in text
    assert "With only 4 simulations this is a first impression" in text


def test_calling_nothing_does_not_win():
    paragraph = answer_to([{name: FIELD[name] for name in ("quiet", "loose")}] * 5)
    assert paragraph.text.startswith("No method was seen to hold")
    assert "finds too little (1), exceeds (1)" in paragraph.points[0]


def test_simulators_are_not_pooled():
    replicates = {"thinning": [FIELD] * 6, "negbin": [FIELD | {"good": with_calls(18, 2)}] * 6}
    paragraph = answer_to(replicates, simulators=list(replicates))
    assert paragraph.text.startswith("Under both simulators, Copy† holds the FDR.")
    assert "Good finds most" in paragraph.points[0]
    assert "Good" not in paragraph.points[1]


def test_a_winners_failures_are_told():
    assert (
        "It failed on 1 of 21 matrices"
        in answer_to([{"good": FIELD["good"]}] * 20 + [{"good": FAILED}]).points[0]
    )


def test_baselines_are_not_ranked_and_a_method_without_pvalues_has_no_fpr():
    results = results_of(score_grid([FIELD | {"bayes": with_calls(5, 5)}]), published=False)
    tables = {table.name: table.rows for table in blocks_of(results, Table)}
    assert set(tables["ranks"]["method"]) == {"good", "copy", "loose", "quiet", "bayes"}
    assert set(tables["scores"].dropna(subset="fpr")["method"]) == {
        "good",
        "copy",
        "loose",
        "quiet",
        "random",
    }
    assert not any("published" in column for rows in tables.values() for column in rows)
    assert results.tables["runs"].query("method == 'bayes'")["fpr"].notna().any()


def stacked(grids):
    return {name: pd.concat([grid[name] for grid in grids]) for name in grids[0]}


def test_the_report_leads_with_the_method_to_use_and_ends_with_the_notes():
    sections = benchmark_sections(results_of(score_grid([FIELD] * 6), published=False))
    assert sections[0].blocks[0].lead == "Use Good (good)."
    assert "thinning takes the real samples" in sections[0].blocks[1].text
    assert sections[-1].blocks[0].points == ["simseq was skipped."]


def test_each_source_gets_its_own_choice_where_they_differ():
    pair = {name: FIELD[name] for name in ("good", "loose")}
    tables = stacked([score_grid([pair] * 3), score_grid([pair | {"good": FAILED}], source="skin")])
    assert recommendation(Scores(tables, methods_of(tables), published=False)).points == [
        "lung, 5 samples per group: Good (good) is the best choice so far, but only appears to hold its FDR.",
        "skin, 5 samples per group: No method can be recommended.",
    ]


def test_a_method_that_surely_holds_is_chosen_over_one_that_only_appears_to():
    tables = score_grid([{"sure": with_calls(15, 0), "bold": with_calls(20, 0)}] * 6)
    scores = Scores(tables, methods_of(tables), published=False)
    scores.verdicts["verdict"] = scores.verdicts["method"].map({"sure": "holds", "bold": "appears to hold"})
    paragraph = recommendation(scores)
    assert paragraph.lead == "Use Sure (sure)."
    assert "Bold finds more" in paragraph.points[0]


def test_sources_get_distinct_safe_file_names_and_sizes_the_order_given():
    sizes = {"10": 10, "as_given": 7.5, "3": 3}
    tables = stacked(
        [score_grid([{"good": FIELD["good"]}], sizes=sizes, source=name) for name in ("A/b", "a b")]
    )
    scores = Scores(tables, methods_of(tables), False, sizes)
    assert [view.name("x") for view in scores.views[:3]] == ["x_1-a-b_3", "x_1-a-b_as_given", "x_1-a-b_10"]
    assert [view.title for view in scores.detailed_views] == [
        "A/b, samples as given",
        "a b, samples as given",
    ]
    assert [view.size for view in Scores(tables, methods_of(tables), False).views[:3]] == list(sizes)


def test_a_ratio_benchmark_shows_recall_by_kind_and_the_calls_of_the_trap():
    change = ["circle"] * 10 + ["linear"] * 10 + ["both"] * 10 + ["none"] * 30
    tables = score_grid([{"a": with_calls(15, 2)}, {"a": with_calls(13, 4)}], change=change)
    figure, table = change_section(Scores(tables, methods_of(tables), False)).blocks
    assert table.rows.set_index("change")["share_called"].to_dict() == {
        "circle": 1,
        "linear": 0.4,
        "both": 0.3,
    }
    assert [list(axes.lines[0].get_xdata()) for axes in figure.draw()] == [[1], [0.4], [0.3]]


def test_other_benchmarks_have_no_kinds_of_change():
    tables = score_grid([{"a": with_calls(15, 2)}])
    assert not change_section(Scores(tables, methods_of(tables), False)).blocks


THIN_RESULTS = [
    ({"good": FIELD["good"]}, "In doubt: Good"),
    ({"random": FIELD["quiet"]}, "Only baselines"),
    ({"a": FIELD["quiet"], "b": FIELD["quiet"]}, "No method was seen to hold"),
    ({"a": FAILED, "b": FAILED}, "No method gave a result"),
    ({"a": NOT_APPLICABLE, "b": NOT_APPLICABLE}, "No method gave a result"),
]


@pytest.mark.parametrize(("outcomes", "opening"), THIN_RESULTS)
def test_thin_results_still_get_an_answer(outcomes, opening):
    assert opening in answer_to([outcomes]).text


@pytest.mark.containers
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("outcomes", [outcomes for outcomes, _ in THIN_RESULTS])
def test_thin_results_can_be_drawn(outcomes):
    assert all(figure.draw() for figure in blocks_of(results_of(score_grid([outcomes])), Figure))


@pytest.mark.containers
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["signal", "no_signal"])
def test_one_kind_of_matrix_is_enough(kind):
    tables = score_grid([FIELD], simulators=("thinning", "negbin"))
    results = results_of({name: table[table["kind"] == kind] for name, table in tables.items()})
    drawn = {figure.name for figure in blocks_of(results, Figure) if figure.draw()}
    assert ("overview_lung_5" in drawn) == (kind == "signal")
    assert ("type_1_error_lung_5" in drawn) == (kind == "no_signal")


@pytest.mark.containers
@pytest.mark.filterwarnings("error")
def test_the_report_in_chromium(tmp_path):
    write_benchmark_report(tmp_path, results_of(score_grid([FIELD] * 2, sizes=("3", "5"), source="<i>$x$")))
    with open_in_chromium(tmp_path / "report.html") as visit:
        page = visit.page
        assert page.locator("h2").first.inner_text() == "The answer"
        text = page.locator("body").text_content()
        for expected in ("<i>$x$, 5 samples", "simseq was skipped", "Sparse.", "boom", "abc123", "3.40.2"):
            assert expected in text

        widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
        assert len(widths) == len(list(tmp_path.glob("figures/*.pdf"))) == 17
        assert all(widths)
        links = page.eval_on_selector_all("main a", "links => links.map(link => link.getAttribute('href'))")
        assert {tmp_path / link for link in links} == set(tmp_path.glob("*/*"))

        scores = page.locator("#table-scores")
        scores.get_by_role("button", name="tpr", exact=True).click()
        methods = scores.locator("td:nth-child(4)").all_inner_texts()
        assert list(dict.fromkeys(methods)) == ["quiet", "copy", "good", "loose", "random", "broken"]
        assert visit.errors == []
        assert visit.requests == []
