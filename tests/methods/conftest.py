"""One container per tool serves all the selected tests, since starting R is most of their cost."""

from contextlib import suppress
from functools import cache

import pytest

from tests.methods.declared import CATALOGUE
from tests.support.containers import run_requests


@cache
def requests_of(module, method_id):
    return module.requests_for(CATALOGUE[method_id])


@cache
def finished_requests(session, runtime, tool):
    batch = {}
    for item in session.items:
        if hasattr(item.module, "requests_for") and "outcomes" in item.fixturenames:
            method = item.callspec.params["method"]
            if CATALOGUE.tool_of(method) is tool:
                # Absent reference files concern only the tests that need them.
                with suppress(pytest.skip.Exception, pytest.fail.Exception):
                    batch |= dict.fromkeys(requests_of(item.module, method.id).values())
    return run_requests(runtime, tool, list(batch))


@pytest.fixture
def outcomes(request, runtime, method):
    """By label, the Outcome of each Request that the test's module gives in `requests_for(method)`."""
    own = requests_of(request.module, method.id)
    finished = finished_requests(request.session, runtime, CATALOGUE.tool_of(method))
    return {label: finished[each] for label, each in own.items()}


@pytest.fixture
def tables(outcomes):
    """The tables of `outcomes`, all of which must have one."""
    assert {label: each.message for label, each in outcomes.items() if each.table is None} == {}
    return {label: each.table for label, each in outcomes.items()}
