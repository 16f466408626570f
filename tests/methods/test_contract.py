"""Every declared method passes the contract test, and each of its checks catches a wrong method."""

import tempfile
from functools import cache
from pathlib import Path

import pytest

from circdem.methods.catalogue import read_tools
from containers.conformance import check_methods
from tests.methods.declared import CATALOGUE, cases, methods_of
from tests.support.shared import REPOSITORY

(NONCONFORMING,) = read_tools(REPOSITORY / "tests" / "tools" / "nonconforming")
EXPECTED_FAILURES = {
    "sound": [],
    "sound-with-noise": [],
    "renames": ["finishes"],
    "gives-percentages": ["p-values in range"],
    "omits-pvalues": ["p-values in range"],
    "loses-features": ["names come back"],
    "ignores-seed": ["same seed, same answer"],
    "sorts": ["results stay with their features"],
    "sorts-with-noise": ["results stay with their features"],
    "exchanges-two": ["results stay with their features"],
    "gives-a-over-b": ["fold change is B over A"],
    "takes-larger-group-for-b": ["swapping groups flips it"],
}


@cache
def checks_of(runtime, tool):
    methods = tool.declaration.methods if tool is NONCONFORMING else methods_of(tool)
    with tempfile.TemporaryDirectory() as scratch:
        return check_methods(runtime, tool, methods, Path(scratch))


@pytest.mark.parametrize("method", cases(CATALOGUE))
def test_method_keeps_the_contract(runtime, method):
    checks = checks_of(runtime, CATALOGUE.tool_of(method))[method.id]

    assert [check for check in checks if not check.passed] == []
    assert len(checks) == (7 if method.has_fold_change else 5)


@pytest.mark.containers
@pytest.mark.xdist_group(NONCONFORMING.name)
@pytest.mark.parametrize("method_id", EXPECTED_FAILURES, ids="nonconforming:{}".format)
def test_a_fault_fails_its_own_check_and_no_other(runtime, method_id):
    checks = checks_of(runtime, NONCONFORMING)[method_id]

    assert [check.name for check in checks if not check.passed] == EXPECTED_FAILURES[method_id], checks
