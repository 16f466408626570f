import shutil

import docker
import pytest

from circdem.methods.recipes import Recipe, base_recipe
from tests.support.shared import REPOSITORY


@pytest.mark.containers
def test_lintr_finds_nothing(runtime, tmp_path):
    files = {path.name: path.read_bytes() for path in (REPOSITORY / "tests" / "lintr").iterdir()}
    recipe = Recipe("lintr", files, "bookworm", base_recipe("r", "bookworm"))
    runtime.provide(recipe)
    for folder in ("dem_images", "tests"):
        shutil.copytree(REPOSITORY / folder, tmp_path / folder)
    shutil.copy(REPOSITORY / ".lintr", tmp_path)

    container = docker.from_env().containers.create(
        recipe.tag, volumes=[f"{tmp_path}:/src:ro"], network_mode="none"
    )
    try:
        container.start()
        assert container.wait()["StatusCode"] == 0, container.logs().decode()
    finally:
        container.remove(force=True)
