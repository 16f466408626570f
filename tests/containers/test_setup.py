"""The set-up targets of the Makefile, for an ordinary user with no engine."""

import subprocess

import pytest

from tests.containers.accounts import program
from tests.support.shared import REPOSITORY


@pytest.mark.parametrize(("target", "goes_on"), [("demo", True), ("setup", True), ("test", False)])
def test_only_the_tests_need_an_engine(tmp_path, target, goes_on):
    stand_ins = {"id": "echo 1000", "python": "exit 1", "circdem": 'echo "ran $1"'}
    for name, body in stand_ins.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    # With nothing else on the PATH, no engine can be installed or started.
    for name in ("cat", "dirname", "echo"):
        (tmp_path / name).symlink_to(program(name))
    command = [program("make"), "--old-file=.venv/installed", f"BIN={tmp_path}", target]

    done = subprocess.run(
        command, cwd=REPOSITORY, env={"PATH": str(tmp_path)}, capture_output=True, text=True
    )

    assert "No container engine answers" in done.stderr
    assert (done.returncode == 0) == goes_on
    assert ("Going on" in done.stdout) == goes_on
    assert ("ran benchmark" in done.stdout) == (target == "demo")
