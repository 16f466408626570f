"""Every declared method passes the contract test, and each of its checks catches a wrong method."""

import tempfile
from functools import cache
from pathlib import Path

import pytest

from circdem.methods.catalogue import read_tools
from containers.conformance import check_methods, judge, requests_for  # noqa: F401 (for `outcomes`)
from tests.methods.declared import CATALOGUE, cases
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
    "sound-with-contrasts": [],
    "tests-last-coefficient": [
        "fold change is the contrast's",
        "tests the contrast",
        "tests several contrasts jointly",
    ],
    "tests-one-of-several": ["tests several contrasts jointly"],
    "sound-ratio": [],
    "ignores-linear": ["fold change is the ratio's", "uses the layer linear", "unknown is not zero"],
    "fills-unknown": ["unknown is not zero"],
    "ignores-genes": ["uses the layer genes"],
}


@cache
def nonconforming_checks(runtime):
    with tempfile.TemporaryDirectory() as scratch:
        return check_methods(runtime, NONCONFORMING, NONCONFORMING.declaration.methods, Path(scratch))


@pytest.mark.parametrize("method", cases(CATALOGUE))
def test_method_keeps_the_contract(outcomes, method):
    checks = judge(method, outcomes)

    assert [check for check in checks if not check.passed] == []
    assert len(checks) >= (7 if method.has_fold_change else 5)


@pytest.mark.containers
@pytest.mark.xdist_group(NONCONFORMING.name)
@pytest.mark.parametrize("method_id", EXPECTED_FAILURES, ids="nonconforming:{}".format)
def test_a_fault_fails_its_own_check_and_no_other(runtime, method_id):
    checks = nonconforming_checks(runtime)[method_id]

    assert [check.name for check in checks if not check.passed] == EXPECTED_FAILURES[method_id], checks
