"""Tools that a test writes for itself, and a matrix to run them on."""

import pandas as pd
import yaml

from circdem.methods.catalogue import read_tools
from containers.contract import MatrixInput
from tests.support.containers import run_in_one_container

SMALL = MatrixInput(pd.DataFrame([[5, 1, 7, 2], [0, 3, 1, 9]]), pd.DataFrame({"condition": list("BABA")}))


def write_tool(folder, files=None, method=None, **declaration):
    """Return a tool with one method; `files` maps names to texts."""
    folder.mkdir(parents=True)
    declaration["methods"] = [{"id": "own", "label": "Own"} | (method or {})]
    for name, text in {
        "Dockerfile": "",
        "methods.yaml": yaml.safe_dump(declaration),
        **(files or {}),
    }.items():
        (folder / name).write_text(text)
    return read_tools(folder)[0]


def outcome_of(launcher, tool):
    """Return the outcome of a tool's first method on the small matrix."""
    return run_in_one_container(launcher, tool, {0: (tool.declaration.methods[0], SMALL)})[0]
