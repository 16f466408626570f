"""A user's own methods, added as docs/development/adding-a-method.md says."""

import shlex
import shutil

import numpy as np
import pandas as pd
import pytest

from circdem.methods.catalogue import read_tools
from circdem.methods.recipes import recipe_of
from tests.stored.folders import STORED
from tests.support.commands import FAULTY_TOOL, run, succeed, write_config, write_small_study
from tests.support.scoring import scores_of

pytestmark = [pytest.mark.containers, pytest.mark.xdist_group("own-methods")]


def test_the_adapter_that_release_0_1_0_printed_runs_unchanged(tmp_path):
    shutil.copytree(STORED / "my-tools", tmp_path / "my-tools")
    write_small_study(tmp_path)

    for command in (STORED / "my-tools.sh").read_text().splitlines():
        succeed(*shlex.split(command), cwd=tmp_path)

    result = pd.read_csv(tmp_path / "out" / "tweedie.csv", index_col=0)
    assert len(result) == 200
    assert result["pvalue"].between(0, 1).all()
    counts = pd.read_csv(tmp_path / "counts.csv", index_col=0)
    scaled = counts / (counts.sum() / counts.sum().mean())
    case, control = (scaled.filter(like=group).mean(axis=1) + 0.5 for group in ("case", "control"))
    np.testing.assert_allclose(result["log2fc"], np.log2(case / control)[result.index], atol=1e-9)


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
