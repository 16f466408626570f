import pytest

from tests.stored import golden


@pytest.mark.parametrize("simulator", ["thinning", "negbin", "spsimseq", "simseq"])
def test_keys_seeds_and_matrices_are_those_of_the_first_release(simulator):
    assert golden.fingerprints(simulator) == golden.recorded(simulator)
