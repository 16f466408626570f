import runpy

import numpy as np
import pandas as pd
import pytest

from circdem.simulators import SIMULATORS, SimulationSettings
from tests.support.shared import REPOSITORY, read_plain_study

FOLDER = REPOSITORY / "configs" / "example"


def test_the_committed_files_are_what_the_script_makes():
    counts, samples = runpy.run_path(FOLDER / "make_example.py")["make_example"]()
    pd.testing.assert_frame_equal(pd.read_csv(FOLDER / "counts.csv.gz", index_col=0), counts)
    pd.testing.assert_frame_equal(pd.read_csv(FOLDER / "samples.csv", index_col=0), samples)


@pytest.mark.parametrize("name", list(SIMULATORS))
@pytest.mark.parametrize("size", [3, 10])
def test_every_simulator_finds_enough_to_change(name, size):
    source = read_plain_study(FOLDER / "counts.csv.gz", FOLDER / "samples.csv")
    assert SIMULATORS[name].obstacle(source, (size, size)) is None
    simulator = SIMULATORS[name](source, SimulationSettings())
    truth = simulator.draw((size, size), "signal", np.random.default_rng(1)).truth
    assert truth.query("is_de")["source_feature"].nunique() >= 20
