"""The walkthrough's commands and code, exactly as the page prints them."""

import os
import re
import subprocess

import pandas as pd
import pytest

from tests.support.commands import BIN, assert_one_error, run
from tests.support.shared import REPOSITORY

PAGE = (REPOSITORY / "docs" / "guide" / "walkthrough.md").read_text()


@pytest.mark.containers
def test_the_walkthrough_runs_without_an_engine_and_tells_circle_from_host(tmp_path):
    blocks = re.findall(r"```(sh|python)\n(.*?)```", PAGE, flags=re.DOTALL)
    script = "".join(
        code if language == "sh" else f"python - <<'END'\n{code}END\n" for language, code in blocks
    )
    settings = {"PATH": f"{BIN}:{os.environ['PATH']}", "DOCKER_HOST": f"unix://{tmp_path}/absent.sock"}
    finished = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=os.environ | settings, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert "0 of 15 samples are flagged" in finished.stdout
    assert "Design: ~ subject + condition" in finished.stdout
    folder = tmp_path / "wound"
    assert (folder / "figure1.pdf").read_bytes().startswith(b"%PDF")
    assert re.search(r"```csv\n(.*?)```", PAGE, flags=re.DOTALL)[1] in (folder / "samples.csv").read_text()

    results = pd.read_csv(folder / "out" / "day7_vs_skin" / "circdem-eb.csv", index_col=0)
    kind = pd.read_csv(folder / "truth.csv.gz", index_col=0)["kind"].reindex(results.index)
    called = results[results["padj"] <= 0.05]
    assert kind[called.index].isin(["circle_only", "both"]).mean() > 0.85
    beyond_host = (called["ratio_padj"] <= 0.05).groupby(kind).mean()
    assert beyond_host["circle_only"] > 0.5 > 0.2 > beyond_host["both"]


def test_the_example_is_never_copied_over_a_folder(tmp_path):
    refused = run("circdem", "example", tmp_path)
    assert_one_error(refused.returncode, refused.stderr, "exists")
    assert not list(tmp_path.iterdir())
