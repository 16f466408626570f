"""A job's key changes with whatever could change its result, and with nothing else."""

import shutil

import pandas as pd
import pytest

from tests.support.commands import FAULTY_TOOL, write_config
from tests.support.scoring import plan_of


def keys(folder, **settings):
    plan = plan_of(write_config(folder, **{"tools": "tool", "methods": ["works"]} | settings))
    return {job.key for job in plan.jobs}


@pytest.fixture
def before(tmp_path):
    shutil.copytree(FAULTY_TOOL, tmp_path / "tool")
    return keys(tmp_path)


@pytest.mark.parametrize(
    "settings",
    [
        {"replicates": 3},
        {"methods": ["random", "works"]},
        {"samples_per_group": [3, 4]},
        {"simulators": ["negbin", "thinning"]},
    ],
    ids=str,
)
def test_a_larger_grid_keeps_every_key(tmp_path, before, settings):
    assert before < keys(tmp_path, **settings)


@pytest.mark.parametrize(
    "settings", [{"limits": {"seconds": 9}}, {"simulation": {"max_dispersion": 9}}], ids=str
)
def test_a_setting_that_is_not_used_changes_nothing(tmp_path, before, settings):
    assert before == keys(tmp_path, **settings)


@pytest.mark.parametrize(
    "settings", [{"seed": 2}, {"simulation": {"changed_share": 0.2}}, {"filter": "half_samples"}], ids=str
)
def test_a_setting_that_is_used_changes_every_key(tmp_path, before, settings):
    assert before.isdisjoint(keys(tmp_path, **settings))


@pytest.mark.parametrize(("name", "change"), [("counts.csv", 1), ("samples.csv", "case")])
def test_one_changed_cell_changes_every_key(tmp_path, before, name, change):
    table = pd.read_csv(tmp_path / name)
    table.iloc[0, 1] = table.iloc[0, 1] + change if name == "counts.csv" else change
    table.to_csv(tmp_path / name, index=False)
    assert before.isdisjoint(keys(tmp_path))


def test_saving_the_counts_another_way_changes_nothing(tmp_path, before):
    pd.read_csv(tmp_path / "counts.csv").to_csv(tmp_path / "counts.csv", sep="\t", index=False)
    assert before == keys(tmp_path)


@pytest.mark.parametrize(
    ("name", "old", "new", "reruns"),
    [
        ("adapter.R", "/ 2)", "/ 3)", True),
        ("Dockerfile", "COPY", "ENV A=1\nCOPY", True),
        ("methods.yaml", "behaviour: work}", "behaviour: work, more: 1}", True),
        ("methods.yaml", "label: Works", "label: Succeeds", False),
        ("methods.yaml", "behaviour: hang}", "behaviour: hang, more: 1}", False),
    ],
)
def test_editing_a_tool(tmp_path, before, name, old, new, reruns):
    path = tmp_path / "tool" / name
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    assert before.isdisjoint(keys(tmp_path)) if reruns else before == keys(tmp_path)
