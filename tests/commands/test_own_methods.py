"""Follows docs/development/adding-a-method.md to the letter."""

import re
import shlex

import pandas as pd
import pytest

from circdem.methods.catalogue import read_tools
from circdem.methods.recipes import recipe_of
from tests.support.commands import FAULTY_TOOL, run, succeed, write_config, write_small_study
from tests.support.scoring import scores_of
from tests.support.shared import REPOSITORY

pytestmark = [pytest.mark.containers, pytest.mark.xdist_group("own-methods")]

PAGE = (REPOSITORY / "docs/development/adding-a-method.md").read_text()


def test_the_walk_through_works_in_under_30_lines(tmp_path):
    files = dict(re.findall(r"^`(my-tools/\S+)`\n\n```\w+\n(.*?)```", PAGE, flags=re.M | re.S))
    (commands,) = re.findall(r"```sh\n(.*?)```", PAGE, flags=re.S)
    assert len(files) == 4
    assert sum(text.count("\n") for text in [*files.values(), commands]) < 30
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    write_small_study(tmp_path)

    for command in commands.splitlines():
        succeed(*shlex.split(command), cwd=tmp_path)

    result = pd.read_csv(tmp_path / "out" / "tweedie.csv")
    assert len(result) == 200
    assert result["pvalue"].between(0, 1).all()


def test_the_check_fails_a_method_that_breaks_the_contract():
    checked = run("circdem", "methods", "check", "misnames", "--tools", FAULTY_TOOL)
    assert checked.returncode == 1
    assert "FAIL" in checked.stdout
    assert "unknown feature" in checked.stdout


def test_a_ready_image_runs_by_its_digest(tmp_path, runtime):
    recipe = recipe_of(*read_tools(FAULTY_TOOL))
    runtime.provide(recipe)
    (tmp_path / "ready").mkdir()
    (tmp_path / "ready" / "methods.yaml").write_text(
        f"image: {runtime.image_id(recipe)}\n"
        "methods: [{id: ready, label: Ready, parameters: {behaviour: work}}]"
    )
    config = write_config(
        tmp_path, tools=["ready", str(FAULTY_TOOL)], methods=["ready", "works"], kinds="signal"
    )
    auprc = scores_of(config, tmp_path / "out").groupby("method")["auprc"].agg(list)
    assert pytest.approx(auprc["works"], rel=1e-15) == auprc["ready"]
