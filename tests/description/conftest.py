import numpy as np
import pandas as pd
import pytest

from circdem.core.study import Study


def _study_of(counts, conditions):
    names = pd.Index([f"s{j}" for j in range(len(conditions))], name="sample_id")
    counts = np.asarray(counts, dtype=int).reshape(-1, len(names))
    features = pd.Index([f"f{i}" for i in range(len(counts))], name="feature_id")
    return Study(pd.DataFrame(counts, features, names), pd.DataFrame({"condition": list(conditions)}, names))


@pytest.fixture(scope="session")
def study_of():
    """Make a study from rows of counts and a text such as ``AABB``."""
    return _study_of


@pytest.fixture(scope="session")
def nb_counts():
    def draw(rng, means, dispersion):
        return rng.negative_binomial(1 / dispersion, 1 / (1 + dispersion * means)).astype(float)

    return draw
