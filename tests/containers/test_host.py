"""The host launcher, with the real Python and R of this machine."""

import json
import platform
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest

from circdem.core.limits import Limits
from circdem.core.outcome import Status
from circdem.errors import MachineryError
from circdem.methods.catalogue import load_catalogue
from circdem.methods.recipes import recipe_of
from containers import find_launcher
from containers.batch import Request, run_batch
from containers.contract import MatrixInput
from tests.containers.accounts import unavailable
from tests.containers.tools import SMALL, outcome_of, write_tool
from tests.support.commands import EXAMPLE, wait_until
from tests.support.containers import run_in_one_container
from tests.support.shared import REPOSITORY

HOST, CATALOGUE = find_launcher("host"), load_catalogue()
PYTHON_START = "def run_method(counts, samples, parameters, weights):\n"
# Each writes the id of its forked job into the file that its parameters name, and then waits.
WAITING_ADAPTERS = {
    "python": {
        "adapter.py": f"import os, pathlib, time\n{PYTHON_START}"
        "    pathlib.Path(parameters['file']).write_text(str(os.getpid()))\n    time.sleep(600)\n"
    },
    "r": {
        "adapter.R": "run_method <- function(counts, samples, parameters, weights) {\n"
        "  cat(Sys.getpid(), file = parameters$file)\n  Sys.sleep(600)\n}\n"
    },
}
CALLER = """
import sys
from pathlib import Path
from circdem.methods.catalogue import read_tools
from containers import find_launcher
from tests.containers.tools import outcome_of
import containers.batch
host = find_launcher("host")
assert "docker" not in sys.modules
outcome_of(host, *read_tools(Path(sys.argv[1])))
"""


def bundled(method_id):
    return recipe_of(CATALOGUE.tool_of(CATALOGUE[method_id]))


def python_tool(folder, body, **options):
    return write_tool(folder, {"adapter.py": body}, base="python", **options)


@pytest.fixture
def real_r():
    if obstacle := HOST.obstacle(bundled("edger-dt")):
        unavailable(f"{obstacle} scripts/setup-host.sh installs it.")


def install_r(folder, monkeypatch, **packages):
    """Put on the PATH an Rscript that lists packages, each as its version and then its dependencies."""
    listed = {"data.table": "1.0", "jsonlite": "1.0", "compiler": "", "utils": "", "stats": "", "tools": ""}
    rows = ["a greeting from the profile", "circdem language 4.4.1", "circdem library /library"]
    for name, facts in (listed | {"parallel": ""} | packages).items():
        rows += [f"circdem package {name} {facts or '4.4.1'}", f"circdem base {name}" * (not facts)]
    folder.mkdir()
    answer = "\n".join(rows).replace(" ", "\t")
    (folder / "Rscript").write_text(f"#!/bin/sh\necho >>'{folder}/calls'\necho '{answer}'\n")
    (folder / "Rscript").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))


def r_tool(folder, code, pins="", packages=()):
    return recipe_of(write_tool(folder, {"adapter.R": code, "packages.txt": pins}, {"packages": [*packages]}))


def test_without_r_the_obstacle_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    assert "Rscript is not on the PATH" in HOST.obstacle(bundled("edger-dt"))
    assert HOST.image_id(bundled("edger-dt")) is None
    assert HOST.obstacle(bundled("circdem-eb")) is None
    with pytest.raises(MachineryError, match="needs R"):
        HOST.provide(bundled("edger-dt"))


def test_a_broken_r_gives_its_own_message(tmp_path, monkeypatch):
    install_r(tmp_path / "r", monkeypatch)
    (tmp_path / "r" / "Rscript").write_text("#!/bin/sh\necho 'libR.so: cannot open' >&2; exit 127\n")

    assert "libR.so: cannot open" in HOST.obstacle(bundled("random"))


def test_a_ready_image_needs_an_engine(tmp_path):
    assert "needs Docker" in HOST.obstacle(
        recipe_of(write_tool(tmp_path / "own", image="sha256:" + "0" * 64))
    )


def test_every_missing_r_package_is_named(tmp_path, monkeypatch):
    install_r(tmp_path / "r", monkeypatch, present="1.0 indirect")
    code = """library(attached); library("quoted") # library(commented)
        x <- present::f("a#b") + called::g("in::text")"""

    obstacle = HOST.obstacle(r_tool(tmp_path / "own", code, packages=["declared"]))

    assert 'install(c("declared", "attached", "called", "quoted", "indirect"))' in obstacle


@pytest.mark.parametrize(
    ("pinned", "complaint"), [("4.4.2", "edgeR 4 or later (found 3.40.2)"), ("3.42.0", None)]
)
def test_an_earlier_major_release_is_an_obstacle(tmp_path, monkeypatch, pinned, complaint):
    install_r(tmp_path / "r", monkeypatch, edgeR="3.40.2")

    obstacle = HOST.obstacle(r_tool(tmp_path / "own", "library(edgeR)", f"r-bioc-edger {pinned}"))

    assert complaint in obstacle if complaint else obstacle is None


def test_r_is_probed_once_for_all_tools_and_threads(tmp_path, monkeypatch):
    install_r(tmp_path / "r", monkeypatch)
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(HOST.obstacle, map(recipe_of, CATALOGUE.tools)))

    assert (tmp_path / "r" / "calls").read_text() == "\n"


def test_the_id_follows_the_files_and_the_versions_that_are_loaded(tmp_path, monkeypatch):
    def image_id(name, code="library(edgeR)", limma="3.5", unused="1.0"):
        install_r(tmp_path / f"r-{name}", monkeypatch, edgeR="4.0 limma", limma=limma, unused=unused)
        return HOST.image_id(r_tool(tmp_path / name, code))

    first = image_id("first")

    assert first.startswith("host:")
    assert image_id("same", unused="2.0") == first
    assert image_id("upgraded", limma="3.6") != first
    assert image_id("edited", code="library(edgeR); 1") != first


def test_missing_python_packages_are_named_unless_optional(tmp_path):
    code = "import json, scipy.stats\ntry: import optional\nexcept: pass\ndef f(): import absent_one"
    recipe = recipe_of(python_tool(tmp_path / "own", code, method={"packages": ["absent-two", "NumPy"]}))

    assert "'pip install absent_one absent-two'" in HOST.obstacle(recipe)


def test_versions_are_the_installed_ones_on_the_host_and_the_pins_in_an_image(tmp_path):
    tool = python_tool(tmp_path / "python", "import scipy", method={"packages": ["SciPy"]})
    on_host = HOST.versions(recipe_of(tool))
    pins = "r-bioc-edger 3.40.2\nr-cran-locfit 1.5-9.7"
    pinned = r_tool(tmp_path / "own", "", pins, ["edgeR"]).pinned_versions

    assert (on_host["Python"], on_host["SciPy"]) == (platform.python_version(), version("scipy"))
    assert pinned.items() >= {"R": "4.2.2", "edgeR": "3.40.2", "locfit": "1.5-9.7"}.items()


def test_a_job_has_one_thread_and_leaves_the_users_folders_alone(tmp_path, monkeypatch):
    tool = python_tool(
        tmp_path / "own",
        "import json, numpy, threadpoolctl\nfrom adapter_support import NotApplicable\n"
        f"{PYTHON_START}    open('litter', 'w').close()\n"
        "    pools = threadpoolctl.threadpool_info()\n"
        "    raise NotApplicable(json.dumps([pool['num_threads'] for pool in pools]))",
    )
    (tmp_path / "pandas.py").write_text("raise SystemExit('shadowed')")
    monkeypatch.chdir(tmp_path)
    for variable, value in {"PYTHONPATH": ".", "OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}.items():
        monkeypatch.setenv(variable, value)
    before = set(tmp_path.rglob("*"))

    assert set(json.loads(outcome_of(HOST, tool).message)) <= {1}
    assert set(tmp_path.rglob("*")) == before


def test_the_disk_decides_whether_a_failure_is_the_methods(tmp_path, monkeypatch):
    tool = python_tool(tmp_path / "own", f"{PYTHON_START}    raise OSError(28, 'No space left on device')")

    assert outcome_of(HOST, tool).status is Status.ERROR
    monkeypatch.setattr(shutil, "disk_usage", lambda _folder: SimpleNamespace(free=0))
    with pytest.raises(MachineryError, match="disk"):
        outcome_of(HOST, tool)


def waiting_tool(folder, base):
    """Return a tool, and a function that gives its running job and that job's runner; [] until it starts."""
    file = folder / "pid"
    file.touch()
    tool = write_tool(folder / "own", WAITING_ADAPTERS[base], {"parameters": {"file": str(file)}}, base=base)
    return (
        tool,
        lambda: [job := psutil.Process(int(file.read_text())), job.parent()] if file.read_text() else [],
    )


def have_ended(processes):
    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return lambda: all(map(has_ended, processes))


@pytest.mark.parametrize("base", ["python", pytest.param("r", marks=pytest.mark.containers)])
def test_a_job_ends_when_its_caller_is_killed(tmp_path, monkeypatch, request, base):
    if base == "r":
        request.getfixturevalue("real_r")
    tool, running = waiting_tool(tmp_path, base)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen([sys.executable, "-c", CALLER, tool.folder], cwd=REPOSITORY) as caller:
        processes = wait_until(lambda: running() or caller.poll() is not None, "the job runs")
        assert caller.poll() is None
        caller.kill()

    wait_until(have_ended(processes), "the job and its runner have ended", seconds=30)


def test_a_job_ends_when_its_batch_is_left(tmp_path):
    tool, running = waiting_tool(tmp_path, "python")
    processes = []

    def interrupt():
        processes.extend(running())
        if processes:
            raise KeyboardInterrupt

    request = Request(tool.declaration.methods[0], "small", lambda: SMALL, seed=1)
    with pytest.raises(KeyboardInterrupt):
        list(run_batch(HOST, recipe_of(tool), [request], Limits(), tmp_path / "scratch", interrupt))

    wait_until(have_ended(processes), "the job and its runner have ended", seconds=30)


@pytest.mark.containers
@pytest.mark.usefixtures("real_r")
def test_r_takes_its_libraries_from_the_users_profile_and_nothing_else(tmp_path, monkeypatch):
    (library := tmp_path / "my library").mkdir()
    (tmp_path / "profile").write_text(f".libPaths('{library}'); cat('hello'); from_profile <- TRUE\n")
    monkeypatch.setenv("R_PROFILE_USER", str(tmp_path / "profile"))
    # Another path to the same R, which has not been probed yet.
    (tmp_path / "Rscript").symlink_to(shutil.which("Rscript"))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    code = "run_method <- function(...) not_applicable(paste(.libPaths()[1], exists('from_profile')))"

    assert outcome_of(HOST, write_tool(tmp_path / "own", {"adapter.R": code})).message == f"{library} FALSE"


@pytest.mark.containers
@pytest.mark.parametrize(("method_id", "precision"), [("circdem-eb", np.float32), ("edger-rbst", np.float64)])
def test_the_host_and_a_container_agree_to_rounding(runtime, request, method_id, precision):
    """Only the last two digits of the precision that the method computes in may differ."""
    method, recipe = CATALOGUE[method_id], bundled(method_id)
    if recipe.language == "R":
        request.getfixturevalue("real_r")
        if HOST.versions(recipe)["edgeR"] != recipe.packages["r-bioc-edger"]:
            pytest.skip("this machine has another edgeR than the image")
    counts = pd.read_csv(EXAMPLE / "counts.csv.gz", index_col=0).iloc[:, :8]
    counts = counts[(counts > 0).sum(axis=1) >= 4].head(400)
    counts.iloc[:40, 4:] *= 4
    samples = pd.DataFrame({"condition": list("AAAABBBB")}, index=counts.columns)
    design = pd.DataFrame({"x1": 1.0, "x2": [0.0] * 4 + [1.0] * 4}, index=counts.columns)
    contrast = pd.DataFrame({"c1": [0.0, 1.0]}, index=design.columns)
    model = {"design": design, "contrast": contrast} if "contrasts" in method.supports else {}
    jobs = {0: (method, MatrixInput(counts, samples, **model))}

    on_host, in_container = (
        run_in_one_container(launcher, CATALOGUE.tool_of(method), jobs)[0] for launcher in (HOST, runtime)
    )

    assert (on_host.status, in_container.status) == (Status.OK, Status.OK)
    assert on_host.table["pvalue"].min() < 0.01
    rounding = 100 * np.finfo(precision).eps
    for column, expected in in_container.table.items():
        # Probabilities are compared as ratios, and logarithms as differences.
        absolute = rounding if column.startswith("log2fc") else 0
        np.testing.assert_allclose(on_host.table[column], expected, rtol=rounding, atol=absolute)
