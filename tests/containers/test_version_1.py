"""Ready images and image locks of circdem 0.1.0 still work. That release wrote the stored lock."""

import json
from pathlib import Path

import pytest

from circdem.errors import InputError
from circdem.methods.catalogue import load_catalogue
from circdem.methods.image_lock import LOCK_FILE, read_image_lock
from circdem.methods.recipes import Recipe, base_recipe, recipe_of
from tests.containers.tools import outcome_of, write_tool

STORED = Path(__file__).parent / "version_1"


def test_a_stored_lock_still_pins_a_ready_image(tmp_path):
    image_id = json.loads((STORED / LOCK_FILE).read_text())["images"]["ready"]["id"]
    lock = read_image_lock(STORED / LOCK_FILE)

    assert lock.format_version == 1
    assert lock.pinned_id(recipe_of(write_tool(tmp_path / "ready", image=image_id))) == image_id


def test_a_stored_lock_does_not_pin_a_recipe_that_has_changed():
    catalogue = load_catalogue()
    with pytest.raises(InputError, match="Install the release that exported it"):
        read_image_lock(STORED / LOCK_FILE).pinned_id(recipe_of(catalogue.tool_of(catalogue["random"])))


@pytest.mark.containers
def test_a_ready_image_runs_unchanged(runtime, tmp_path):
    files = {name: (STORED / name).read_bytes() for name in ("Dockerfile", "main.py")}
    image = Recipe("version-1", files, "bookworm", base_recipe("python", "bookworm"))
    runtime.provide(image)
    tool = write_tool(
        tmp_path / "ready", method={"parameters": {"pvalue": 0.25}}, image=runtime.image_id(image)
    )

    table = outcome_of(runtime, tool).table

    assert table["pvalue"].tolist() == [0.25, 0.25]
    assert table["log2fc"].tolist() == [5 + 7 - 1 - 2, 0 + 1 - 3 - 9]
