import numpy as np
import pytest

from circdem.stats.host_change import host_log2fc

GROUPS = np.array([[1, 0], [1, 0], [1, 1], [1, 1]], dtype=float)


def test_unknown_cells_are_left_out_and_never_count_as_zero():
    linear = np.array([[7.5, 7.5, 31.5, 31.5], [7.5, np.nan, np.nan, 1.5], [7.5, 7.5, np.nan, np.nan]])
    found = host_log2fc(linear, GROUPS, np.array([0.0, 1.0]), np.ones(4))
    assert found == pytest.approx([2, -2, np.nan], nan_ok=True)


def test_a_deeper_sample_is_no_change():
    linear = np.outer([10, 20, 40, 80, 160], [1, 1, 4, 4]) * np.array([[1, 1, 2, 2], *[[1] * 4] * 4]) - 0.5
    assert host_log2fc(linear, GROUPS, np.array([0.0, 1.0])) == pytest.approx([1, 0, 0, 0, 0], abs=1e-9)
