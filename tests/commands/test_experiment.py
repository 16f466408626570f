import pandas as pd
import pytest

from circdem.commands.experiment import Design, choose_methods, prepare
from circdem.core.errors import InputError
from circdem.core.study import Study
from circdem.methods.catalogue import load_catalogue


def chosen(names, **design):
    return {method.id for method in choose_methods(load_catalogue(), names, Design(**design))}


@pytest.mark.parametrize("name", ["all", "paper", "default"])
def test_a_superseded_pipeline_runs_only_when_named(name):
    assert "mast" not in chosen([name])
    assert "mast" in chosen([name, "mast"])


def test_a_set_yields_only_the_methods_that_support_the_design():
    paired = chosen(["default"], paired=True)
    assert {"deseq2-wat", "edger-dt", "voom-dt"} <= paired
    assert "samseq" not in paired


def study_of(rows):
    samples = pd.DataFrame({"condition": list("AABB"), "library_size": 1000.0}, index=list("abcd"))
    return Study(pd.DataFrame(rows, index=[f"f{n}" for n in range(len(rows))], columns=list("abcd")), samples)


def test_library_sizes_are_at_hand_but_used_only_when_asked_for():
    study = study_of([[1, 2, 3, 4]])
    assert prepare(study, Design()).columns == ()
    assert "library_size" in prepare(study, Design()).study.samples
    assert prepare(study, Design(library_sizes=True)).columns == ("library_size",)


@pytest.mark.parametrize(
    ("rows", "message"),
    [([[1, 1, 0, 0], [0, 0, 1, 1]], "No feature"), ([[1, 1, 1, 0], [0, 0, 0, 9]], "Sample 'd'")],
)
def test_a_matrix_that_the_filter_empties_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        prepare(study_of(rows), Design())
