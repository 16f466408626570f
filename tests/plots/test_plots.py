import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from pypdf import PdfReader

from circdem import plots
from circdem.errors import InputError
from circdem.evaluation import summarise
from tests.support.outcomes import score_grid, with_calls
from tests.support.results import invented_study

pytestmark = pytest.mark.filterwarnings("error")
TABLE, COUNTS, SAMPLES = invented_study()
# Matplotlib ships STIX, which has this letter, and DejaVu Sans lacks it. No font has an unassigned code.
IN_ANOTHER_FONT, IN_NO_FONT = "\N{MATHEMATICAL SCRIPT CAPITAL A}", "\u0378"


def points_of(ax):
    return np.concatenate([line.get_xydata() for line in ax.lines if line.get_linestyle() == "None"])


@pytest.mark.parametrize(("plot", "axis"), [(plots.volcano, 0), (plots.ma, 1)])
def test_huge_and_infinite_fold_changes_are_drawn_but_do_not_set_the_scale(plot, axis):
    table = TABLE.copy()
    table.loc[:3, "log2fc"] = [1.44e8, -np.inf, 25, 6]
    table.loc[4, "pvalue"] = 0
    points = points_of(plot(table))
    assert len(points) == len(table)
    assert np.isfinite(points).all()
    assert np.sort(np.abs(points[:, axis]))[-4:] == pytest.approx([6, 6.6, 6.6, 6.6])


def test_slopes_that_are_large_by_their_unit_keep_their_values():
    table = TABLE.assign(log2fc=1000 * TABLE["log2fc"])
    assert sorted(points_of(plots.volcano(table))[:, 0]) == sorted(table["log2fc"])


def test_the_most_significant_are_named_by_gene_and_names_do_not_overlap():
    ax = plots.volcano(TABLE)
    ax.figure.draw_without_rendering()
    assert {text.get_text() for text in ax.texts} == set(TABLE.nsmallest(8, "pvalue")["gene"])
    boxes = [Text.get_window_extent(text) for text in ax.texts]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_any_circrna_can_be_named_and_one_without_a_gene_shows_its_id():
    table = TABLE.assign(gene=TABLE["gene"].mask(TABLE.index == 0))
    wanted = [table.loc[0, "feature_id"], "HIPK3"]
    assert [text.get_text() for text in plots.ma(table, labels=wanted).texts] == wanted


def test_circle_against_host_is_coloured_by_the_test_of_the_ratio():
    ratio = {"ratio_log2fc": 1.0, "ratio_pvalue": 0.5, "ratio_padj": np.where(TABLE.index < 3, 0.01, 1)}
    ax = plots.circle_against_host(TABLE.assign(host_log2fc=0.5, **ratio))
    (up,) = [line for line in ax.lines if line.get_label() == "ratio up (3)"]
    assert up.get_xydata().tolist() == [[0.5, change] for change in TABLE["log2fc"][:3]]


def test_the_heatmap_centres_log_counts_and_groups_the_samples():
    counts = pd.DataFrame({"feature_id": ["f"], "s1": 7, "s2": 0, "s3": 3})
    samples = pd.DataFrame({"sample_id": ["s1", "s2", "s3"], "condition": ["b", "a", "b"]})
    ax = plots.heatmap(pd.DataFrame({"feature_id": ["f", "g"], "pvalue": 0, "padj": [0, 1]}), counts, samples)
    assert [label.get_text() for label in ax.get_xticklabels()] == ["s1", "s3", "s2"]
    assert ax.collections[0].get_array().tolist()[0] == pytest.approx(np.array([3, 2, 0]) - 5 / 3)


def test_the_samples_of_a_subject_are_joined():
    ax = plots.sample_counts(COUNTS, SAMPLES, COUNTS.index[0])
    heights = [list(line[:, 1]) for line in ax.collections[0].get_segments()]
    assert heights == COUNTS.iloc[0].to_numpy().reshape(4, 3).tolist()


def test_the_power_curve_marks_sizes_that_lose_the_fdr():
    columns = {"samples_per_group": [5, 10] * 2, "depth": [1, 1, 2, 2], "recall": [0.1, 0.3, 0.2, 0.5]}
    ax = plots.power_curve(pd.DataFrame(columns).assign(recall_se=0.01, holds_fdr=[True, True, False, True]))
    (lost,) = [line for line in ax.lines if line.get_label() == "FDR not held"]
    assert lost.get_xydata().tolist() == [[5, 0.2]]
    assert ax.containers[0].lines[2][0].get_segments()[1][:, 1] == pytest.approx([0.28, 0.32])


def test_a_benchmark_figure_on_the_users_axes():
    summary = summarise(score_grid([{"a": with_calls(15, 5)}], sizes=("3", "5"))["runs"])
    with pytest.raises(InputError, match="several values of 'samples_per_group'"):
        plots.adjustment(summary)
    panels, summary = Figure().subplots(1, 3), summary[summary["samples_per_group"] == "3"]
    with pytest.raises(InputError, match="needs 2 axes"):
        plots.adjustment(summary, panels)
    assert plots.adjustment(summary, panels[:2]) == list(panels[:2])
    assert [axes.lines[1].get_xdata()[0] for axes in panels[:2]] == [0.25, 0.75]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plots.volcano(TABLE.drop(columns="padj")), "column 'padj'"),
        (lambda: plots.volcano(TABLE.assign(log2fc=np.nan)), "no fold changes"),
        (lambda: plots.volcano(TABLE, labels="HIPK4"), "No point has 'HIPK4'"),
        (lambda: plots.heatmap(TABLE.assign(padj=1), COUNTS, SAMPLES), "heatmap is empty"),
        (lambda: plots.sample_counts(COUNTS, SAMPLES, "HIPK3"), "no circRNA with the id 'HIPK3'"),
    ],
)
def test_unsuitable_tables_get_a_message(draw, message):
    with pytest.raises(InputError, match=message):
        draw()


def test_users_text_stays_text_on_the_users_axes_and_their_own_formulas_stay_formulas():
    groups = [r"$\no$", "_b", IN_ANOTHER_FONT]
    samples = SAMPLES.assign(condition=SAMPLES["condition"].cat.rename_categories(groups))
    ax = Figure().subplots()
    ax.set_xlabel("$x^2$")
    assert plots.sample_counts(COUNTS, samples, COUNTS.index[0], ax) is ax
    ax.figure.draw_without_rendering()
    assert [label.get_text() for label in ax.get_xticklabels()] == groups
    assert ax.xaxis.label.get_parse_math()


def test_a_pdf_fits_a_column_has_editable_text_and_numbers_the_names_that_no_font_has(tmp_path):
    groups = [f"a{IN_NO_FONT}", "$5 and $6", f"b{IN_NO_FONT}"]
    samples = SAMPLES.assign(condition=SAMPLES["condition"].cat.rename_categories(groups))
    ax = plots.sample_counts(COUNTS, samples, COUNTS.index[0])
    assert plots.save(ax, tmp_path / "counts.pdf") == {groups[0]: "[1]", groups[2]: "[2]"}
    (page,) = PdfReader(tmp_path / "counts.pdf").pages
    assert page.mediabox.width / 72 * 25.4 == pytest.approx(85)
    assert all(text in page.extract_text() for text in ("[1]", "$5 and $6", "[2]"))
    fonts = [font.get_object() for font in page["/Resources"]["/Font"].values()]
    assert [font["/DescendantFonts"][0]["/Subtype"] for font in fonts] == ["/CIDFontType2"]


def test_drawing_in_threads_leaves_the_users_settings_alone(tmp_path):
    def draw(number):
        plots.save(plots.volcano(TABLE, labels=0), tmp_path / f"{number}.png")
        return (tmp_path / f"{number}.png").read_bytes()

    with mpl.rc_context({"font.size": 23}), ThreadPoolExecutor(3) as pool:
        before = dict.copy(mpl.rcParams)
        assert len(set(pool.map(draw, range(3)))) == 1
        assert dict.copy(mpl.rcParams) == before


def test_every_name_is_exported_and_only_on_use():
    assert all(getattr(plots, name) for name in plots.__all__)
    code = "import sys, circdem.plots; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
