"""Imports point one way: command line, tasks, containers, science."""

import ast

import pytest

from tests.support.shared import REPOSITORY

FRONT_ENDS = ("circdem/cli/", "circdem/api.py", "circdem/__init__.py", "circdem/__main__.py")
FORBIDDEN = {
    "circdem": ("luigi", "docker", "tasks", "containers", "circdem.cli"),
    "containers": ("luigi", "tasks", "circdem.cli"),
    "tasks": ("docker", "circdem.cli"),
}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


@pytest.mark.parametrize("package", FORBIDDEN)
def test_a_layer_imports_nothing_above_it(package):
    upward = [
        (path.name, module)
        for path in (REPOSITORY / package).rglob("*.py")
        if not path.relative_to(REPOSITORY).as_posix().startswith(FRONT_ENDS)
        for module in imported_by(path)
        if any(f"{module}.".startswith(f"{above}.") for above in FORBIDDEN[package])
    ]
    assert upward == []
