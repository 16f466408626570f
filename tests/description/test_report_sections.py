import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

from circdem.core.study import Simulation, detected
from circdem.description.fidelity import measure_fidelity
from circdem.description.source import describe_source
from circdem.plots.style import figure_of
from circdem.report.blocks import Figure, Paragraph, Table
from circdem.report.fidelity import fidelity_section
from circdem.report.source_description import sources_section

AWKWARD_NAME = r"_costs $\five$ <b>"


def stacked(parts):
    return {
        name: pd.concat([tables[name].assign(**labels) for labels, tables in parts], ignore_index=True)
        for name in parts[0][1]
    }


def blocks_of(section, kind):
    return [block for block in section.blocks if isinstance(block, kind)]


def table_named(section, name):
    return next(table.rows for table in blocks_of(section, Table) if table.name == name)


@pytest.fixture(scope="module")
def tiny(study_of):
    return study_of(np.random.default_rng(0).poisson(2, (20, 4)), "AABB")


@pytest.fixture(scope="module")
def described(tiny):
    return stacked([({"source": AWKWARD_NAME}, describe_source(tiny, np.random.default_rng(0)))])


def measured(source, simulator, rows, origins=None, replicate=0):
    """The tables of a simulation that is the source's first rows, all marked as changed."""
    counts = source.counts[detected(source.counts)].head(rows)
    truth = pd.DataFrame({"is_de": True, "source_feature": origins or counts.index}, counts.index)
    labels = {"source": AWKWARD_NAME, "simulator": simulator, "samples_per_group": "2", "kind": "signal"}
    tables = measure_fidelity(source, Simulation(counts, source.samples, truth), np.random.default_rng(0))
    return labels | {"replicate": replicate}, tables


@pytest.mark.filterwarnings("error")
def test_a_tiny_source_and_an_empty_simulation_can_be_drawn(tiny, described):
    fidelity = stacked([measured(tiny, "thinning", 12), measured(tiny, "negbin", 0)])
    figures = blocks_of(sources_section(described, True), Figure) + blocks_of(
        fidelity_section(fidelity), Figure
    )
    drawn = [figure_of(figure.draw()) for figure in figures]
    assert len(drawn) == 6
    for figure in drawn:
        named = [text for text in figure.findobj(Text) if "costs" in text.get_text()]
        assert named and not any(text.get_parse_math() for text in named)


@pytest.mark.parametrize(("published", "scorings"), [(False, {"sound"}), (True, {"sound", "published"})])
def test_the_published_scoring_is_shown_only_on_request(described, published, scorings):
    section = sources_section(described, published)
    assert set(table_named(section, "source_count_models")["scoring"]) == scorings


@pytest.mark.parametrize(("real", "verdict"), [(0.07, "too small"), (0.08, "there are more zeros")])
def test_excess_zeros_are_claimed_only_beyond_sampling_error(described, real, verdict):
    # The margin is 1.96 * sqrt(2) * 0.01 = 0.028 above the chance share of 0.05.
    models = described["source_count_models"].assign(zinb_share_se=0.01)
    models["zinb_share"] = np.where(models["counts"] == "real", real, 0.05)
    assert verdict in sources_section(described | {"source_count_models": models}, False).blocks[0].text


def test_only_a_simulator_that_copies_features_gets_a_warning(tiny):
    parts = [
        measured(tiny, "thinning", 6),
        measured(tiny, "spsimseq", 6, list("aaaaaa")),
        measured(tiny, "spsimseq", 6, list("aabbcc"), replicate=1),
    ]
    section = fidelity_section(stacked(parts))
    (warning,) = [block.text for block in blocks_of(section, Paragraph) if "copies" in block.text]
    assert "the 6 truly changed rows of an average spsimseq matrix are copies of only 2 " in warning
    assert table_named(section, "fidelity_features")["distinct_true_features"].tolist() == [6, 2]


def test_with_nothing_simulated_there_is_no_figure(tiny):
    assert not blocks_of(fidelity_section(stacked([measured(tiny, "negbin", 0)])), Figure)
    assert not fidelity_section({}).blocks
