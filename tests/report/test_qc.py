import numpy as np
import pandas as pd
import pytest

from circdem import plots
from circdem.core.dataset import Dataset
from circdem.description.read_classes import reads_per_gene
from circdem.description.samples import check_samples
from circdem.report.blocks import Figure
from circdem.report.page import write_page
from circdem.report.qc import qc_sections, sample_section
from tests.description.studies import invent, swapped

pytestmark = pytest.mark.filterwarnings("error")
NAME = r"<b>$\frac$ 皮肤"


@pytest.fixture(scope="module")
def dataset():
    dataset = swapped(invent(0, depths=np.r_[np.ones(9), 0]), "s0", "s5")
    samples = dataset.samples.rename(index={"s0": NAME}).replace("group0", "_$a^$")
    hosts = pd.DataFrame({"gene": [f"g{row // 2}" for row in range(3000)]}, dataset.counts.index)
    return Dataset(dataset.counts.rename(columns={"s0": NAME}), samples, annotations=hosts)


@pytest.fixture(scope="module")
def checks(dataset):
    return check_samples(dataset, [])


def figures(sections):
    return [block for section in sections for block in section.blocks if isinstance(block, Figure)]


def test_the_page_leads_with_the_answer_ends_with_the_notes_and_keeps_text_as_text(dataset, checks, tmp_path):
    write_page(tmp_path, "Checks", qc_sections(checks, reads_per_gene(dataset), ["A note of the reader."]))
    page = (tmp_path / "report.html").read_text()
    order = [
        "3 of 10 samples are flagged.",
        "Groups may be swapped",
        "Principal comp",
        "needs gene counts",
        "A note of",
    ]
    assert sorted(order, key=page.index) == order
    assert "<b>$" not in page
    assert len(list((tmp_path / "figures").glob("*.pdf"))) == 4


def test_the_short_section_has_the_warnings_and_the_pca(checks):
    section = sample_section(checks)
    assert section.blocks[0].points == checks.warnings
    assert [figure.name for figure in figures([section])] == ["sample_pca"]


@pytest.mark.parametrize("counts", [[[3, 4]], [[0, 0, 0]], [[5, 5, 5]] * 4])
def test_a_tiny_study_gets_the_figures_that_it_can_have(counts):
    counts = pd.DataFrame(counts).rename(columns=str)
    dataset = Dataset(counts, pd.DataFrame(index=counts.columns))
    drawn = figures(qc_sections(check_samples(dataset, []), reads_per_gene(dataset)))
    assert all(figure.draw().has_data() for figure in drawn)
    assert "sample_pca" not in [figure.name for figure in drawn]


def test_points_are_the_tables_and_flagged_samples_are_named(checks, tmp_path):
    checks.table.to_csv(tmp_path / "samples.csv", index=False)
    table = pd.read_csv(tmp_path / "samples.csv")
    for plot, columns, named in (
        (plots.pca, ["pc1", "pc2"], []),
        (plots.depth, ["reads", "detected"], ["s9"]),
    ):
        ax = plot(table)
        np.testing.assert_allclose(np.vstack([line.get_xydata() for line in ax.lines[:2]]), table[columns])
        assert [text.get_text() for text in ax.texts] == [NAME, "s5", *named]
        assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_$a^$", "group1"]


def test_the_heatmap_clusters_swapped_samples_with_their_true_groups(checks):
    order = [label.get_text() for label in plots.correlation_heatmap(checks.correlations).get_yticklabels()]
    assert {"s1", "s2", "s3", "s4", "s5"} in (set(order[:5]), set(order[-5:]))


def test_boxes_give_the_quartiles_of_each_class():
    table = pd.DataFrame({"sample_id": "a", "all": np.arange(101) * 10, "back_spliced": np.arange(101)})
    boxes = [patch.get_path().vertices[:, 1] for patch in plots.read_classes(table).patches]
    assert [(box.min(), box.max()) for box in boxes] == [(250, 750), (25, 75)]
