import numpy as np
import pytest

from circdem.stats import threshold_of
from tests.support.shared import shared_study


@pytest.mark.parametrize("threshold", [1, 2, 5])
def test_the_threshold_is_found(threshold):
    rng = np.random.default_rng(1)
    counts = rng.poisson(rng.lognormal(1, 1.2, (300, 6)))
    assert threshold_of(np.where(counts < threshold, 0, counts)) == threshold


@pytest.mark.parametrize("mean", [0, 5, 10, 20, 1000])
def test_counts_that_are_merely_deep_have_none(mean):
    assert threshold_of(np.random.default_rng(1).poisson(mean, (2000, 10))) == 1


@pytest.mark.parametrize(("study", "threshold"), [("exosome_hcc", 2), ("ms_leukocyte", 2), ("ipf_lung", 1)])
def test_real_detectors(study, threshold):
    assert threshold_of(shared_study(study).counts) == threshold
