"""An installed copy works from an empty folder, with no checkout beside it."""

import site
import subprocess
import sys
import venv

import pandas as pd
import pytest
import yaml

from tests.support.shared import REPOSITORY

pytestmark = [pytest.mark.containers, pytest.mark.xdist_group("installation")]


def check(*command, cwd=None):
    finished = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def install(target, folder):
    """Dependencies come from the tests' own environment, whose link to the checkout is not followed."""
    venv.create(folder)
    python = folder / "bin" / "python"
    check(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-deps", target)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    return python, packages


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    check(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, REPOSITORY)
    return install(*folder.glob("*.whl"), folder / "venv")


def test_the_bare_command_works_from_a_wheel(from_wheel, tmp_path):
    python, packages = from_wheel
    assert str(packages) in check(
        python, "-c", "import tasks, circdem; print(circdem.__file__)", cwd=tmp_path
    )
    # The whole default configuration would add minutes and show no more.
    default = packages / "circdem" / "configs" / "quick.yaml"
    smaller = yaml.safe_load(default.read_text()) | {"replicates": 1, "methods": ["voom-dt"]}
    default.write_text(yaml.safe_dump(smaller))
    printed = check(python, "-m", "luigi", "--module", "tasks", "RunBenchmark", cwd=tmp_path)
    assert printed.splitlines()[-1] == f"Report: {tmp_path / 'circdem-output' / 'report.html'}"
    summary = pd.read_csv(tmp_path / "circdem-output" / "summary.csv")
    assert set(summary["simulator"]) == {"thinning", "negbin", "spsimseq"}
    assert set(summary["failed"]) == {0}


@pytest.mark.skipif(not (REPOSITORY / ".git").exists(), reason="needs a git checkout")
def test_a_git_url_installs_a_copy_that_finds_its_tools_and_example(tmp_path):
    python, _ = install(f"git+{REPOSITORY.as_uri()}", tmp_path / "venv")
    assert "Runs: " in check(python, "-m", "circdem", "benchmark", "--dry-run", cwd=tmp_path)
