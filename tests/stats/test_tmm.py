import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from circdem.stats.tmm import tmm_factors
from tests.support.shared import shared_path

sparse_counts = arrays(
    np.int64, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=st.sampled_from([0, 0, 1, 2, 3, 50])
)


@pytest.mark.parametrize(("name", "min_samples"), [("spsimseq_full", 0), ("spsimseq_small", 5)])
def test_factors_match_edger(name, min_samples):
    expected = pd.read_csv(shared_path("reference", "simulators", name, "samples.csv"), index_col=0)
    counts = pd.read_csv(shared_path("reference", "simulators", "source", "counts.csv"), index_col=0)
    counts = counts[expected.index].to_numpy()
    counts = counts[(counts > 0).sum(axis=1) >= min_samples]
    np.testing.assert_allclose(tmm_factors(counts), expected["tmm"], rtol=1e-9)


def test_one_dominant_feature_does_not_change_a_samples_size():
    counts = np.tile(np.arange(10, 50)[:, None], 2)
    counts[0, 1] = 5000
    sizes = tmm_factors(counts) * counts.sum(axis=0)
    assert sizes[0] == pytest.approx(sizes[1])


def test_samples_with_nothing_in_common_get_one():
    np.testing.assert_array_equal(tmm_factors(np.diag([3, 5, 7, 9, 11, 13])), np.ones(6))


@pytest.mark.filterwarnings("error")
@given(sparse_counts)
def test_factors_multiply_to_one_and_ignore_empty_rows_and_samples(counts):
    factors = tmm_factors(counts)
    assert factors.prod() == pytest.approx(1)
    np.testing.assert_allclose(tmm_factors(np.pad(counts, ((0, 30), (1, 0)))), [1, *factors])
