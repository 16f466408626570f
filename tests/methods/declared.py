"""Test cases drawn from the catalogue, so that a newly declared method is tested without a new test."""

import pytest

from circdem.methods.catalogue import load_catalogue

CATALOGUE = load_catalogue()


def cases(methods):
    """Ids read `tool:method`, so `-k edger:` selects a tool. One worker gets all of a tool's cases."""
    return [
        pytest.param(
            method,
            id=f"{CATALOGUE.tool_of(method).name}:{method.id}",
            marks=[pytest.mark.containers, pytest.mark.xdist_group(CATALOGUE.tool_of(method).name)],
        )
        for method in methods
    ]


def only(*ids):
    """Run a test once for each of these methods."""
    return pytest.mark.parametrize("method", cases(CATALOGUE.select(ids)))


def methods_of(tool, among=CATALOGUE):
    return [method for method in among if CATALOGUE.tool_of(method) is tool]
