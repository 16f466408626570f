import pytest

from circdem.cli.methods import markdown_table
from circdem.commands.results import DEFAULT_METHODS
from circdem.errors import InputError
from circdem.methods.catalogue import load_catalogue
from circdem.methods.recipes import recipe_of
from tests.containers.tools import write_tool
from tests.support.shared import REPOSITORY, shared_path

CATALOGUE = load_catalogue()


def ids(name):
    return {method.id for method in CATALOGUE.select([name])}


def test_the_paper_set_is_the_38_with_reference_outputs():
    files = {path.stem for path in shared_path("reference", "pipelines", "n05").glob("*.csv")}
    expected = {name for name in files if not name.endswith("-fixed")} - {
        "counts",
        "samples",
        "zinbwave-weights",
    }
    assert len(expected) == 38
    assert ids("paper") == expected


def test_seven_pipelines_state_a_defect_and_name_their_correction():
    superseded = {method.id: method for method in CATALOGUE if method.successor}
    assert set(superseded) == {
        "seurat-bim",
        "seurat-wlx",
        "wilcoxon",
        "voom-zw",
        "edger-edf",
        "limma-vst",
        "mast",
    }
    for method in superseded.values():
        assert method.defect
        assert CATALOGUE[method.successor].id == f"{method.id}-fixed"


def test_the_default_set_leaves_out_the_superseded_and_the_costliest():
    superseded = {method.id for method in CATALOGUE if method.successor}
    assert ids("all") - ids("default") == superseded | {"monocle", "rots"}


@pytest.mark.parametrize("measure", ["abundance", "ratio"])
def test_the_shortlist_has_the_default_method_and_needs_few_images(measure):
    short = CATALOGUE.select(["shortlist"], measure)
    assert CATALOGUE[DEFAULT_METHODS[measure][0]] in short
    assert all(method in CATALOGUE.select(["default"], measure) for method in short)
    assert 4 <= len({CATALOGUE.tool_of(method) for method in short if not method.reserve_for}) <= 5


@pytest.mark.parametrize("default", [True, False])
def test_a_users_own_method_is_on_the_shortlist_if_it_is_in_the_default_set(default, tmp_path):
    tool = write_tool(tmp_path / "mine", method={"default": default})
    short = load_catalogue([tool.folder]).select(["shortlist"])
    assert {method.id for method in short} == ids("shortlist") | ({"own"} if default else set())


@pytest.mark.parametrize("tool", CATALOGUE.tools, ids=lambda tool: tool.name)
def test_a_tool_pins_its_interpreter_and_describes_its_methods(tool):
    assert {"r-base-core", "python3"} & recipe_of(tool).packages.keys()
    for method in tool.declaration.methods:
        assert method.summary
        assert method.citation or method.implementation == "original"


@pytest.mark.parametrize("tool", CATALOGUE.tools, ids=lambda tool: tool.name)
def test_the_packages_that_a_method_declares_are_in_its_image(tool):
    pinned = {
        name.lower().removeprefix("r-bioc-").removeprefix("r-cran-") for name in recipe_of(tool).packages
    }
    for method in tool.declaration.methods:
        assert {name.lower() for name in method.packages} <= pinned
        assert method.packages or method.implementation != "upstream"


def test_a_set_holds_one_measure_and_an_id_any():
    ratio = CATALOGUE.select(["default"], "ratio")

    assert {method.measure for method in ratio} == {"ratio"}
    assert "circtest" not in ids("all")
    assert CATALOGUE.select(["all"], None) == list(CATALOGUE)
    assert [method.id for method in CATALOGUE.select(["circtest", "edger-dt"])] == ["circtest", "edger-dt"]


@pytest.mark.parametrize(
    ("folder", "declaration", "cause"),
    [
        ("edger", "{id: mine, label: Mine}", "Two tools are named 'edger'"),
        ("mine", "{id: mine, label: Mine, measure: ratio}", r"needs 'layers: \[linear\]'"),
    ],
)
def test_an_unsound_tool_is_refused(tmp_path, folder, declaration, cause):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "methods.yaml").write_text(f"methods: [{declaration}]")

    with pytest.raises(InputError, match=cause):
        load_catalogue([tmp_path])


def test_the_documented_table_is_the_generated_one():
    assert markdown_table(CATALOGUE) in (REPOSITORY / "docs/reference/methods.md").read_text()
