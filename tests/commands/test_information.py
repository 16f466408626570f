"""The commands that only tell: methods, images list and doctor."""

import pytest

from circdem.methods.catalogue import load_catalogue
from circdem.methods.recipes import recipe_of
from tests.support.commands import run, succeed


def test_methods_shows_defects_successors_and_independent_implementations():
    printed, catalogue = succeed("circdem", "methods").stdout, load_catalogue()
    headings = {line.split()[0]: line for line in printed.splitlines() if not line.startswith(" ")}
    assert list(headings) == [method.id for method in catalogue]
    assert "independent implementation" in headings["desingle"]
    assert "upstream package" in headings["edger-dt"]
    assert f"Superseded by mast-fixed: {catalogue['mast'].defect}" in printed


@pytest.mark.containers
def test_a_built_image_is_listed_with_its_id(runtime):
    catalogue = load_catalogue()
    succeed("circdem", "images", "build", "random")
    image_id = runtime.image_id(recipe_of(catalogue.tool_of(catalogue["random"])))
    assert image_id[:19] in succeed("circdem", "images", "list").stdout


@pytest.mark.containers
def test_doctor_passes_with_an_engine_and_names_the_remedy_without(tmp_path):
    assert "MISSING" not in succeed("circdem", "doctor").stdout
    without = run("circdem", "doctor", env={"DOCKER_HOST": f"unix://{tmp_path}/absent.sock"})
    assert without.returncode == 0
    assert "DOCKER_HOST" in without.stdout
