"""An installed copy works from an empty folder, with no checkout beside it."""

import site
import subprocess
import sys
import venv

import pandas as pd
import pytest
import yaml

from tests.support.shared import REPOSITORY, shared_path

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


def wheel(folder):
    check(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, REPOSITORY)
    return next(folder.glob("*.whl"))


def git_url(_folder):
    if not (REPOSITORY / ".git").exists():
        pytest.skip("needs a git checkout")
    return f"git+{REPOSITORY.as_uri()}"


@pytest.mark.parametrize("origin", [wheel, git_url])
def test_the_bare_command_works_in_an_empty_folder(origin, tmp_path):
    python, packages = install(origin(tmp_path), tmp_path / "venv")
    (empty := tmp_path / "empty").mkdir()
    assert str(packages) in check(
        python, "-c", "import tasks, circdem, circdem_eb; print(circdem.__file__)", cwd=empty
    )
    # The whole default configuration would add minutes and show no more.
    default = packages / "circdem" / "configs" / "quick.yaml"
    smaller = yaml.safe_load(default.read_text()) | {"replicates": 1, "methods": ["voom-dt"]}
    default.write_text(yaml.safe_dump(smaller))
    printed = check(python, "-m", "luigi", "--module", "tasks", "RunBenchmark", cwd=empty)
    assert printed.splitlines()[-1] == f"Report: {empty / 'circdem-output' / 'report.html'}"
    summary = pd.read_csv(empty / "circdem-output" / "summary.csv")
    assert set(summary["simulator"]) == {"thinning", "negbin", "spsimseq"}
    assert set(summary["failed"]) == {0}


def test_a_wheel_analyses_a_study_in_an_empty_folder_without_an_engine(tmp_path, monkeypatch):
    data, (python, _) = shared_path("data", "skin_ulcer"), install(wheel(tmp_path), tmp_path / "venv")
    (empty := tmp_path / "empty").mkdir()
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    monkeypatch.setenv("PATH", str(python.parent) + ":/bin")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    files = "--counts", data / "counts.csv.gz", "--samples", data / "samples.csv"
    printed = check(python.with_name("circdem"), "analyse", *files, "--outdir", "out", cwd=empty)
    assert printed.splitlines()[-1] == f"Report: {empty / 'out' / 'report.html'}"
    assert (pd.read_csv(empty / "out" / "circdem-eb.csv")["padj"] <= 0.05).any()
